"""A video's export, as the window, the command and Python all ask for it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.guard import Guard
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Notes, Span, Track, Video
from commentary_studio.core.domain.languages import language_code
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.settings import ExportSettings
from commentary_studio.core.formats import files_of
from commentary_studio.core.formats.timing import states_start
from commentary_studio.core.media.videos import frame_clock
from commentary_studio.core.project.quiet import NO_QUIET, GivenQuiet
from commentary_studio.core.tts.recordings import NO_RECORDINGS, Recordings


def plan_export(
    track: Track,
    output: Path,
    video: Video,
    settings: ExportSettings,
    *,
    uses_file: bool = True,
    span: Span | None = None,
    notes: Notes | None = None,
    quiet: GivenQuiet = NO_QUIET,
    dialogue: str | None = None,
    pronunciations: Mapping[str, str] | None = None,
    guard: Guard = Guard(),
    recordings: Recordings = NO_RECORDINGS,
    main: Path | None = None,
    shows_timecode: bool | None = None,
) -> Export:
    """The video brings its notes, its length and, with `uses_file`, its picture and sound."""
    timed = replace(video, notes=notes) if notes and (notes.frame_rate or notes.start_timecode) else video
    return Export(
        track,
        output,
        Path(video.path) if uses_file and video.path else None,
        settings=settings,
        notes=quiet.notes_for(video, notes),
        pronunciations=pronunciations or {},
        span=span,
        dialogue=dialogue,
        guard=guard.reading(quiet.source, *files_of([video])),
        video_ms=video.duration_ms,
        recordings=recordings,
        name=video.name,
        clock=frame_clock(timed) if settings.package else None,
        time_text=time_text_for(timed, shows_timecode),
        main=main,
    )


def time_text_for(video: Video, shows_timecode: bool | None) -> Callable[[int], str]:
    """How messages give the video's times. Unless the user has chosen, that is in timecode if it states a start."""
    is_wanted = states_start(video) if shows_timecode is None else shows_timecode
    clock = frame_clock(video) if is_wanted else None
    return clock.format if clock else short_clock


def track_to_speak(track: Track, offset_ms: int, language: str | None, warn: Callable[[str], None]) -> Track:
    """The track in this language, with its times counted from `offset_ms`."""
    if track.kind == "actions":
        warn(f"“{track.name}” holds actions and not commentary, so their labels are what is spoken.")
    if early := [line for line in track.utterances if line.start_ms < offset_ms]:
        warn(f"Left out: {counted(len(early), 'line')} from before the offset.")
    if offset_ms:
        track = replace(track, utterances=tuple(shifted(line, -offset_ms) for line in track.utterances[len(early) :]))
    return with_origin(track, Origin(language=language_code(language))) if language else track
