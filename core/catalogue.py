"""The models that the studio knows by name."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.errors import StudioError
from commentary_studio.core.files import fingerprint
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
_RUN_LOADERS: dict[str, tuple[ModelKind, str, tuple[str, ...]]] = {
    "timing": ("timing", "timing.learned:LearnedTiming.load", ()),
    "utterance": ("utterance", "backends.transformer:MultimodalTransformer.load", ()),
    "soccer": ("soccer", "soccer.model:SoccerModel.load", ()),
    "adapter": ("utterance", "backends.adapted:AdaptedVlm.load", ("minilm",)),
}
_OPEN_KINDS = {"utterance": DEFAULT_UTTERANCE, "speech": DEFAULT_SPEECH}  # Hub ids and folders can be named too.


def models_of(kind: ModelKind) -> list[ModelRow]:
    return [row for row in MODELS if row.kind == kind]


def offered(kind: ModelKind) -> list[ModelRow]:
    """The built-in models, and the user's runs that can watch a video."""
    from commentary_studio.core.training.runs import list_runs

    rows = models_of(kind)
    for run in list_runs():
        with suppress(StudioError):
            if run.card().facts.get("features", {}).get("extractor") != "imported":
                rows.append(_run_row(run.folder))
    return [row for row in rows if row.kind == kind]


def _run_row(folder: Path) -> ModelRow:
    from commentary_studio.core.training.runs import Run

    card = (run := Run(folder)).card()
    kind, loader, needs = _RUN_LOADERS[card.config.kind]
    path, base = str(run.folder), getattr(card.config, "base", "")
    return ModelRow(
        path, kind, run.name, loader, path, needs=needs, revision=run.revision, about=card.describe(), built_on=base
    )


def has_seen(row: ModelRow, video: Path) -> bool:
    from commentary_studio.core.training.runs import Run

    return bool(row.revision) and video.is_file() and fingerprint(video) in Run(Path(row.name)).card().trained_on


def base_model(name: str) -> ModelRow:
    """A pretrained part for a model that is to be trained."""
    folder = Path(name).expanduser()
    return ModelRow(name, "base", folder.name, "", str(folder.resolve()) if folder.is_dir() else name)


def find_model(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a run or another folder, else a hub id."""
    from commentary_studio.core.training.runs import is_run, runs_folder

    for row in models_of(kind):
        if name in (row.name, row.source):
            return row
    if run := next(filter(is_run, (Path(name).expanduser(), runs_folder() / name) if name else ()), None):
        if (row := _run_row(run)).kind != kind:
            raise StudioError(f"{run}: holds a model for {row.kind}, not for {kind}")
        return row
    if kind in _OPEN_KINDS:
        like, folder = replace(find_model(_OPEN_KINDS[kind], kind), megabytes=0), Path(name).expanduser()
        if name and folder.is_dir():
            return replace(like, name=str(folder.resolve()), title=folder.resolve().name, source=str(folder.resolve()))
        if name.count("/") == 1 and name[0].isalnum():
            return replace(like, name=name, title=name.partition("/")[2], source=name)
    known = ", ".join(row.name for row in models_of(kind))
    others = ", a folder that exists, or a hub id such as owner/name" if kind in _OPEN_KINDS else ", or a run"
    raise StudioError(f"{name!r} is not a known {kind} model; choose {known}{others}")


def needed_by(row: ModelRow) -> list[ModelRow]:
    return [other for other in MODELS if other.name in row.needs]


def downloads_for(utterance_model: str) -> list[ModelRow]:
    """Every model with weights that generating uses, the one that the user named first."""
    row = find_model(utterance_model, "utterance")
    base = [find_model(row.built_on, "utterance")] if row.built_on else []
    return [
        row,
        *base,
        *needed_by(row),
        find_model(DEFAULT_DETECTOR, "detector"),
        find_model(DEFAULT_FEATURES, "features"),
    ]
