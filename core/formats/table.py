"""Commentary as CSV or TSV, a line a row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.commentary import Notes, Track, Utterance, Video
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.doubts import confidence_of, rounded_down
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.tags import parse_tags, tags_text
from commentary_studio.core.formats.base import Format, Source, ending_in_turn, tidy
from commentary_studio.core.formats.sheet import (
    Sheet,
    find_header,
    guard_formula,
    named_video,
    read_sheet,
    split_rows,
    write_sheet,
)
from commentary_studio.core.formats.sheet import video_file as video_file
from commentary_studio.core.formats.timing import frames_of
from commentary_studio.core.media.videos import frame_clock

_OPTIONAL_COLUMNS = ("confidence", "tags", "note")  # Each is written only if some line has a value for it.
_TIME = r'"?\d[\d:;.,]*"?\t'
_HEADERLESS = {  # As Audacity and ELAN export them.
    ("start", "end", "text"): re.compile(rf"{_TIME}{_TIME}[^\t]*"),
    ("track", "speaker", "start", "end", "duration", "text"): re.compile(rf"[^\t]*\t[^\t]*\t(?:{_TIME}){{3}}[^\t]*"),
}


def _headerless_columns(text: str) -> tuple[str, ...] | None:
    first = text.lstrip("\n").partition("\n")[0]
    return next((names for names, shape in _HEADERLESS.items() if shape.fullmatch(first)), None)


def _recognises(text: str) -> bool:
    return bool(_headerless_columns(text) or find_header(text))


def _sheet(text: str, headings: Mapping[str, str]) -> Sheet:
    names = None if headings else _headerless_columns(text)
    if names is None:
        return read_sheet(text, dict.fromkeys(("start", "text", *filter(headings.get, headings))), headings)
    return Sheet.fitted(list(names), split_rows(text, "\t"), {name: index for index, name in enumerate(names)}, "\t")


class _TrackCells(NamedTuple):
    """The rows of a video that agree in these cells make one track."""

    track: str
    annotator: str
    round: str


def _read(source: Source) -> list[Video]:
    sheet = _sheet(source.text, source.headings)
    notes = sheet.find_clocks(source)
    sheet.warn_of_doubts(source)
    lines: dict[str, dict[_TrackCells, list[Utterance | None]]] = defaultdict(lambda: defaultdict(list))
    for row in sheet.rows:
        text = sheet.cell(row, "text")
        line = source.utterance(*sheet.span(row), text, line=row.line, speaker=sheet.cell(row, "speaker"))
        marks = Details(tags=parse_tags(sheet.cell(row, "tags")) or None, note=sheet.cell(row, "note") or None)
        line = line and with_details(line, marks)
        cells = _TrackCells(*(sheet.cell(row, column) for column in _TrackCells._fields))
        lines[sheet.video(row)][cells].append(line)
    videos = [
        replace(
            named_video(source.path, cell),
            tracks=tuple(_track(source, cells, found) for cells, found in tracks.items()),
            notes=notes.get(cell, Notes()),
        )
        for cell, tracks in lines.items()
    ]
    return videos or source.single_track(())


def _track(source: Source, cells: _TrackCells, lines: list[Utterance | None]) -> Track:
    track = source.track(lines, cells.track or cells.annotator)
    fitted = ending_in_turn(track.utterances, may_shorten=lambda line: bool(details_of(line).end_inferred))
    round_number = int(cells.round) if cells.round.isdecimal() else 0
    origin = Origin(annotator=cells.annotator or None, round=round_number or None)
    return with_origin(replace(track, utterances=fitted), origin)


def video_cell(video: Video, table: Path) -> str:
    return relative_to_file(Path(video.path), table) if video.path else video.key or video.name


def _write(delimiter: str, videos: Sequence[Video], path: Path, *, in_timecode: bool = False) -> str:
    """A table in timecode says what it counts by, so that it reads back the same anywhere."""
    times, counting = (("TC in", "TC out"), ("fps", "first frame")) if in_timecode else (("start", "end"), ())
    rows = [["video", "track", *times, "speaker", "text", *_OPTIONAL_COLUMNS, *counting]]
    for video in videos:
        file = video_cell(video, path)
        clock = frame_clock(video) if in_timecode else None
        for track, name in zip(video.tracks, distinct_names(track.name for track in video.tracks), strict=True):
            for line in track.utterances:
                cells = file, name, *_time_cells(line, clock), line.speaker, line.text
                optional = _confidence_cell(line), tags_text(line), details_of(line).note or ""
                rate = (clock.fps, clock.start) if clock else ()
                rows.append([guard_formula(tidy(cell)) for cell in (*cells, *optional, *rate)])
    empty = {name for name, *cells in zip(*rows, strict=True) if name in _OPTIONAL_COLUMNS and not any(cells)}
    rows = [[cell for name, cell in zip(rows[0], row, strict=True) if name not in empty] for row in rows]
    return write_sheet(rows, delimiter)


def _time_cells(line: Utterance, clock: FrameClock | None) -> Iterator[str]:
    return map(clock.timecode_of, frames_of(line, clock)) if clock else map(as_seconds, (line.start_ms, line.end_ms))


def _confidence_cell(line: Utterance) -> str:
    confidence = confidence_of(line)
    return "" if confidence is None else f"{rounded_down(confidence, 3):.3f}"


def _format(name: str, delimiter: str, encoding: str) -> Format:
    return Format(
        name=name,
        title=f"{name.upper()} table",
        suffixes=(f".{name}",),
        recognises=_recognises,
        read=_read,
        write=partial(_write, delimiter),
        write_timecode=partial(_write, delimiter, in_timecode=True),
        many_tracks=True,
        many_videos=True,
        encoding=encoding,
        holds_confidence=True,
    )


CSV = _format("csv", ",", "utf-8-sig")  # Excel reads UTF-8 only after a byte order mark.
TSV = _format("tsv", "\t", "utf-8")
