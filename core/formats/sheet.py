"""Rows and cells from CSV as spreadsheets and people save it, and back.

`table_columns` then settles which column is which, and `table_units` what the times count in.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import FRAME_TIMECODE, as_elapsed, parse_time
from commentary_studio.core.domain.commentary import Notes, Video
from commentary_studio.core.formats.limits import LARGEST_BYTES
from commentary_studio.core.formats.table_headings import columns_of, plain_name
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES

WORKBOOK_DELIMITER = "\x1f"  # Parts the cells of a workbook's sheet, once that is text.
JSON_DELIMITER = "\0"  # Stands for none, in a table that was rows of JSON.
_DELIMITERS = f",;\t|{WORKBOOK_DELIMITER}"
ROWS_ABOVE_HEADER = 30
_SNIFFED_CHARACTERS = 100_000  # The header comes well within this.
SAMPLED_ROWS = 2000  # They are evidence enough of a table's columns and units.
GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_UNITS_MS = {"h": 3_600_000, "min": 60_000, "s": 1000, "cs": 10, "ms": 1, "us": 0.001, "ticks": 0.0001}
_NO_VALUE = {"na", "n/a", "nan", "nat", "<na>", "null", "none", "-", "–", "—"}  # As R, pandas and people write it.
_DECIMAL = re.compile(r"\d{1,15}(?:\.\d{1,20})?(?:e-\d\d?)?", re.ASCII | re.IGNORECASE)
_DECIMAL_MARK = re.compile(r"(?![1-9]\d{0,2}(?:,\d{3})+$)(?:\d{1,3}[.,](?=\d{3}[.,]))?\d*([.,])\d+")
_RANGE = re.compile(r"[(\[]?(\d.{0,30}?) ?(?:(?<!e)-{1,2}>?|[–—→~]| to | bis | [aà] | tot ) ?(\d.{0,30}?)[)\]]?")
_RULE = re.compile(r"[ :]*---[ :-]*")  # Under the header of a table in Markdown.
_TIME_CELL = re.compile(r"\s*\d[\d:;.,]*\s*")
# Spreadsheets run cells that start with these as formulas. Apostrophes count too, so that unguarding is exact.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

csv.field_size_limit(LARGEST_BYTES)  # The file's size is limit enough, and a line of any length must read back.


class ChoiceNeeded(ParseError):
    """A table does not settle which column is which, or the unit of its times. The window asks."""

    def __init__(self, doubt: str, needs: str = "", advice: str = "") -> None:
        """`needs` is "unit" or the column in doubt, if it is only one. `advice` names the command's option."""
        super().__init__(f"{doubt}; {advice or 'name its columns with options such as --column text=HEADING'}")
        self.doubt = doubt
        self.needs = needs


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: list[str]
    is_lone: bool = False  # It had no separator, and was padded to the header's width.

    def holds_another(self, delimiter: str) -> bool:
        """Whether a quoted cell runs on over what looks like a row of its own, with times where this one has them."""
        times = [index for index, cell in enumerate(self.cells) if _TIME_CELL.fullmatch(cell)]
        inner = (line.split(delimiter) for cell in self.cells for line in cell.split("\n")[1:])
        return bool(times) and any(
            len(cells) >= len(self.cells) and all(_TIME_CELL.fullmatch(cells[index]) for index in times)
            for cells in inner
        )


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[SheetRow]
    columns: dict[str, int]  # Where each column that we understand is.
    delimiter: str
    named: Mapping[str, str] = field(default_factory=dict)  # The headings that the user chose.
    # For a time that shares a cell with another or takes up several: how a row's cells give it.
    derived: Mapping[str, Callable[[list[str]], str]] = field(default_factory=dict)
    # The rest is settled by `table_units`.
    units: Mapping[str, str] = field(default_factory=dict)  # What the bare numbers in each column of times count.
    clock_form: str = "hh:mm:ss"  # With "mm:ss", 1:05:00 is 65 seconds; with "hh:mm", 1:05 is 65 minutes.
    has_timecodes: bool = False
    clocks: Mapping[str, FrameClock] = field(default_factory=dict)  # For times in frames, by the video's cell.
    notes: Mapping[str, Notes] = field(default_factory=dict)  # As much of each clock as its video should keep.

    @classmethod
    def fitted(cls, header: list[str], rows: list[SheetRow], columns: dict[str, int], delimiter: str) -> "Sheet":
        """Every row is made as wide as the header, less any empty headings at its end."""
        width = max(index for index, cell in enumerate(header) if cell.strip()) + 1
        return cls(header[:width], [_fitted(row, width) for row in rows], columns, delimiter)

    def video(self, row: SheetRow) -> str:
        """The cell is empty only if the whole table names no video."""
        if self._names_videos and not self.cell(row, "video"):
            raise ParseError("the video is missing; name it on every row", row.line)
        return self.cell(row, "video")

    def cell(self, row: SheetRow, column: str) -> str:
        if column in self.derived:
            return self.derived[column](row.cells)
        text = unguarded(row.cells[self.columns[column]]) if column in self.columns else ""
        return "" if column in ("end", "duration") and text.lower() in _NO_VALUE else text

    def span(self, row: SheetRow) -> tuple[int, int | None]:
        start_ms = self.time(row, "start")
        if self.cell(row, "end"):
            return start_ms, self.time(row, "end")
        if (duration := self.cell(row, "duration")) and self.has_timecodes and re.search("[:;]", duration):
            clock = self.clocks[self.video(row)]
            whole = "0:" * (3 - len(re.findall("[:;.]", duration))) + duration  # 02:12 is seconds and frames.
            frames = clock.frame_at(FrameClock(clock.rate).parse(whole, row.line))
            return start_ms, clock.ms_of(clock.frame_at(start_ms) + frames)
        if duration:
            return start_ms, start_ms + self.time(row, "duration")
        return start_ms, None

    def length_ms(self, row: SheetRow, column: str) -> int | None:
        """A length of time, or None if the cell is empty or 0."""
        return (self.time(row, column) or None) if self.cell(row, column) else None

    def whole_span(self, row: SheetRow) -> tuple[int, int]:
        start_ms, end_ms = self.span(row)
        if end_ms is None or end_ms <= start_ms:
            raise ParseError("the row needs an end that is after its start", row.line)
        return start_ms, end_ms

    def filled(self, row: SheetRow, column: str) -> str:
        if not (text := self.cell(row, column)):
            raise ParseError(f"the {column} time is missing", row.line)
        return text

    def time(self, row: SheetRow, column: str) -> int:
        """A cell's time in milliseconds."""
        text = as_elapsed(self.filled(row, column))
        if self.has_timecodes and column in ("start", "end"):
            return self.clocks[self.video(row)].parse(text, row.line)
        unit = self.units.get(column, "s")
        if unit == "frames" and not re.search("[:;s]", text):
            if not (whole := re.fullmatch(r"(\d+)(?:\.0+)?", text)):
                raise ParseError(f"{text[:40]!r} is not a whole number of frames", row.line)
            return self.clocks[self.video(row)].ms_of(parse_time(whole[1], row.line, unit_ms=1))
        if unit == "mm.ss" and (dotted := re.fullmatch(r"(\d+(?:\.\d\d(?=\.))?)(?:[.,](\d+))?", text)):
            text = f"{dotted[1].replace('.', ':')}:{dotted[2] or '':0<2}"  # A spreadsheet shortens 1.30 to 1.3.
        elif self.clock_form == "mm:ss" and re.fullmatch(r"\d+:\d\d:00", text):
            text = text.removesuffix(":00")
        elif self.clock_form == "hh:mm" and re.fullmatch(r"\d+:\d\d", text):
            text += ":00"
        elif unit in ("ms", "us", "ticks") and GROUPED.fullmatch(text):
            text = text.replace(",", "")
        elif (found := re.fullmatch(r"([1-9]\d{0,2})([.,])(\d{3})", text)) and self.decimal_marks - {found[2]}:
            either = f"{found[1]}.{found[3]} or {found[1]}{found[3]}"
            raise ParseError(f"{text!r} could be {either} seconds; write the one you mean", row.line)
        return parse_time(text, row.line, unit_ms=_UNITS_MS.get(unit, 1000))

    @cached_property
    def _names_videos(self) -> bool:
        return any(self.cell(row, "video") for row in self.rows)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The point or the comma, or both, as its bare numbers use them. 1,000 shows neither."""
        cells = (self.cell(row, name) for row in self.rows for name in ("start", "end"))
        return {found[1] for cell in cells if (found := _DECIMAL_MARK.fullmatch(cell))}


def range_in(cell: str) -> tuple[str, str] | None:
    """The two times of a cell such as 0:05 - 0:09."""
    found = _RANGE.fullmatch(" ".join(cell.split())) if len(cell) < 80 else None
    if not found or re.fullmatch(r"0\d", found[2]):  # 1-05 is one time, or a date.
        return None
    return None if None in map(number_in, found.groups()) else (found[1], found[2])


@lru_cache(maxsize=4096)
def number_in(cell: str) -> float | None:
    """A bare number as it is written, or a clock's time in seconds, roughly if it counts frames. Else it is None."""
    if _DECIMAL.fullmatch(cell):
        return float(cell)
    if FRAME_TIMECODE.fullmatch(cell):
        hours, minutes, seconds, frames = map(int, re.split("[:;.]", cell))
        return (hours * 60 + minutes) * 60 + seconds + frames / 100
    with suppress(ParseError):
        return parse_time(as_elapsed(cell)) / 1000
    with suppress(ParseError):  # As seconds it is too long.
        return parse_time(cell.replace(",", "") if GROUPED.fullmatch(cell) else cell, unit_ms=1)
    return None


class HeaderPlace(NamedTuple):
    rows_above: int
    delimiter: str


def find_header(text: str, naming: str | None = None) -> HeaderPlace | None:
    return _find_row(text, partial(_is_header, naming=naming))


def find_untimed_header(text: str) -> HeaderPlace | None:
    """Where a table that has no times names a column of videos, and one of captions, predictions or splits."""

    def is_header(cells: list[str]) -> bool:
        columns = columns_of(cells, {})
        has_content = {"text", "split"} & columns.keys() or "prediction" in map(plain_name, cells)
        return "video" in columns and bool(has_content)

    return _find_row(text, is_header)


def find_unknown_header(text: str) -> HeaderPlace | None:
    """Where headings in any language stand right above a row with a time: a clock, or a number under Start."""
    for index, lines in enumerate(pairwise(_top_lines(text))):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                header, row = (next(csv.reader([line], delimiter=delimiter), []) for line in lines)
                if any(map(is_clock, header)):
                    return None
                if len(header) != len(row) or sum(map(bool, header)) < 2:
                    continue
                start = columns_of(header, {}).get("start")
                if any(map(is_clock, row)) or (start is not None and number_in(row[start].strip()) is not None):
                    return HeaderPlace(index, delimiter)
    return None


def is_clock(cell: str) -> bool:
    """Whether it is a time with a colon, or a range of two."""
    return ":" in cell and (number_in(cell.strip()) is not None or range_in(cell) is not None)


def _top_lines(text: str) -> list[str]:
    return text[:_SNIFFED_CHARACTERS].split("\n")[:ROWS_ABOVE_HEADER]


def _find_row(text: str, is_header: Callable[[list[str]], bool]) -> HeaderPlace | None:
    for index, line in enumerate(_top_lines(text)):
        for delimiter in _DELIMITERS:
            if is_header(line.replace('"', "").split(delimiter)):
                return HeaderPlace(index, delimiter)
    return None


def _is_header(cells: list[str], naming: str | None) -> bool:
    """A header has the heading `naming` and any other, or else a start column and another that is understood."""
    if naming:
        return len(cells) > 1 and plain_name(naming) in map(plain_name, cells)
    columns = columns_of(cells, {})
    return len(columns) > 1 and "start" in columns


def read_sheet(text: str, required: Iterable[str], named: Mapping[str, str] | None = None) -> Sheet:
    """`named` gives the headings of further columns; the header is then found by the first of them."""
    named = named or {}
    naming = next(filter(None, named.values()), None)
    place = find_header(text, naming) or (None if naming else find_untimed_header(text) or find_unknown_header(text))
    if place is None:
        wanted = ", ".join(named.get(column, column) for column in required)
        raise ParseError(f"has no header row naming the columns {wanted}")
    header, *rows = split_rows(text, place.delimiter, skip=place.rows_above)
    rows = [row for row in rows if row.cells != header.cells and not _RULE.fullmatch("".join(row.cells))]
    if place.delimiter == "\t" and rows and all(_is_named_by_r(row, len(header.cells)) for row in rows):
        header = replace(header, cells=["", *header.cells])
    return sheet_under(*_unmerged(header, rows), place.delimiter, required, named)


def _unmerged(header: SheetRow, rows: list[SheetRow]) -> tuple[SheetRow, list[SheetRow]]:
    """A heading such as Time may be merged over two columns, perhaps with In and Out on the row below."""
    below = [cell.strip() for cell in rows[0].cells] if rows else []
    if {"start", "end"} <= columns_of(below, {}).keys() and not any(map(number_in, below)):
        cells = [lower or upper for upper, lower in zip_longest(header.cells, below, fillvalue="")]
        return replace(header, cells=cells), rows[1:]
    cells, start = list(header.cells), columns_of(header.cells, {}).get("start")
    if start is not None and any(cells[start + 2 :]) and not cells[start + 1].strip():
        cells[start + 1] = f"column {start + 2}"
    return replace(header, cells=cells), rows


def _is_named_by_r(row: SheetRow, width: int) -> bool:
    """R's write.table puts each row's number first, under no heading."""
    return len(row.cells) == width + 1 and row.cells[0].isdecimal() and bool(row.cells[-1])


def sheet_under(
    header: SheetRow, rows: list[SheetRow], delimiter: str, required: Iterable[str], named: Mapping[str, str]
) -> Sheet:
    """The rows as a sheet, once the header is seen to have the required columns."""
    columns = columns_of(header.cells, named)
    _check_header(header, columns, {column: named.get(column, column) for column in required})
    return replace(Sheet.fitted(header.cells, rows, columns, delimiter), named=named)


def header_of(text: str) -> tuple[list[str], dict[str, str]]:
    """A table's headings, and the one that each understood column has. An unknown header is the first full row."""
    known = find_header(text) or find_untimed_header(text) or find_unknown_header(text)
    place = known or _find_row(text, lambda cells: sum(bool(cell.strip()) for cell in cells) > 1) or HeaderPlace(0, ",")
    if not known:
        line = text.split("\n", place.rows_above + 1)[place.rows_above]
        place = place._replace(delimiter=max(_DELIMITERS, key=line.count))
    rows = split_rows(text, place.delimiter, skip=place.rows_above)
    header = rows[0].cells if rows else []
    return header, {column: header[index] for column, index in columns_of(header, {}).items()}


def _check_header(header: SheetRow, columns: Mapping[str, int], required_headings: Mapping[str, str]) -> None:
    for column, heading in required_headings.items():
        if column not in columns:
            present = ", ".join(header.cells)[:200]
            raise ParseError(f"the header has no {heading!r} column; it has {present}", header.line)
    for index in columns.values():
        heading = header.cells[index]
        if header.cells.count(heading) > 1:
            raise ParseError(f"the header has two {plain_name(heading)!r} columns; remove or rename one", header.line)


def split_rows(text: str, delimiter: str, skip: int = 0, *, is_quoted: bool = True) -> list[SheetRow]:
    """The rows that are not empty, each with the line that it starts on."""
    body = text.split("\n", skip)[-1]
    if not is_quoted:
        return _rows(body, delimiter, skip, csv.QUOTE_NONE)
    if delimiter != "\t":
        return _rows(body, delimiter, skip, csv.QUOTE_MINIMAL)
    with suppress(ParseError):
        rows = _rows(body, delimiter, skip, csv.QUOTE_MINIMAL)
        if not any(row.holds_another(delimiter) for row in rows):
            return rows
    return _rows(body, delimiter, skip, csv.QUOTE_NONE)  # Much TSV is written without quoting.


def _rows(body: str, delimiter: str, skip: int, quoting: int) -> list[SheetRow]:
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quoting)  # type: ignore[arg-type]
    rows = []
    line = skip + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(SheetRow(line, cells))
            line = line + 1 if delimiter == WORKBOOK_DELIMITER else skip + reader.line_num + 1
    except csv.Error as error:
        raise ParseError(f"a quoted cell is not closed properly ({error})", line) from error
    return rows


def _fitted(row: SheetRow, width: int) -> SheetRow:
    if any(cell.strip() for cell in row.cells[width:]):
        advice = "put quotes around text that holds the separator"
        raise ParseError(f"the row has more cells than the header's {width}; {advice}", row.line)
    padding = ["" for _ in range(len(row.cells), width)]
    return SheetRow(row.line, row.cells[:width] + padding, is_lone=len(row.cells) == 1 < width)


def video_file(table: Path, cell: str) -> Path:
    return table.parent / cell.replace("\\", "/")


def named_video(table: Path, cell: str) -> Video:
    """The video that a cell names, by its file or by its id in a data set. Without one, it has the table's name."""
    if not cell:
        return Video(table.stem)
    path = video_file(table, cell)
    return (
        Video(path.stem, path=str(path.resolve())) if path.suffix.lower() in VIDEO_SUFFIXES else Video(cell, key=cell)
    )


def guard_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """A cell's text, without the apostrophe that `guard_formula` put before it."""
    text = cell.strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_sheet(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return output.getvalue()
