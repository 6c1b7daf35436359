"""Roughly how long a run will take on two cores."""

from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.runs.config import AdapterConfig, AnyConfig, Preset, SoccerConfig, TimingConfig
from commentary_studio.core.runs.data import Dataset, count_lines

_WATCHING = 0.12  # Seconds for a second of video.
_SEEING, _WRITING = 2.0, 2.0  # Seconds for a frame's tokens, and for a validation line.
_STARTING, _CLIP = 20, 1.0


def estimate_seconds(config: AnyConfig, preset: Preset, data: Dataset) -> float:
    """The longest that it should take: early stopping may end it sooner."""
    videos = {sample.fingerprint: sample.duration_ms / 1000 for sample in (*data.train, *data.valid)}
    unseen = sum(seconds for key, seconds in videos.items() if not (cache_folder() / "features" / key).is_dir())
    lines, checked = count_lines(data.train), min(count_lines(data.valid), config.most_valid_lines)
    units = (
        sum(sample.duration_ms for sample in data.train) / 60_000
        if isinstance(config, TimingConfig)
        else lines + checked
    )
    seconds = _STARTING + unseen * _WATCHING + config.epochs * units * preset.seconds
    if isinstance(config, SoccerConfig) and {"img", "flow", "vae"} & set(config.features):
        seconds += (lines + checked) * _CLIP
    if isinstance(config, AdapterConfig):
        seconds += (lines + checked) * config.frames * _SEEING + checked * _WRITING
    return seconds
