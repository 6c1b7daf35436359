"""Commentary as CSV or TSV, a line a row. A row with no times is a caption of its whole video."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.commentary import Notes, Split, Track, Utterance, Video
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.doubts import confidence_of, rounded_down
from commentary_studio.core.domain.origin import Origin, origin_of, with_origin
from commentary_studio.core.domain.tags import parse_tags, tags_text
from commentary_studio.core.domain.takes import was_watched_before
from commentary_studio.core.domain.whole_video import STAND_IN_MS, as_untimed, fit_to_length, is_whole_video
from commentary_studio.core.formats.base import Format, Source, as_machines, ending_in_turn, seen_before, tidy
from commentary_studio.core.formats.sheet import (
    WORKBOOK_DELIMITER,
    ChoiceNeeded,
    Sheet,
    SheetRow,
    find_header,
    find_unknown_header,
    find_untimed_header,
    guard_formula,
    is_clock,
    named_video,
    number_in,
    read_sheet,
    split_rows,
    unguarded,
    write_sheet,
)
from commentary_studio.core.formats.sheet import video_file as video_file
from commentary_studio.core.formats.table_columns import settled
from commentary_studio.core.formats.table_headings import CAPTION_NUMBER, numbered_texts, plain_name
from commentary_studio.core.formats.table_units import layout_of
from commentary_studio.core.formats.timing import frames_of
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES
from commentary_studio.core.media.videos import frame_clock

_OPTIONAL_COLUMNS = (  # Each is written only if some line has a value for it.
    *("confidence", "tags", "note"),
    *("annotator", "round", "corrector", "second_corrector", "watched_before", "split"),
)
_SPLITS: dict[Split, str] = {  # What data sets call each. The most guarded comes first.
    "test": r"test(?:ing)?\d*|(?:public|private)test",
    "valid": r"(?:val|valid|validate|validation|dev)\d*",
    "train": r"train(?:ing)?|restval",
}
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_CLOCK = re.compile(r"\d+:\d\d[\d:;.,]*")
_TIME = r'"?\d[\d:;.,]*"?\t'
_AUDACITY_LABEL = re.compile(r"\d+[.,]\d{6}\t\d+[.,]\d{6}(?!\d)")
_FREQUENCIES = re.compile(r"^\\\t-?[\d.,]+\t-?[\d.,]+[ \t]*$", re.MULTILINE)  # Under a label of a spectral selection.
_ELAN_ROW = re.compile(rf"[^\t]*\t[^\t]*\t(?:{_TIME}){{3}}[^\t]*")


def headerless_columns(text: str) -> tuple[tuple[str, ...], str] | None:
    """The columns and the delimiter of a table that begins with a line, as Audacity's, ELAN's and people's may."""
    first = text.lstrip("\n").partition("\n")[0]
    if _ELAN_ROW.fullmatch(first):
        return ("track", "speaker", "start", "end", "duration", "text"), "\t"
    if re.fullmatch(rf"{_TIME}{_TIME}[^\t]*|{_AUDACITY_LABEL.pattern}", first):
        return ("start", "end", "text"), "\t"
    for delimiter in f"\t{WORKBOOK_DELIMITER};," if "-->" not in first else "":
        with suppress(ParseError):
            *times, said = [cell.strip() for row in split_rows(first, delimiter) for cell in row.cells] or [""]
            are_numbers = len(times) == 2 and all(number_in(cell) is not None and ":" not in cell for cell in times)
            are_times = are_numbers or (len(times) in (1, 2) and all(map(is_clock, times)))
            if are_times and re.match(r"\W*[^\W\d]", said):
                return (*("start", "end")[: len(times)], "text"), delimiter
    return None


def _recognises(text: str) -> bool:
    return any(find(text) for find in (headerless_columns, find_header, find_untimed_header, find_unknown_header))


def chosen_columns(source: Source) -> list[str]:
    """The columns whose headings the user gave, which the file must have."""
    return [column for column, heading in source.headings.items() if heading]


def split_named(text: str) -> Split | None:
    """The split that a data set means by a word such as "validate", or None if it is no such word."""
    word = re.sub(r"[\W_]", "", text.lower())
    return next((split for split, words in _SPLITS.items() if re.fullmatch(words, word)), None)


class _TrackCells(NamedTuple):
    """The rows of a video that agree in these cells make one track."""

    track: str
    annotator: str
    round: str
    number: str

    @classmethod
    def of(cls, sheet: Sheet, row: SheetRow) -> "_TrackCells":
        return cls(*(sheet.cell(row, column) for column in ("track", "annotator", "round", CAPTION_NUMBER)))


def _read(source: Source) -> list[Video]:
    if len(source.sheets) > 1:
        return _read_sheets(source)
    headerless = None if source.headings else headerless_columns(source.text)
    if headerless is None:
        return read_rows(source, read_sheet(source.text, chosen_columns(source), source.headings))
    names, delimiter = headerless
    text = _FREQUENCIES.sub("", source.text)
    is_audacitys = _AUDACITY_LABEL.match(text.lstrip("\n")) is not None
    rows = split_rows(text, delimiter, is_quoted=not is_audacitys)
    if is_audacitys:  # Its times are seconds, and a label at a point has no end.
        source.unit = source.unit or "s"
        rows = [replace(row, cells=[row.cells[0], "", *row.cells[2:]]) if _is_point(row) else row for row in rows]
    elif "track" in names and all(cell.isdecimal() for row in rows for cell in row.cells[2:5]):
        source.unit = source.unit or "ms"  # ELAN writes seconds with a point.
    columns = {name: index for index, name in enumerate(names)}
    return read_rows(source, Sheet.fitted([name.title() for name in names], rows, columns, delimiter))


def _is_point(row: SheetRow) -> bool:
    return row.cells[:1] == row.cells[1:2]


def _read_sheets(source: Source) -> list[Video]:
    """Each of a workbook's tables gives its own tracks, which are named after its sheet if they have no name."""
    videos: dict[tuple[str, str | None], Video] = {}
    for name, text in source.sheets.items():
        own = replace(source, text=text, sheets={}, warnings=[], layouts=[])
        try:
            found = _read(own)
        except ParseError as error:
            error.args = (f"sheet {name!r}: {error}",)
            raise
        for said, lines in ((source.warnings, own.warnings), (source.layouts, own.layouts)):
            said += [
                line.replace(f"{source.path.name}: ", f"{source.path.name}: sheet {name!r}: ", 1) for line in lines
            ]
        for video in found:
            tracks = [replace(one, name=name) if one.name == source.path.stem else one for one in video.tracks]
            known = videos.get((video.name, video.path), replace(video, tracks=()))
            tracks = [*known.tracks, *(one for one in tracks if one.utterances)]
            videos[video.name, video.path] = replace(known, tracks=tuple(tracks), split=known.split or video.split)
    return list(videos.values())


def read_rows(source: Source, sheet: Sheet) -> list[Video]:
    """The videos of a table. Those of one that gives only splits have no tracks."""
    names = list(map(plain_name, sheet.header))
    if "prediction" in names and "text" not in sheet.columns:
        columns = sheet.columns | {"text": names.index("prediction")}
        predicted = replace(sheet, columns=columns, named={**sheet.named, "text": "prediction"})
        return as_machines(read_rows(source, predicted))
    sheet = settled(_without_strays(source, sheet), source, needs_text=True)
    if "text" not in sheet.columns and ("start" in sheet.columns or not {"video", "split"} <= sheet.columns.keys()):
        raise ChoiceNeeded(f"the header has no 'text' column; it has {', '.join(sheet.header)[:200]}", "text")
    if "prediction" in names and not source.headings.get("text"):
        taken = sheet.header[sheet.columns["text"]]
        source.warn(f"its column {taken!r} was read; for its predictions, `add` it with --column text=prediction")
    if "start" not in sheet.columns:
        _check_untimed(source, sheet)
    source.layouts.append(f"{source.path.name}: {layout_of(sheet)}")
    by_video: dict[str, list[SheetRow]] = defaultdict(list)
    for row in sheet.rows:
        by_video[sheet.video(row)].append(row)
    splits = _splits(source, sheet, by_video)
    # An empty time is a slip, unless no row has one, or the studio wrote a whole track without any.
    has_no_times = not any(sheet.cell(row, "start") for row in sheet.rows)
    may_be_untimed = "video" in sheet.columns and (has_no_times or "track" in sheet.columns)
    videos = []
    for cell, rows in by_video.items():
        video = replace(
            named_video(source.path, cell),
            tracks=_tracks(source, sheet, rows, may_be_untimed=may_be_untimed) if "text" in sheet.columns else (),
            notes=sheet.notes.get(cell, Notes()),
            split=splits.get(cell),
            duration_ms=sheet.length_ms(rows[0], "video duration")
            or (sheet.length_ms(rows[0], "duration") if has_no_times else None),
        )
        videos.append(fit_to_length(video))
    return videos or source.single_track(())


def _without_strays(source: Source, sheet: Sheet) -> Sheet:
    """Where no row needs a time, a remark or a Markdown fence under the table would pass for a video's name."""
    has_times = any(sheet.cell(row, "start") for row in sheet.rows)
    rows = []
    for row in sheet.rows:
        text = row.cells[0].strip() if row.is_lone else ""
        is_remark = text and not (has_times or text.lower().endswith(VIDEO_SUFFIXES))
        if is_remark or text.startswith(("```", "~~~")):
            source.warn(f"{text[:60]!r} is not a row of the table, and was left out", row.line)
        else:
            rows.append(row)
    return replace(sheet, rows=rows) if len(rows) < len(sheet.rows) else sheet


def _check_untimed(source: Source, sheet: Sheet) -> None:
    """A table whose times were merely not understood must not pass for one that has none."""
    advice = "name its columns with --column, or on importing"
    if "video" not in sheet.columns:
        raise ChoiceNeeded("has neither a start column nor one that names the videos", "start", advice)
    heading = sheet.header[sheet.columns["video"]]
    cells = [sheet.cell(row, "video") for row in sheet.rows]
    is_vague = plain_name(heading) in ("id", "key", "name") and not source.headings.get("video")
    if is_vague and cells and all(map(str.isdecimal, cells)):
        raise ChoiceNeeded(f"has no start column, and {heading!r} may number its lines or its videos", "video", advice)
    if source.headings.get("start") == "" or "text" not in sheet.columns:
        return
    others = [index for index in range(len(sheet.header)) if index not in sheet.columns.values()]
    values = {index: [row.cells[index].strip() for row in sheet.rows] for index in others}
    # Only a column that differs within a video can hold its lines' times.
    varying = [index for index in others if len(set(zip(cells, values[index], strict=True))) > len(set(cells))]
    numeric = [index for index in varying if all(map(_NUMBER.fullmatch, values[index]))]
    numbers = {index: [float(cell.replace(",", ".")) for cell in values[index]] for index in numeric}
    times = [index for index in varying if all(map(_CLOCK.fullmatch, values[index]))]
    times += [one for one, other in pairwise(numeric) if all(map(float.__lt__, numbers[one], numbers[other]))]
    times += [sheet.columns["end"]] if "end" in sheet.columns else []
    if times:
        raise ChoiceNeeded(f"has no start column, but {sheet.header[times[0]]!r} looks like times", "start", advice)
    if doubtful := [sheet.header[index] for index in numeric if not plain_name(sheet.header[index]).endswith("id")]:
        source.warn(f"each caption was taken to be of its whole video; if {doubtful[0]!r} holds times, {advice}")


def _splits(source: Source, sheet: Sheet, by_video: Mapping[str, Sequence[SheetRow]]) -> dict[str, Split]:
    meanings = {word: split_named(word) for word in {sheet.cell(row, "split") for row in sheet.rows} if word}
    if unknown := sorted(word for word, split in meanings.items() if split is None):
        source.warn(f"the split {unknown[0]!r} is not train, valid or test, so its videos were given none")
    splits = {}
    mixed = []
    for cell, rows in by_video.items():
        stated = {meanings.get(sheet.cell(row, "split")) for row in rows}
        if found := [split for split in _SPLITS if split in stated]:
            splits[cell] = found[0]
            mixed += [cell] if found[1:] else []
    if mixed:
        videos = f"{counted(len(mixed), 'video')}, such as {mixed[0]},"
        source.warn(f"gives {videos} more than one split; test counts before valid, and valid before train")
    return splits


def _tracks(source: Source, sheet: Sheet, rows: Sequence[SheetRow], *, may_be_untimed: bool) -> tuple[Track, ...]:
    """One video's. Each untimed caption is a track, so that several are several references."""
    groups: dict[_TrackCells, list[SheetRow]] = defaultdict(list)
    for row in rows:
        groups[_TrackCells.of(sheet, row)].append(row)
    tracks = []
    seen = Counter[tuple[str, ...]]()
    for cells, group in groups.items():
        origin = Origin(
            annotator=cells.annotator or None,
            round=(int(cells.round) if cells.round.isdecimal() else 0) or None,
            seen_before=seen_before(sheet.cell(group[0], "watched_before")),
            language="zh" if plain_name(sheet.header[sheet.columns["text"]]) == "chcap" else None,
        )
        is_listed = bool(cells.number) and "video" in sheet.columns
        if (may_be_untimed or is_listed) and not any(
            sheet.cell(row, "start") or sheet.cell(row, "end") for row in group
        ):
            found = [as_untimed(source.track([line])) for line in _captions(source, sheet, group)]
        else:
            found = [_timed_track(source, sheet, group)]
        for track in found:
            seen[cells[:3]] += 1
            name = cells.track or cells.annotator or track.name
            number = f" ({seen[cells[:3]]})" if seen[cells[:3]] > 1 else ""
            tracks.append(with_origin(replace(track, name=name + number), origin))
    return tuple(tracks) or (as_untimed(source.track(())),)  # A system that says nothing is scored for that.


def _timed_track(source: Source, sheet: Sheet, rows: Sequence[SheetRow]) -> Track:
    track = source.track(_line(source, sheet, row, *sheet.span(row), sheet.cell(row, "text")) for row in rows)
    fitted = ending_in_turn(track.utterances, may_shorten=lambda line: bool(details_of(line).end_inferred))
    return replace(track, utterances=fitted)


def _captions(source: Source, sheet: Sheet, rows: Sequence[SheetRow]) -> Iterator[Utterance | None]:
    first = sheet.columns["text"]
    for row in rows:
        places = dict.fromkeys([first, *([] if source.headings.get("text") else numbered_texts(sheet.header))])
        texts = [text for index in places for text in _texts_in(unguarded(row.cells[index]), sheet.header[index])]
        if not any(texts):
            source.warn(f"{sheet.video(row)} has an empty caption, which was left out", row.line)
        yield from (_line(source, sheet, row, 0, STAND_IN_MS, text) for text in texts if text)


def _texts_in(cell: str, heading: str) -> list[str]:
    """Under a heading such as "captions", pandas writes a list as Python prints it."""
    if cell.startswith(("['", '["')) and plain_name(heading).endswith(("s", "cap")):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            texts = ast.literal_eval(re.sub(r"""(?<=['"])\n (?=['"])""", ", ", cell))  # NumPy puts no commas.
            if isinstance(texts, list) and all(isinstance(text, str) for text in texts):
                return [text.strip() for text in texts]
    return [cell]


def _line(
    source: Source, sheet: Sheet, row: SheetRow, start_ms: int, end_ms: int | None, text: str
) -> Utterance | None:
    line = source.utterance(start_ms, end_ms, text, line=row.line, speaker=sheet.cell(row, "speaker"))
    marks = Details(
        tags=parse_tags(sheet.cell(row, "tags")) or None,
        note=sheet.cell(row, "note") or None,
        corrector=sheet.cell(row, "corrector") or None,
        second_corrector=sheet.cell(row, "second_corrector") or None,
    )
    return with_details(line, marks) if line and marks != Details() else line


def video_cell(video: Video, table: Path) -> str:
    return relative_to_file(Path(video.path), table) if video.path else video.key or video.name


def rows_of(videos: Sequence[Video], path: Path, *, in_timecode: bool = False) -> Iterator[dict[str, str]]:
    """The cells of each line by their headings, for a table at `path`. An untimed caption's times are empty."""
    for video in videos:
        file = video_cell(video, path)
        clock = frame_clock(video) if in_timecode else None
        for track, name in zip(video.tracks, distinct_names(track.name for track in video.tracks), strict=True):
            origin, is_watched = origin_of(track), was_watched_before(track)
            for line in track.utterances:
                start, end = ("", "") if is_whole_video(track, line) else _time_cells(line, clock)
                details = details_of(line)
                cells = {
                    "video": file,
                    "track": name,
                    "start": start,
                    "end": end,
                    "speaker": line.speaker,
                    "text": line.text,
                    "confidence": _confidence_cell(line),
                    "tags": tags_text(line),
                    "note": details.note or "",
                    "annotator": origin.annotator or "",
                    "round": str(origin.round or ""),
                    "corrector": details.corrector or "",
                    "second_corrector": details.second_corrector or "",
                    "watched_before": "yes" if is_watched else "",
                    "split": video.split or "",
                }
                # A table in timecode says what it counts by, so that it reads back the same anywhere.
                cells |= {"fps": clock.fps, "first frame": clock.start} if clock else {}
                yield {column: tidy(cell) for column, cell in cells.items()}


def _write(delimiter: str, videos: Sequence[Video], path: Path, *, in_timecode: bool = False) -> str:
    rows = list(rows_of(videos, path, in_timecode=in_timecode))
    times = ("start", "end") if not rows or any(row["start"] for row in rows) else ()
    columns = ["video", "track", *times, "speaker", "text"]
    columns += [column for column in _OPTIONAL_COLUMNS if any(row[column] for row in rows)]
    columns += ["fps", "first frame"] if in_timecode else []
    headings = {"start": "TC in", "end": "TC out"} if in_timecode else {}
    body = ([guard_formula(row[column]) for column in columns] for row in rows)
    return write_sheet([[headings.get(column, column) for column in columns], *body], delimiter)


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
        times="either",
    )


CSV = _format("csv", ",", "utf-8-sig")  # Excel reads UTF-8 only after a byte order mark.
TSV = _format("tsv", "\t", "utf-8")
