"""The pretrained models that the studio knows by name. To add one, add a row to `MODELS`.

The models that a user has trained are found by core/runs/models.py, which falls back on this file.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.resources import FOLDER

ModelKind = Literal["features", "detector", "timing", "utterance", "embedding", "base", "soccer", "speech", "voice"]


@dataclass(frozen=True)
class ModelRow:
    name: str
    kind: ModelKind
    title: str
    loader: str = ""  # "module:callable" within commentary_studio.models.
    source: str | None = None  # A hub id or a folder; None for a model without weights.
    megabytes: int = 0  # The size of its download, if it has one.
    needs: tuple[str, ...] = ()  # The names of the models that its loader is handed.
    files: tuple[str, ...] = ()  # What to fetch from its source, if that is not a transformers model.
    aliases: tuple[str, ...] = ()  # Names that a release gave it, which scripts may still use.

    # Only a run has these.
    revision: str = ""  # It changes whenever training stores better weights.
    about: str = ""
    built_on: str = ""  # The model whose weights it adapts.

    @property
    def label(self) -> str:
        return f"{self.title} ({self.about})" if self.about else self.title

    @property
    def is_run(self) -> bool:
        return bool(self.revision)

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.source, *self.aliases)


def _whisper(size: str, megabytes: int) -> ModelRow:
    return ModelRow(
        name=f"whisper-{size}",
        kind="speech",
        title=f"Whisper {size}",
        loader="asr.whisper:Whisper",
        source=f"openai/whisper-{size}",
        megabytes=megabytes,
    )


def _piper(voice: str, title: str, megabytes: int) -> ModelRow:
    locale, speaker, quality = voice.split("-")
    network = f"{locale[:2]}/{locale}/{speaker}/{quality}/{voice}.onnx"
    return ModelRow(
        name=f"piper:{voice}",
        kind="voice",
        title=title,
        source="rhasspy/piper-voices",
        megabytes=megabytes,
        files=(f"{network}.json", network),
    )


MODELS = (
    ModelRow(
        name="dinov2-small",
        kind="features",
        title="DINOv2 small",
        loader="features.dinov2:Dinov2",
        source="facebook/dinov2-small",
        megabytes=88,
    ),
    ModelRow(
        name="detr",
        kind="detector",
        title="DETR",
        loader="observers.detector:Detector",
        source="facebook/detr-resnet-50",
        megabytes=167,
    ),
    ModelRow(name="changes", kind="timing", title="Events and scenes"),
    ModelRow(
        name="smolvlm2-500m",
        kind="utterance",
        title="SmolVLM2 500M",
        loader="backends.any_vlm:load",
        source="HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
        megabytes=2035,
    ),
    ModelRow(
        name="smolvlm2-256m",
        kind="utterance",
        title="SmolVLM2 256M",
        loader="backends.any_vlm:load",
        source="HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
        megabytes=1031,
    ),
    ModelRow(
        name="minilm",
        kind="embedding",
        title="MiniLM",
        loader="runtime.embedding:load",
        source="Xenova/all-MiniLM-L6-v2",  # The weights of sentence-transformers/all-MiniLM-L6-v2, as ONNX.
        megabytes=91,
        files=("tokenizer.json", "onnx/model.onnx"),
        aliases=("minilm-onnx",),
    ),
    ModelRow(
        name="soccer",
        kind="soccer",
        title="Soccer captioner",
        loader="soccer.model:SoccerModel.load",
        source=str(FOLDER / "soccer"),
    ),
    _whisper("tiny", megabytes=155),
    _whisper("base", megabytes=295),
    _whisper("small", megabytes=971),
    _piper("en_US-ljspeech-medium", title="Piper: LJ (American English)", megabytes=64),
    _piper("en_US-john-medium", title="Piper: John (American English)", megabytes=64),
    _piper("en_GB-cori-high", title="Piper: Cori (British English)", megabytes=114),
)
DEFAULT_FEATURES = "dinov2-small"
DEFAULT_DETECTOR = "detr"
DEFAULT_TIMING = "changes"
DEFAULT_UTTERANCE = "smolvlm2-500m"
AUTOMATIC = "auto"  # The default model, or a larger one on a GPU, or a server's only one.
DEFAULT_EMBEDDING = "minilm"
DEFAULT_SOCCER = "soccer"
DEFAULT_SPEECH = "whisper-base"

# For these kinds a user may name any folder or hub id, which is then loaded in the same way as the default model.
_OPEN_KIND_DEFAULTS = {"utterance": DEFAULT_UTTERANCE, "speech": DEFAULT_SPEECH}


def models_of(kind: ModelKind) -> list[ModelRow]:
    return [row for row in MODELS if row.kind == kind]


def base_model(name: str) -> ModelRow:
    """A pretrained part, in a folder or on the hub, for a model that is to be trained."""
    folder = Path(name).expanduser()
    source = str(folder.resolve()) if folder.is_dir() else name
    return ModelRow(name=name, kind="base", title=folder.name, source=source)


def needed_by(row: ModelRow) -> list[ModelRow]:
    return [other for other in MODELS if other.name in row.needs]


def find_in_catalogue(name: str, kind: ModelKind) -> ModelRow | None:
    if (name, kind) == (AUTOMATIC, "utterance"):
        name = DEFAULT_UTTERANCE
    return next((row for row in models_of(kind) if row.is_called(name)), None)


def find_pretrained(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a folder, else a hub id."""
    row = find_in_catalogue(name, kind) or _folder_or_hub_model(name, kind)
    if row is None:
        known = ", ".join(row.name for row in models_of(kind))
        others = "a folder that exists, or a hub id such as owner/name" if kind in _OPEN_KIND_DEFAULTS else "or a run"
        raise StudioError(f"{name!r} is not a known {kind} model; choose {known}, {others}")
    return row


def _folder_or_hub_model(name: str, kind: ModelKind) -> ModelRow | None:
    if not name or kind not in _OPEN_KIND_DEFAULTS:
        return None
    default = find_pretrained(_OPEN_KIND_DEFAULTS[kind], kind)
    template = replace(default, megabytes=0, aliases=())
    folder = Path(name).expanduser()
    if folder.is_dir():
        folder = folder.resolve()
        return replace(template, name=str(folder), title=folder.name, source=str(folder))
    if name.count("/") == 1 and name[0].isalnum():
        return replace(template, name=name, title=name.partition("/")[2], source=name)
    return None
