"""A run's settings. A preset gives the values that differ from these, and a user's file may change any.

`setting_help.py` says what each one means.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.formats.json_text import load_json
from commentary_studio.core.formats.limits import check_size
from commentary_studio.core.formats.toml_text import load_toml
from commentary_studio.resources import FOLDER

Kind = Literal["timing", "utterance", "adapter", "soccer", "spotter"]
Count = Annotated[int, msgspec.Meta(ge=1)]
Whole = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]

_POINTER_SETTINGS = frozenset({"proposals", "width", "location_size", "gaps", "relative", "fitted_stop"})


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    epochs: Count = 25
    patience: Count = 5
    batch_size: Count = 8
    accumulation: Count = 1
    learning_rate: Positive = 1e-4
    warm_up: Share = 0.05
    weight_decay: Share = 0.0
    most_valid_lines: Count = 200
    feature_fps: Positive | None = None

    @property
    def kind(self) -> Kind:
        return self.__struct_config__.tag  # type: ignore[return-value]

    def as_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


class TimingConfig(Config, frozen=True, tag="timing"):
    method: Literal["pointer", "density"] = "pointer"  # The paper's, as in every run whose settings name no method.
    learning_rate: Positive = 4e-4
    step_ms: Count = 500
    window_steps: Annotated[int, msgspec.Meta(ge=16)] = 256
    longest_steps: Annotated[int, msgspec.Meta(ge=2)] = 80
    proposals: Count = 100
    proposal_width: Count = 128
    width: Count = 512
    location_size: Count = 100
    gaps: bool = True
    # These two are off where a run's settings do not name them, since such a run's weights were trained without them.
    relative: bool = False
    fitted_stop: bool = False
    feature_dropout: Share = 0.5
    feature_noise: Annotated[float, msgspec.Meta(ge=0)] = 3.0
    windows_per_video: Count = 1

    def __post_init__(self) -> None:
        if self.method != "pointer":
            for field in msgspec.structs.fields(self):
                if field.name in _POINTER_SETTINGS and getattr(self, field.name) != field.default:
                    raise ValueError(f"{field.name} is only for the pointer method, as in the small and paper presets")


class UtteranceConfig(Config, frozen=True, tag="utterance"):
    epochs: Count = 20
    encoder: str = "google-bert/bert-base-uncased"
    decoder: str = "facebook/bart-base"
    pretrained_encoder: bool = True
    pretrained_decoder: bool = True
    freeze_embeddings: bool = False
    shortcut: bool = True
    width: Annotated[int, msgspec.Meta(ge=4, multiple_of=4)] = 256
    layers: Count = 2
    video: Literal["span", "past", "none"] = "span"
    seconds_before: Annotated[float, msgspec.Meta(ge=0)] = 3.0
    most_frames: Annotated[int, msgspec.Meta(ge=1, le=384)] = 128
    previous_lines: Whole = 1
    beams: Count = 5


class AdapterConfig(Config, frozen=True, tag="adapter"):
    epochs: Count = 3
    patience: Count = 1
    batch_size: Count = 4
    learning_rate: Positive = 3e-4
    most_valid_lines: Count = 40
    base: str = "smolvlm2-500m"
    rank: Count = 16
    frames: Count = 1
    previous_lines: Whole = 1


class SoccerConfig(Config, frozen=True, tag="soccer"):
    epochs: Count = 30
    patience: Count = 10
    batch_size: Count = 32
    learning_rate: Positive = 2e-3
    weight_decay: Share = 0.05
    most_valid_lines: Count = 1000
    features: tuple[Literal["img", "flow", "vae", "resnet", "baidu"], ...] = ()
    flow: Literal["dis", "raft"] = "dis"
    seconds_before: float = 7.0
    fitting_frames: Annotated[int, msgspec.Meta(ge=8)] = 600
    vae_epochs: Count = 3
    triplet_epochs: Count = 3
    transfer: bool = True
    semi_supervised: bool = False
    nearest: bool = False
    l2_weight: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    l3_weight: Annotated[float, msgspec.Meta(ge=0)] = 0.3
    width: Annotated[int, msgspec.Meta(ge=2, multiple_of=2)] = 256
    dropout: Share = 0.2
    least_count: Count = 4
    context: bool = True
    samples: Count = 300
    valid_samples: Count = 16

    def __post_init__(self) -> None:
        if (self.nearest or self.semi_supervised) and not self.features:
            raise ValueError("nearest and semi_supervised compare clips, so they need features")
        if {"resnet", "baidu"} <= set(self.features):
            raise ValueError("choose resnet or baidu features, not both")


class SpotterConfig(Config, frozen=True, tag="spotter"):
    epochs: Count = 30
    patience: Count = 8
    learning_rate: Positive = 2e-3
    weight_decay: Share = 0.01
    features: Literal["video", "resnet", "baidu"] = "video"
    step_ms: Count = 500
    window_steps: Annotated[int, msgspec.Meta(ge=16)] = 240
    width: Count = 128
    layers: Annotated[int, msgspec.Meta(ge=1, le=10)] = 5
    dropout: Share = 0.2


AnyConfig = TimingConfig | UtteranceConfig | AdapterConfig | SoccerConfig | SpotterConfig


class Preset(msgspec.Struct, frozen=True):
    title: str
    seconds: (
        float  # What an epoch takes on two cores for each line, or in a timing or spotter run for each minute of video.
    )
    settings: dict[str, Any] = {}


@cache
def presets() -> dict[Kind, dict[str, Preset]]:
    """The first of each kind is its default."""
    return msgspec.convert(tomllib.loads((FOLDER / "presets.toml").read_text("utf-8")), dict[Kind, dict[str, Preset]])


def make_config(kind: Kind, preset: str | None, *changes: Mapping[str, Any]) -> AnyConfig:
    if kind not in presets():
        raise StudioError(f"{kind!r} is not a kind of model; choose {', '.join(presets())}")
    known = presets()[kind]
    if preset and preset not in known:
        raise StudioError(f"{preset!r} is not a preset for {kind}; choose {', '.join(known)}")
    given = {name: value for change in changes for name, value in change.items()}
    if kind == "timing" and not preset:  # Settings of the pointer network ask for one.
        method = given.get("method", "pointer" if _POINTER_SETTINGS & given.keys() else None)
        preset = "small" if method == "pointer" else None
    values = known[preset or next(iter(known))].settings | given
    if values.setdefault("kind", kind) != kind:
        raise StudioError(f"those settings are for a {values['kind']} model, not for {kind}")
    try:
        return msgspec.convert(values, AnyConfig)  # type: ignore[no-any-return]
    except msgspec.ValidationError as error:
        raise StudioError(f"the settings are wrong: {str(error).replace('$.', '')}") from error


def parse_settings(text: str) -> dict[str, Any]:
    is_json = text.lstrip().startswith("{")
    try:
        return dict(load_json(text)) if is_json else load_toml(text)
    except (ValueError, RecursionError) as error:
        raise ParseError(f"the settings are neither TOML nor JSON: {error}") from error


def read_settings(path: Path, encoding: str = "") -> dict[str, Any]:
    with naming_file(path):
        check_size(path, "settings")
        return parse_settings(read_text(path, encoding))
