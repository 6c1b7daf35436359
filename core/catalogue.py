"""The models that the studio knows by name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.errors import StudioError

ModelKind = Literal["features", "timing", "utterance", "embedding", "scoring", "speech", "voice"]


@dataclass(frozen=True)
class ModelRow:
    name: str
    kind: ModelKind
    title: str
    loader: str  # "module:callable" within commentary_studio.models
    source: str | None = None  # A hub id or a folder; None for a model without weights.
    megabytes: int = 0
    needs: tuple[str, ...] = ()  # The models that its loader is handed.
    files: tuple[str, ...] = ()  # What to fetch from its source, if that is not a transformers model.


def _smolvlm(name: str, title: str, source: str, megabytes: int = 0) -> ModelRow:
    return ModelRow(name, "utterance", title, "utterance.smolvlm:SmolVlm", source, megabytes, needs=("minilm",))


def _whisper(size: str, megabytes: int) -> ModelRow:
    source = f"openai/whisper-{size}"
    return ModelRow(f"whisper-{size}", "speech", f"Whisper {size}", "speech.whisper:Whisper", source, megabytes)


def _piper(voice: str, title: str, megabytes: int) -> ModelRow:
    locale, speaker, quality = voice.split("-")
    model = f"{locale[:2]}/{locale}/{speaker}/{quality}/{voice}.onnx"
    return ModelRow(
        f"piper:{voice}", "voice", title, "", "rhasspy/piper-voices", megabytes, files=(f"{model}.json", model)
    )


MODELS = (
    ModelRow("dinov2-small", "features", "DINOv2 small", "features.dinov2:Dinov2", "facebook/dinov2-small", 88),
    ModelRow("changes", "timing", "Changes and motion", "timing.changes:ChangeTiming"),
    _smolvlm("smolvlm2-500m", "SmolVLM2 500M", "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 2035),
    _smolvlm("smolvlm2-256m", "SmolVLM2 256M", "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", 1031),
    ModelRow(
        "minilm", "embedding", "MiniLM", "embedding:SentenceEmbedder", "sentence-transformers/all-MiniLM-L6-v2", 92
    ),
    ModelRow(
        "minilm-onnx",
        "scoring",
        "MiniLM for scoring",
        "",
        "Xenova/all-MiniLM-L6-v2",
        91,
        files=("tokenizer.json", "onnx/model.onnx"),
    ),
    _whisper("tiny", 155),
    _whisper("base", 295),
    _whisper("small", 971),
    _piper("en_US-ljspeech-medium", "Piper: LJ (American English)", 64),
    _piper("en_US-john-medium", "Piper: John (American English)", 64),
    _piper("en_GB-cori-high", "Piper: Cori (British English)", 114),
)
DEFAULT_FEATURES = "dinov2-small"
DEFAULT_TIMING = "changes"
DEFAULT_UTTERANCE = "smolvlm2-500m"
SIMILARITY_MODEL = "minilm-onnx"
DEFAULT_SPEECH = "whisper-base"
_OPEN_KINDS = {"utterance": DEFAULT_UTTERANCE, "speech": DEFAULT_SPEECH}  # Others of the default's family can be named.


def models_of(kind: ModelKind) -> list[ModelRow]:
    return [row for row in MODELS if row.kind == kind]


def find_model(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a folder, else a hub id."""
    for row in models_of(kind):
        if name in (row.name, row.source):
            return row
    if kind in _OPEN_KINDS:
        like, folder = replace(find_model(_OPEN_KINDS[kind], kind), megabytes=0), Path(name).expanduser()
        if name and folder.is_dir():
            return replace(like, name=str(folder.resolve()), title=folder.resolve().name, source=str(folder.resolve()))
        if name.count("/") == 1 and name[0].isalnum():
            return replace(like, name=name, title=name.partition("/")[2], source=name)
    known = ", ".join(row.name for row in models_of(kind))
    others = ", a folder that exists, or a hub id such as owner/name" if kind in _OPEN_KINDS else ""
    raise StudioError(f"{name!r} is not a known {kind} model; choose {known}{others}")


def needed_by(row: ModelRow) -> list[ModelRow]:
    return [other for other in MODELS if other.name in row.needs]


def downloads_for(utterance_model: str) -> list[ModelRow]:
    """Every model with weights that generating uses, the one that the user named first."""
    row = find_model(utterance_model, "utterance")
    return [row, *needed_by(row), find_model(DEFAULT_FEATURES, "features")]
