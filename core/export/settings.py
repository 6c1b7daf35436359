"""What an export is to hold, and the presets."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import SOUND, VIDEO
from commentary_studio.core.domain.subtitles import find_profile

# Speech in the video's sound; that mix beside the untouched sound; speech alone; or no speech.
SoundChoice = Literal["mixed", "second-track", "speech", "original"]
PresetName = Literal["voiced", "subtitled", "narration", "short", "subtitles"]

VIDEO_OUTPUTS = VIDEO.suffixes
AUDIO_OUTPUTS = SOUND.suffixes
SUBTITLE_OUTPUTS = (".srt", ".vtt")
DUCK_RANGE = (0, 60)
VIDEO_LEVEL_RANGE = (-40, 12)
LOUDNESS_RANGE = (-36, -10)


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    sound: SoundChoice = "mixed"
    duck_db: float = 12  # How far the video's sound drops under speech.
    video_level_db: float = 0  # Of the video's sound, against its usual place 6 dB below the speech.
    loudness: float | None = None  # Of the whole mix, in LUFS. With None, speech is at -18.
    pause_video: bool = False
    burn_in: bool = False
    soft_subtitles: bool = True
    subtitle_profile: str = "standard"
    vertical: bool = False

    def __post_init__(self) -> None:
        if self.sound not in get_args(SoundChoice):
            raise StudioError(f"the sound must be one of {', '.join(get_args(SoundChoice))}, not {self.sound!r}")
        _check_within("ducking", self.duck_db, DUCK_RANGE, "dB")
        _check_within("video's level", self.video_level_db, VIDEO_LEVEL_RANGE, "dB")
        if self.loudness is not None:
            _check_within("loudness", self.loudness, LOUDNESS_RANGE, "LUFS")
        find_profile(self.subtitle_profile)

    @property
    def speaks(self) -> bool:
        return self.sound != "original"


def _check_within(what: str, value: float, bounds: tuple[int, int], unit: str) -> None:
    if math.isnan(value) or not bounds[0] <= value <= bounds[1]:
        raise StudioError(f"the {what} must be from {bounds[0]} to {bounds[1]} {unit}, not {value:g}")


class Preset(NamedTuple):
    title: str
    word: str  # It ends the file's suggested name.
    suffixes: tuple[str, ...]
    settings: ExportSettings


PRESETS: dict[str, Preset] = {
    "voiced": Preset("Voiced video", "voiced", VIDEO_OUTPUTS, ExportSettings(loudness=-16)),
    "subtitled": Preset(
        "Video with subtitles",
        "subtitled",
        VIDEO_OUTPUTS,
        ExportSettings(sound="original", burn_in=True, soft_subtitles=False),
    ),
    "narration": Preset("Narration alone", "narration", AUDIO_OUTPUTS, ExportSettings(sound="speech", loudness=-16)),
    "short": Preset(
        "Vertical short",
        "short",
        VIDEO_OUTPUTS,
        ExportSettings(loudness=-14, burn_in=True, soft_subtitles=False, subtitle_profile="narrow", vertical=True),
    ),
    "subtitles": Preset("Subtitle file", "subtitles", SUBTITLE_OUTPUTS, ExportSettings(sound="original")),
}


def settings_from(preset: str | None, **changes: Any) -> ExportSettings:
    """A preset's settings, or else the defaults, with those changes that are not None."""
    if preset and preset not in PRESETS:
        raise StudioError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(PRESETS[preset].settings if preset else ExportSettings(), **given)
