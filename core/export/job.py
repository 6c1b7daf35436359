"""One export: what goes in, and where it is written."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.guard import (
    SOUND,
    VIDEO,
    Guard,
    OutputKind,
)
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Notes, Span, Track, Utterance
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.export.settings import AUDIO_OUTPUTS, OUTPUTS, VIDEO_OUTPUTS, ExportSettings
from commentary_studio.core.export.timing import Piece
from commentary_studio.core.formats import output_kind, writer_for
from commentary_studio.core.tts.recordings import NO_RECORDINGS, Recordings

# Draws a subtitle for a picture of a width and a height, as (height, width, RGBA), not premultiplied.
Painter = Callable[[str, int, int], NDArray[np.uint8]]
PACKAGE_FILES = {
    "audio-description": (" described.mp4", " narration.wav", " script.docx"),
    "editor": (".otio", ".xml", ".srt"),
}


@dataclass(frozen=True)
class Export:
    track: Track
    output: Path  # For a package, its folder.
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
    recordings: Recordings = NO_RECORDINGS  # The user's own takes of lines.
    name: str = ""  # The video's, with which the names of a package's files begin.
    clock: FrameClock | None = None  # The video's timecode, for a package.
    time_text: Callable[[int], str] = short_clock  # A time of the video, as the user would read it.
    main: Path | None = None  # The folder that the user named, if they did not name `output` itself.

    @property
    def suffix(self) -> str:
        return "" if self.settings.package else self.output.suffix.lower()

    def part(self, ending: str) -> Path:
        """A file of the package, such as " script.docx"."""
        return self.output / f"{as_file_name(self.name or self.track.name)}{ending}"

    @property
    def files(self) -> dict[Path, OutputKind]:
        """All that is written, but for the sound files of an editor's lines."""
        if self.settings.package is None:
            return {self.output: _kind_of(self.output)}
        endings = PACKAGE_FILES[self.settings.package]
        return {self.part(ending): _kind_of(self.part(ending)) for ending in endings}

    def check(self) -> None:
        if self.dialogue not in (None, *get_args(Dialogue)):
            raise StudioError(f"dialogue must be auto, avoid or ignore, not {self.dialogue!r}")
        if problem := self._package_problem() if self.settings.package else self._file_problem():
            raise StudioError(f"{self.output}: {problem}")
        for path, kind in self.files.items():
            self.guard.reading(self.video).check(path, kind, self.output if self.settings.package else self.main)

    def _file_problem(self) -> str:
        settings = self.settings
        is_video = self.suffix in VIDEO_OUTPUTS
        if self.suffix not in OUTPUTS:
            return f"speech is written as {', '.join(OUTPUTS)}"
        if self.clips and not is_video:
            return f"highlights are written as {', '.join(VIDEO_OUTPUTS)}"
        if is_video and self.video is None:
            return "a voiced video needs the video's file (--video)"
        if not is_video and (settings.burn_in or settings.vertical or settings.sound in ("second-track", "described")):
            return (
                "only a video can have burnt-in subtitles, a vertical picture or a second sound "
                f"track; use {', '.join(VIDEO_OUTPUTS)}"
            )
        if settings.sound == "described" and self.suffix not in (".mp4", ".mkv"):
            return "only .mp4 and .mkv can flag a track as audio description"
        if not settings.speaks and (self.suffix in AUDIO_OUTPUTS or settings.pause_video):
            return "with no speech, there is no narration to write and none to pause for"
        return ""

    def _package_problem(self) -> str:
        settings = self.settings
        if self.output.is_file() or (self.output.suffix.lower() in OUTPUTS and not self.output.is_dir()):
            return f"the preset {settings.package} writes several files; name a folder for them"
        if settings.package == "audio-description":
            if settings.sound in ("speech", "original"):
                return "a described video needs both the speech and the video's sound"
            return "" if self.video else "a described video needs the video's file (--video)"
        if settings.burn_in or settings.vertical or settings.pause_video:
            return "an editor gets the picture as it is, so it cannot be subtitled, made vertical or held"
        if settings.sound != "speech" or settings.loudness is not None:
            return "an editor gets the lines unmixed, so there is no sound or loudness to choose"
        return "" if self.clock else "a timeline needs a frame rate; give the video's file (--video), or --fps"


def _kind_of(path: Path) -> OutputKind:
    suffix = path.suffix.lower()
    if suffix in (".otio", ".xml"):
        return OutputKind("an editor's timeline", (suffix,))
    return VIDEO if suffix in VIDEO_OUTPUTS else SOUND if suffix in AUDIO_OUTPUTS else output_kind(writer_for(path))


class Exported(NamedTuple):
    path: Path
    length_ms: int
    loudness: float | None = None  # Of the mix as it was written, in LUFS.

    @property
    def summary(self) -> str:
        level = "" if self.loudness is None else f", {self.loudness:.1f} LUFS"
        return f"{self.path} ({short_clock(self.length_ms, 0)}{level})"
