"""Roughly how long a run will take on two cores."""

from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.runs.config import (
    AdapterConfig,
    AnyConfig,
    Preset,
    SoccerConfig,
    SpotterConfig,
    TimingConfig,
)
from commentary_studio.core.runs.data import Dataset, count_lines

_START_SECONDS = 20
_WATCH_SECONDS = 0.12  # To extract the features of one second of video.
_CLIP_SECONDS = 1.0  # To extract the features of one soccer clip.
_FRAME_SECONDS = 2.0  # To turn one frame into an adapter's tokens.
_WRITE_SECONDS = 2.0  # For an adapter to write one validation line.


def estimate_seconds(config: AnyConfig, preset: Preset, data: Dataset) -> float:
    """The longest that it should take: early stopping may end it sooner."""
    valid_lines = min(count_lines(data.valid), config.most_valid_lines)
    lines = count_lines(data.train) + valid_lines
    minutes = sum(sample.duration_ms for sample in data.train) / 60_000
    epoch_seconds = preset.seconds * (minutes if isinstance(config, TimingConfig | SpotterConfig) else lines)
    seconds = _START_SECONDS + _unwatched_seconds(data) * _WATCH_SECONDS + config.epochs * epoch_seconds
    if isinstance(config, SoccerConfig) and {"img", "flow", "vae"} & set(config.features):
        seconds += lines * _CLIP_SECONDS
    if isinstance(config, AdapterConfig):
        seconds += lines * config.frames * _FRAME_SECONDS + valid_lines * _WRITE_SECONDS
    return seconds


def _unwatched_seconds(data: Dataset) -> float:
    """The length of the videos whose features are not in the cache yet."""
    videos = (sample for sample in (*data.train, *data.valid) if not sample.path.endswith(FEATURES_SUFFIX))
    lengths = {sample.fingerprint: sample.duration_ms / 1000 for sample in videos}
    features = cache_folder() / "features"
    return sum(seconds for fingerprint, seconds in lengths.items() if not (features / fingerprint).is_dir())
