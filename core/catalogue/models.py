"""The models that the studio knows by name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.resources import FOLDER

ModelKind = Literal[
    "features", "detector", "timing", "utterance", "embedding", "base", "soccer", "scoring", "speech", "voice"
]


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
    revision: str = ""  # Of a run, whose weights change while it trains.
    about: str = ""
    built_on: str = ""  # The model whose weights it adapts.

    @property
    def label(self) -> str:
        return f"{self.title} ({self.about})" if self.about else self.title


def _smolvlm(name: str, title: str, source: str, megabytes: int = 0) -> ModelRow:
    return ModelRow(name, "utterance", title, "backends.any_vlm:load", source, megabytes)


def _whisper(size: str, megabytes: int) -> ModelRow:
    source = f"openai/whisper-{size}"
    return ModelRow(f"whisper-{size}", "speech", f"Whisper {size}", "asr.whisper:Whisper", source, megabytes)


def _piper(voice: str, title: str, megabytes: int) -> ModelRow:
    locale, speaker, quality = voice.split("-")
    model = f"{locale[:2]}/{locale}/{speaker}/{quality}/{voice}.onnx"
    return ModelRow(
        f"piper:{voice}", "voice", title, "", "rhasspy/piper-voices", megabytes, files=(f"{model}.json", model)
    )


MODELS = (
    ModelRow("dinov2-small", "features", "DINOv2 small", "features.dinov2:Dinov2", "facebook/dinov2-small", 88),
    ModelRow("detr", "detector", "DETR", "observers.detector:Detector", "facebook/detr-resnet-50", 167),
    ModelRow("changes", "timing", "Events and scenes", ""),
    _smolvlm("smolvlm2-500m", "SmolVLM2 500M", "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 2035),
    _smolvlm("smolvlm2-256m", "SmolVLM2 256M", "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", 1031),
    ModelRow(
        "minilm",
        "embedding",
        "MiniLM",
        "runtime.embedding:SentenceEmbedder",
        "sentence-transformers/all-MiniLM-L6-v2",
        92,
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
    ModelRow("soccer", "soccer", "Soccer captioner", "soccer.model:SoccerModel.load", str(FOLDER / "soccer")),
    _whisper("tiny", 155),
    _whisper("base", 295),
    _whisper("small", 971),
    _piper("en_US-ljspeech-medium", "Piper: LJ (American English)", 64),
    _piper("en_US-john-medium", "Piper: John (American English)", 64),
    _piper("en_GB-cori-high", "Piper: Cori (British English)", 114),
)
DEFAULT_FEATURES = "dinov2-small"
DEFAULT_DETECTOR = "detr"
DEFAULT_TIMING = "changes"
DEFAULT_UTTERANCE = "smolvlm2-500m"
SIMILARITY_MODEL = "minilm-onnx"
DEFAULT_SOCCER = "soccer"
DEFAULT_SPEECH = "whisper-base"
_OPEN_KINDS = {"utterance": DEFAULT_UTTERANCE, "speech": DEFAULT_SPEECH}  # Hub ids and folders can be named too.


def models_of(kind: ModelKind) -> list[ModelRow]:
    return [row for row in MODELS if row.kind == kind]


def base_model(name: str) -> ModelRow:
    """A pretrained part for a model that is to be trained."""
    folder = Path(name).expanduser()
    return ModelRow(name, "base", folder.name, "", str(folder.resolve()) if folder.is_dir() else name)


def needed_by(row: ModelRow) -> list[ModelRow]:
    return [other for other in MODELS if other.name in row.needs]


def built_in(name: str, kind: ModelKind) -> ModelRow | None:
    return next((row for row in models_of(kind) if name in (row.name, row.source)), None)


def find_pretrained(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a folder, else a hub id."""
    if row := built_in(name, kind):
        return row
    if kind in _OPEN_KINDS:
        like, folder = replace(find_pretrained(_OPEN_KINDS[kind], kind), megabytes=0), Path(name).expanduser()
        if name and folder.is_dir():
            return replace(like, name=str(folder.resolve()), title=folder.resolve().name, source=str(folder.resolve()))
        if name.count("/") == 1 and name[0].isalnum():
            return replace(like, name=name, title=name.partition("/")[2], source=name)
    known = ", ".join(row.name for row in models_of(kind))
    others = ", a folder that exists, or a hub id such as owner/name" if kind in _OPEN_KINDS else ", or a run"
    raise StudioError(f"{name!r} is not a known {kind} model; choose {known}{others}")
