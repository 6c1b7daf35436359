"""One export: what goes in, and where it is written."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    SOUND,
    VIDEO,
    Guard,
    OutputKind,
)
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Notes, Span, Track, Utterance
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.export.settings import AUDIO_OUTPUTS, SUBTITLE_OUTPUTS, VIDEO_OUTPUTS, ExportSettings
from commentary_studio.core.export.timing import Piece
from commentary_studio.core.formats import output_kind, writer_for

# Draws a subtitle for a picture of a width and a height, as (height, width, 2): its brightness, and its opacity.
Painter = Callable[[str, int, int], NDArray[np.uint8]]


@dataclass(frozen=True)
class Export:
    track: Track
    output: Path
    video: Path | None = None
    _: KW_ONLY
    settings: ExportSettings = field(default_factory=ExportSettings)
    notes: Notes = field(default_factory=Notes)
    pronunciations: Mapping[str, str] = field(default_factory=dict)
    span: Span | None = None  # Only this part of the video.
    dialogue: str | None = None  # By default, it is as the track was generated.
    painter: Painter | None = None  # Only the app can shape text.
    clips: tuple[Piece, ...] = ()  # A reel's parts of the video. The track is then on the reel's clock.
    scores: tuple[Utterance, ...] = ()  # To be shown in a reel's corner.
    score_painter: Painter | None = None
    guard: Guard = Guard()  # For the run's other inputs, besides the video.
    video_ms: int | None = None  # The video's length, where that is known and its file is not used.

    @property
    def suffix(self) -> str:
        return self.output.suffix.lower()

    @property
    def kind(self) -> OutputKind:
        if self.suffix in SUBTITLE_OUTPUTS:
            return output_kind(writer_for(self.output))
        return VIDEO if self.suffix in VIDEO_OUTPUTS else SOUND

    def check(self) -> None:
        outputs = (*AUDIO_OUTPUTS, *VIDEO_OUTPUTS, *SUBTITLE_OUTPUTS)
        is_video = self.suffix in VIDEO_OUTPUTS
        if self.dialogue not in (None, *get_args(Dialogue)):
            raise StudioError(f"dialogue must be auto, avoid or ignore, not {self.dialogue!r}")
        if self.suffix not in outputs:
            raise StudioError(f"{self.output}: speech is written as {', '.join(outputs)}")
        if self.clips and not is_video:
            raise StudioError(f"{self.output}: highlights are written as {', '.join(VIDEO_OUTPUTS)}")
        if is_video and self.video is None:
            raise StudioError(f"{self.output}: a voiced video needs the video's file (--video)")
        if not is_video and (self.settings.burn_in or self.settings.vertical or self.settings.sound == "second-track"):
            raise StudioError(
                f"{self.output}: only a video can have burnt-in subtitles, a vertical picture or a second sound "
                f"track; use {', '.join(VIDEO_OUTPUTS)}"
            )
        if not self.settings.speaks and (self.suffix in AUDIO_OUTPUTS or self.settings.pause_video):
            raise StudioError(f"{self.output}: with no speech, there is no narration to write and none to pause for")
        self.guard.reading(self.video).check(self.output, self.kind)


class Exported(NamedTuple):
    path: Path
    length_ms: int
    loudness: float | None = None  # Of the mix as it was written, in LUFS.

    @property
    def summary(self) -> str:
        level = "" if self.loudness is None else f", {self.loudness:.1f} LUFS"
        return f"{self.path} ({short_clock(self.length_ms, 0)}{level})"
