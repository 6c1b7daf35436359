"""What a script for a client holds, whether it is a document or a workbook."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.languages import language_name
from commentary_studio.core.formats.base import Format, stated_language, tidy
from commentary_studio.core.formats.timing import frames_of
from commentary_studio.core.formats.xml_text import xml_safe
from commentary_studio.core.media.videos import frame_clock

_OPTIONAL_COLUMNS = ("Speaker", "Notes")


class CueSheet(NamedTuple):
    title: str
    language: str  # Its code, if it is known.
    facts: dict[str, str]
    columns: dict[str, list[str]]  # The cells under each heading.


def cue_sheet(video: Video, clock: FrameClock | None) -> CueSheet:
    """Of the video's first track. With a clock, its times are timecodes."""
    track = video.tracks[0]
    language = stated_language(track)
    facts = {
        "Video": video.path.replace("\\", "/").rpartition("/")[2] if video.path else video.name,
        "Track": track.name,
        "Language": language and language_name(language),
        "Frame rate": clock.title if clock else "",
        "Start timecode": clock.start if clock else "",
        "Length": _length(video.duration_ms, clock) if video.duration_ms else "",
        "Cues": str(len(track.utterances)),
    }
    rows = [
        (str(number), *_times(line, clock), line.speaker, line.text, details_of(line).note or "")
        for number, line in enumerate(track.utterances, 1)
    ]
    columns = {}
    for index, heading in enumerate(("Cue", "In", "Out", "Duration", "Speaker", "Text", "Notes")):
        cells = [_printable(row[index]) for row in rows]
        if any(cells) or heading not in _OPTIONAL_COLUMNS:
            columns[heading] = cells
    shown = {name: _printable(value) for name, value in facts.items() if value}
    return CueSheet(_printable(video.name), xml_safe(language), shown, columns)


def script_format(name: str, title: str, render: Callable[[CueSheet, Path], bytes]) -> Format:
    def write(videos: Sequence[Video], path: Path, *, in_timecode: bool = False) -> bytes:
        return render(cue_sheet(videos[0], frame_clock(videos[0]) if in_timecode else None), path)

    write_timecode = partial(write, in_timecode=True)
    return Format(
        name=name, title=title, suffixes=(f".{name}",), write=write, write_timecode=write_timecode, is_document=True
    )


def _printable(text: str) -> str:
    return xml_safe(tidy("\n".join(text.splitlines())))


def _times(line: Utterance, clock: FrameClock | None) -> tuple[str, str, str]:
    if clock is None:
        return full_clock(line.start_ms), full_clock(line.end_ms), full_clock(line.end_ms - line.start_ms)
    first, end = frames_of(line, clock)
    return clock.timecode_of(first), clock.timecode_of(end), clock.format_length(end - first)


def _length(duration_ms: int, clock: FrameClock | None) -> str:
    if clock is None:
        return full_clock(duration_ms)
    return FrameClock(clock.rate, clock.drop_frame).timecode_of(clock.nearest_frame(duration_ms))
