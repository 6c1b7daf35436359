"""The pretrained models that the studio knows by name. To add one, add a row to `MODELS`.

The models that a user has trained are found by core/runs/models.py, which falls back on this file.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.resources import FOLDER

ModelKind = Literal[
    "features",
    "detector",
    "recogniser",
    "timing",
    "utterance",
    "embedding",
    "base",
    "soccer",
    "spotter",
    "speech",
    "voice",
]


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
    commit: str = ""  # The commit of its source that is downloaded. Without one, it is the newest.
    gpu_megabytes: int = 0  # What it needs in half precision. Only a model that is chosen for a GPU has this.

    own: Callable[[], Any] | None = None  # Fetches a user's own function or object, which the loader is given.

    # Only a run has these.
    revision: str = ""  # It changes whenever training stores better weights.
    about: str = ""
    built_on: str = ""  # The model whose weights it adapts.

    @property
    def label(self) -> str:
        if self.gpu_megabytes:
            return f"{self.title} (needs {self.gpu_megabytes / 1000:.1f} GB of GPU memory)"
        return f"{self.title} ({self.about})" if self.about else self.title

    @property
    def is_run(self) -> bool:
        return bool(self.revision)

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.source)


def _whisper(size: str, megabytes: int, commit: str) -> ModelRow:
    return ModelRow(
        name=f"whisper-{size}",
        kind="speech",
        title=f"Whisper {size}",
        loader="asr.whisper:Whisper",
        source=f"openai/whisper-{size}",
        megabytes=megabytes,
        commit=commit,
    )


def _qwen(size: str, megabytes: int, gpu_megabytes: int) -> ModelRow:
    """`gpu_megabytes` is an estimate: the weights, and 2 GB or more to work in."""
    return ModelRow(
        name=f"qwen3.5-{size.lower()}",
        kind="utterance",
        title=f"Qwen3.5 {size}",
        loader="backends.loader:load",
        source=f"Qwen/Qwen3.5-{size}",
        megabytes=megabytes,
        gpu_megabytes=gpu_megabytes,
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
        commit="787e2bde51f316fdd6727dbe37b765f37c766413",
    )


def _kokoro(name: str, title: str, megabytes: int, files: tuple[str, ...]) -> ModelRow:
    return ModelRow(
        name=name,
        kind="voice",
        title=title,
        source="onnx-community/Kokoro-82M-v1.0-ONNX",
        megabytes=megabytes,
        files=files,
        commit="1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    )


# The first letter is the language, and the second the sex. A language's first voice here is its default.
KOKORO_VOICES = (
    *("af_heart", "af_bella", "af_nicole", "af_aoede", "af_kore", "af_sarah", "af_nova"),
    *("am_michael", "am_fenrir", "am_puck", "am_echo", "am_onyx"),
    *("bf_emma", "bf_isabella", "bf_alice", "bm_george", "bm_fable", "bm_lewis", "bm_daniel"),
    *("ef_dora", "em_alex", "ff_siwis", "hf_alpha", "hf_beta", "hm_omega", "hm_psi"),
    *("if_sara", "im_nicola", "pf_dora", "pm_alex"),
)
MODELS = (
    ModelRow(
        name="dinov2-small",
        kind="features",
        title="DINOv2 small",
        loader="features.dinov2:Dinov2",
        source="facebook/dinov2-small",
        megabytes=88,
        commit="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ),
    ModelRow(
        name="detr",
        kind="detector",
        title="DETR",
        loader="observers.detector:Detector",
        source="facebook/detr-resnet-50",
        megabytes=167,
        commit="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ),
    ModelRow(
        name="siglip2",
        kind="recogniser",
        title="SigLIP 2",
        loader="features.recognisers:ImageTextModel",
        source="google/siglip2-base-patch16-224",
        megabytes=1536,
        commit="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ),
    ModelRow(
        name="xclip",
        kind="recogniser",
        title="X-CLIP",
        loader="features.recognisers:VideoTextModel",
        source="microsoft/xclip-base-patch32",
        megabytes=791,
        commit="a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    ),
    ModelRow(name="changes", kind="timing", title="Events and scenes"),
    ModelRow(
        name="smolvlm2-500m",
        kind="utterance",
        title="SmolVLM2 500M",
        loader="backends.loader:load",
        source="HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
        megabytes=2035,
        commit="4cde9d208e19519c36917aa170fffc7e381aa0ad",
    ),
    ModelRow(  # It agrees too poorly with the 500M to judge claims in that model's place.
        name="smolvlm2-256m",
        kind="utterance",
        title="SmolVLM2 256M",
        loader="backends.loader:load",
        source="HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
        megabytes=1031,
        commit="9cda5c165b28c68a52e9bb542d2b89f0f6963709",
    ),
    _qwen("2B", megabytes=4570, gpu_megabytes=6600),
    _qwen("4B", megabytes=9340, gpu_megabytes=11_400),
    _qwen("9B", megabytes=19_330, gpu_megabytes=22_000),
    _qwen("27B", megabytes=55_590, gpu_megabytes=60_000),
    ModelRow(
        name="minilm",
        kind="embedding",
        title="MiniLM",
        loader="runtime.embedding:load",
        source="Xenova/all-MiniLM-L6-v2",  # The weights of sentence-transformers/all-MiniLM-L6-v2, as ONNX.
        megabytes=91,
        commit="751bff37182d3f1213fa05d7196b954e230abad9",
        files=("tokenizer.json", "onnx/model.onnx"),
    ),
    ModelRow(
        name="soccer",
        kind="soccer",
        title="Soccer captioner",
        loader="soccer.model:SoccerModel.load",
        source=str(FOLDER / "soccer"),
    ),
    _whisper("tiny", megabytes=155, commit="169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
    _whisper("base", megabytes=295, commit="e37978b90ca9030d5170a5c07aadb050351a65bb"),
    _whisper("small", megabytes=971, commit="973afd24965f72e36ca33b3055d56a652f456b4d"),
    _kokoro("kokoro", "Kokoro", megabytes=326, files=("tokenizer.json", "onnx/model.onnx")),
    _kokoro(
        "kokoro-voices", "Kokoro's voices", megabytes=16, files=tuple(f"voices/{own}.bin" for own in KOKORO_VOICES)
    ),
    _piper("en_US-ljspeech-medium", title="Piper: LJ (American English)", megabytes=64),
    _piper("en_US-john-medium", title="Piper: John (American English)", megabytes=64),
    _piper("en_GB-cori-high", title="Piper: Cori (British English)", megabytes=114),
)
DEFAULT_FEATURES = "dinov2-small"
DEFAULT_DETECTOR = "detr"
RECOGNISERS = ("siglip2", "xclip")
DEFAULT_TIMING = "changes"
DEFAULT_UTTERANCE = "smolvlm2-500m"
AUTOMATIC = "auto"  # The default model, or a larger one on a GPU, or a server's only one.
DEFAULT_EMBEDDING = "minilm"
DEFAULT_SOCCER = "soccer"
DEFAULT_SPEECH = "whisper-base"

# For these kinds a user may name any folder or hub id, which is then loaded in the same way as the default model.
_OPEN_KIND_DEFAULTS = {"utterance": DEFAULT_UTTERANCE, "speech": DEFAULT_SPEECH}

FUNCTION_LOADER = "backends.own:OwnFunction"
# The kind and the loader of users' own models, by the name of their group of entry points.
OWN_MODELS: dict[str, tuple[ModelKind, str]] = {
    "utterance_models": ("utterance", FUNCTION_LOADER),
    "backends": ("utterance", "backends.own:OwnBackend"),
    "timing_models": ("timing", "timing.own:OwnTiming"),
}
_given: list[ModelRow] = []


def models_of(kind: ModelKind) -> list[ModelRow]:
    return [row for row in (*MODELS, *installed_models(), *_given) if row.kind == kind]


@cache
def installed_models() -> tuple[ModelRow, ...]:
    """Those that other packages register. Their code runs only when one is chosen."""
    found = entry_points()
    return tuple(
        ModelRow(point.name, kind, point.name, loader, own=point.load, about=f"from {point.value}")
        for group, (kind, loader) in OWN_MODELS.items()
        for point in found.select(group=f"commentary_studio.{group}")
    )


@contextmanager
def name_for(model: object, group: str) -> Iterator[str]:
    """A name or a path stands as it is. A program's own object gets a name, for the length of a job."""
    if isinstance(model, str | Path):
        yield str(model)
        return
    kind, loader = OWN_MODELS[group]
    title = getattr(model, "__name__", type(model).__name__)
    name = distinct_names([*(row.name for row in _given), f"python:{title}"])[-1]
    _given.append(row := ModelRow(name, kind, title, loader, own=lambda: model))
    try:
        yield name
    finally:
        _given.remove(row)


def base_model(name: str) -> ModelRow:
    """A pretrained part, in a folder or on the hub, for a model that is to be trained."""
    folder = Path(name).expanduser()
    source = str(folder.resolve()) if folder.is_dir() else name
    commit = next((row.commit for row in MODELS if row.source == source), "")
    return ModelRow(name=name, kind="base", title=folder.name, source=source, commit=commit)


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
        if not known:
            raise StudioError(f"{name!r} is not a training run; `train {kind}` makes one")
        others = "a folder that exists, or a hub id such as owner/name" if kind in _OPEN_KIND_DEFAULTS else "or a run"
        raise StudioError(f"{name!r} is not a known {kind} model; choose {known}, {others}")
    return row


def _folder_or_hub_model(name: str, kind: ModelKind) -> ModelRow | None:
    if not name or kind not in _OPEN_KIND_DEFAULTS:
        return None
    default = find_pretrained(_OPEN_KIND_DEFAULTS[kind], kind)
    template = replace(default, megabytes=0, commit="")
    folder = Path(name).expanduser()
    if folder.is_dir():
        folder = folder.resolve()
        return replace(template, name=str(folder), title=folder.name, source=str(folder))
    if name.count("/") == 1 and name[0].isalnum():
        return replace(template, name=name, title=name.partition("/")[2], source=name)
    return None
