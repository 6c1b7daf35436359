"""What an export is to hold, and the presets."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import SOUND, VIDEO
from commentary_studio.core.domain.subtitles import find_profile
from commentary_studio.core.export.subtitle_look import USUAL_LOOK, SubtitleLook

# Speech in the video's sound; that mix after the untouched sound, or before it and flagged as audio description;
# speech alone; or no speech.
SoundChoice = Literal["mixed", "second-track", "described", "speech", "original"]
# How a wide picture becomes vertical: whole on a blur of itself, cropped where the action is, or cropped in the middle.
Crop = Literal["whole", "follow", "centre"]
PresetName = Literal["voiced", "subtitled", "short", "audio-description", "editor", "narration", "subtitles"]
Package = Literal["audio-description", "editor"]  # Several files in one folder.

VIDEO_OUTPUTS = VIDEO.suffixes
AUDIO_OUTPUTS = SOUND.suffixes
SUBTITLE_OUTPUTS = (".srt", ".vtt")
OUTPUTS = (*AUDIO_OUTPUTS, *VIDEO_OUTPUTS, *SUBTITLE_OUTPUTS)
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
    look: SubtitleLook = USUAL_LOOK
    vertical: bool = False
    crop: Crop = "whole"
    package: Package | None = None

    def __post_init__(self) -> None:
        if self.sound not in get_args(SoundChoice):
            raise StudioError(f"the sound must be one of {', '.join(get_args(SoundChoice))}, not {self.sound!r}")
        if self.crop not in get_args(Crop):
            raise StudioError(f"the crop must be one of {', '.join(get_args(Crop))}, not {self.crop!r}")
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
    suffixes: tuple[str, ...]  # A package has none.
    settings: ExportSettings


PRESETS: dict[str, Preset] = {
    "voiced": Preset("Voiced video", "voiced", VIDEO_OUTPUTS, ExportSettings(loudness=-16)),
    "subtitled": Preset(
        "Video with subtitles",
        "subtitled",
        VIDEO_OUTPUTS,
        ExportSettings(sound="original", burn_in=True, soft_subtitles=False),
    ),
    "narration": Preset("Narration", "narration", AUDIO_OUTPUTS, ExportSettings(sound="speech", loudness=-16)),
    "short": Preset(
        "Vertical short",
        "short",
        VIDEO_OUTPUTS,
        ExportSettings(loudness=-14, burn_in=True, soft_subtitles=False, subtitle_profile="narrow", vertical=True),
    ),
    "audio-description": Preset(
        "Audio description",
        "described",
        (),
        ExportSettings(sound="described", loudness=-23, soft_subtitles=False, package="audio-description"),
    ),
    "editor": Preset("For a video editor", "for editing", (), ExportSettings(sound="speech", package="editor")),
    "subtitles": Preset("Subtitle file", "subtitles", SUBTITLE_OUTPUTS, ExportSettings(sound="original")),
}


def settings_from(preset: str | None, **changes: Any) -> ExportSettings:
    """A preset's settings, or else the defaults, with those changes that are not None."""
    if preset and preset not in PRESETS:
        raise StudioError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    settings = replace(PRESETS[preset].settings if preset else ExportSettings(), **given(**changes))
    return replace(settings, vertical=True) if changes.get("crop") else settings


def given(**values: object) -> dict[str, Any]:
    """Those that are not None."""
    return {name: value for name, value in values.items() if value is not None}
