"""The sheets of a workbook (.xlsx, .xls or .ods) as text, which then reads as the same table in CSV would."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Mapping, Sequence, Sized
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Literal

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.limits import LARGEST_BYTES
from commentary_studio.core.formats.other_kinds import OLD_OFFICE
from commentary_studio.core.formats.sheet import (
    ROWS_ABOVE_HEADER,
    WORKBOOK_DELIMITER,
    find_header,
    find_unknown_header,
    find_untimed_header,
    guard_formula,
    header_of,
    write_sheet,
)

Rows = list[list[str]]
Shown = dict[tuple[int, int], str]  # What a sheet's formatted cells show, by their row and column.

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_CELLS = 5_000_000  # From A1 to each sheet's last row and column, since the library fills in the empty ones.
_MOST_SHEETS = 1000
_KINDS = {"xlsx": "an Excel workbook", "xls": "an old Excel workbook (.xls)", "ods": "an OpenDocument spreadsheet"}
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError
_CELL = re.compile(rb"<(?:\w{1,20}:)?c([\s/][^<>]*)?>(?:\s*<(?:\w{1,20}:)?v>(\d{1,9})<)?")
_ROW = re.compile(rb"<(?:\w{1,20}:)?row\b(?:[^<>]*?\sr\s*=\s*[\"'](\d{1,12}))?")
_PLACE = re.compile(rb"\sr\s*=\s*[\"']([A-Za-z]{1,9})(\d{1,12})")
_CELL_STYLES = re.compile(rb"cellXfs\b.*cellXfs>", re.DOTALL)
_NUMBER_FORMAT = re.compile(rb"""numFmtId\s*=\s*["'](?!(?:0|21|46|49)["'])""")  # Not General, a full clock or Text.
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_DAY_ZERO = datetime(1899, 12, 31)


def is_workbook(content: bytes) -> bool:
    """Whether these bytes are a workbook of Excel's or LibreOffice's."""
    return _kind(content) is not None


def _kind(content: bytes) -> Literal["xlsx", "xls", "ods"] | None:
    if content.startswith(b"PK\x03\x04"):
        with suppress(KeyError, *_ZIP_ERRORS), zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return "xlsx"
            with archive.open("mimetype") as file:
                return "ods" if file.read(len(_ODS_TYPE)) == _ODS_TYPE else None
    if not content.startswith(OLD_OFFICE):
        return None
    parts = [name for name in ("Workbook", "WordDocument", "PowerPoint Doc") if name.encode("utf-16-le") in content]
    return "xls" if parts == ["Workbook"] else None  # A document may hold a workbook.


def workbook_source(path: Path, content: bytes) -> Source:
    """Its text is the first sheet that has a known header, or else the fullest. `sheets` has all that have one."""
    sheets = _sheets(content)
    if not sheets:
        raise ParseError("the workbook is empty")
    if {"Script", "About"} <= sheets.keys():
        sheets["Script"] = _with_facts(sheets["Script"], sheets.pop("About"))
    texts = {name: _text(rows) for name, rows in sheets.items()}
    tables = {name: text for name, text in texts.items() if find_header(text)}
    tables = {name: text for name, text in tables.items() if "text" in header_of(text)[1]} or tables
    for find in (find_untimed_header, find_unknown_header):
        tables = tables or {name: text for name, text in texts.items() if find(text)}
    fullest = max(sheets, key=lambda name: len(sheets[name]))
    tables = tables or {fullest: texts[fullest]}
    source = Source(path, next(iter(tables.values())), sheets=tables if len(texts) > 1 else {})
    for name, rows in sheets.items():
        if name not in tables and sum(any(cell[:1].isdigit() for cell in row) for row in rows if len(row) > 1) > 2:
            source.warn(f"its sheet {name!r} has no header such as start and text, and was left out")
    return source


def _sheets(content: bytes) -> dict[str, Rows]:
    """The cells of each sheet that is shown and is not empty."""
    import python_calamine as calamine  # The window can start without it.

    kind = _kind(content)
    try:
        parts = {} if kind == "xls" else _parts(content)
        shown = _shown_in_ods(parts["content.xml"]) if kind == "ods" else None
        _check_xlsx(parts)
        values = {}
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            if len(book.sheet_names) > _MOST_SHEETS:
                raise ParseError(f"the workbook has over {_MOST_SHEETS:,} sheets")
            cells = 0
            for own in book.sheets_metadata:
                if own.typ == calamine.SheetTypeEnum.WorkSheet and own.visible == calamine.SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(own.name, load_merged_cells=False)
                    _check_size(cells := cells + (sheet.total_height + 1) * (sheet.total_width + 1))
                    values[own.name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.PasswordError as error:
        raise ParseError("the workbook has a password; save a copy without one") from error
    except BaseException as error:
        damage = calamine.CalamineError, OverflowError, KeyError, SyntaxError, *_ZIP_ERRORS
        if isinstance(error, damage) or type(error).__name__ == "PanicException":  # Rust's, which has no public name.
            raise ParseError(f"is {_KINDS[kind or 'xlsx']} that is damaged ({error})") from error
        raise
    if kind == "xlsx":
        shown = _shown_in_xlsx(content, parts.get("xl/styles.xml", b""), values)
    sheets = {}
    for name, rows in values.items():
        texts = [[own.value if isinstance(own, calamine.CellError) else _cell(own) for own in row] for row in rows]
        for (row, column), text in (shown or {}).get(name, {}).items():
            if row < len(texts) and column < len(texts[row]):
                texts[row][column] = text
        if shown is None:
            _check_numbers_as_text(rows, texts)
        if any(map(any, texts)):
            sheets[name] = texts
    return sheets


def _check_numbers_as_text(values: Sequence[Sequence[object]], texts: Rows) -> None:
    """Where the cells' formats are unknown, a line that is the number 0.75 may have been typed as 75%."""
    header, headings = header_of(_text(texts[:ROWS_ABOVE_HEADER]))
    if "text" in headings:
        column = header.index(headings["text"])
        cells = [(line, row[column]) for line, row in enumerate(values, 1) if row[column] != ""]
        numbers = [line for line, value in cells if not isinstance(value, str)]
        if numbers and (2 * len(numbers) <= len(cells) or headings["text"].lower() == "text"):
            problem = f"its text is stored as {texts[numbers[0] - 1][column]}, and may be shown otherwise, as 75% is"
            raise ParseError(f"{problem}; save the workbook as .xlsx", numbers[0])


def _shown_in_xlsx(content: bytes, styles: bytes, values: Mapping[str, Sequence[Sized]]) -> dict[str, Shown] | None:
    """calamine gives no formats, so openpyxl reads the sheets again if they have any. It is None if that fails."""
    if not any(map(_NUMBER_FORMAT.search, _CELL_STYLES.findall(styles))):
        return {}
    import openpyxl

    shown: dict[str, Shown] = {name: {} for name, rows in values.items() if rows}
    try:
        with warnings.catch_warnings(action="ignore"):  # They are of what it would lose on saving.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            for name, own in shown.items():
                for row in book[name].iter_rows(1, len(values[name]), 1, len(values[name][0])):
                    for cell in row:
                        if cell.value is not None and (text := _formatted(cell.value, cell.number_format)):
                            own[cell.row - 1, cell.column - 1] = text
    except Exception:  # It fails in many ways on workbooks that calamine reads, such as those in strict OOXML.
        return None
    return shown


def _formatted(value: object, code: str) -> str:
    """What a cell of Excel's shows, where that says more than its value. A time is never rounded."""
    code = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r"\1", code.partition(";")[0])  # A currency, with its country.
    code = re.sub(r'\[(?![hms]+\])[^\]]*\]|[_*].|["\\]', "", code).strip()
    if (ms := _time_ms(value)) is not None:  # Excel takes a typed 1:05 for hours and minutes, and shows it as typed.
        is_short = re.fullmatch(r"\[?hh?\]?:mm", code, re.IGNORECASE) and ms >= 0 and not ms % 60_000
        return f"{ms // 3_600_000}:{ms // 60_000 % 60:02}" if is_short else ""
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
        return ""
    if "?/" in code:
        whole, part = divmod(Fraction(value).limit_denominator(99), 1)
        return " ".join(str(own) for own in (whole, part) if own)
    if not (found := re.fullmatch(r"([^#0]*)([#,]*)(0*)(?:\.(0*)#*)?([^#0]*)", code)) or not (found[2] or found[3]):
        return ""
    before, grouping, digits, decimals, after = found.groups("")
    number = (
        f"{value * (100 if '%' in code else 1):{',' * (',' in grouping and bool(before + after))}.{len(decimals)}f}"
    )
    return _if_telling(before + number.zfill(len(digits)) + after, value)


def _if_telling(shown: str, value: float) -> str:
    """75%, $5.00 and 2.50 say more than their values. A number that is rounded, or grouped, says less."""
    if re.search(r"[%/$¢-¥₠-⃀°]", shown):
        return shown
    return shown if re.fullmatch(r"\d+(?:\.\d+)?", shown) and float(shown) == value else ""


def _shown_in_ods(xml: bytes) -> dict[str, Shown]:
    """It stores what each cell shows. Rows and cells may repeat, so they are counted before calamine fills them in."""
    from defusedxml.ElementTree import iterparse

    sheets: dict[str, Shown] = {}
    shown: Shown = {}
    row = column = height = width = cells = size = row_size = seen = 0
    for _, element in iterparse(io.BytesIO(xml)):
        tag = element.tag.removeprefix(_ODS_TABLE)
        times = max(
            1, int(element.get(f"{_ODS_TABLE}number-{'rows' if tag == 'table-row' else 'columns'}-repeated", 1))
        )
        if tag in ("table-cell", "covered-table-cell"):
            text = "\n".join("".join(own.itertext()) for own in element if own.tag.endswith("}p"))
            if text or any("value" in name for name in element.attrib):
                spaces = sum(int(count) for own in element.iter() for name, count in own.items() if name.endswith("}c"))
                width = max(width, column + times)
                row_size += times * (1 + len(text) + abs(spaces) + len(element.get(f"{_ODS_OFFICE}string-value", "")))
                _check_size(width)
                value, clock = (element.get(f"{_ODS_OFFICE}{name}") for name in ("value", "time-value"))
                is_as_typed = clock == "PT{:0>2}H{}M00S".format(*text.partition(":")[::2])  # As in `_formatted`.
                if is_as_typed or (value and _if_telling(text, float(value))):
                    shown |= {(row, column + step): text for step in range(times)}
            column, seen = column + times, seen + 1
        elif tag == "table-row":
            height = row + times if row_size else height
            size += times * row_size
            _check_size(max(seen, cells + height * width), size)
            if times > 1 and row_size:
                own_row = {place: shown[row, place] for place in range(width) if (row, place) in shown}
                shown |= {(row + step, place): text for step in range(times) for place, text in own_row.items()}
            row, column, row_size = row + times, 0, 0
            element.clear()
        elif tag == "table":
            sheets[element.get(f"{_ODS_TABLE}name", "")], shown = shown, {}
            cells, row, height, width = cells + height * width, 0, 0, 0
    return sheets


def _check_size(cells: int = 0, size: int = 0) -> None:
    if cells > MOST_CELLS:
        raise ParseError(f"the workbook has over {MOST_CELLS:,} cells, counting the empty ones between its values")
    if size > LARGEST_BYTES:
        raise ParseError(f"the workbook unpacks to over {LARGEST_BYTES // 10**6} MB, too large to be commentary")


def _parts(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(size=sum(part.file_size for part in archive.infolist()))
        parts = {}
        for part in archive.infolist():
            with archive.open(part) as file:
                parts[part.filename.lower()] = file.read(part.file_size + 1)  # Its stated size may be false.
    return parts


def _check_xlsx(parts: Mapping[str, bytes]) -> None:
    """Refuses sheets that describe more cells, or more text, than can be held."""
    shared = parts.get("xl/sharedstrings.xml", b"")
    _check_size(shared.count(b"si>") // 2)
    lengths = [len(text) for text in re.split(rb"</(?:\w{1,20}:)?si>", shared)]
    cells = size = 0
    for xml in (own for own in parts.values() if b"sheetData" in own):
        height = width = unplaced = 0
        _check_size(xml.count(b"<c") + xml.count(b":c"))
        for cell in _CELL.finditer(xml):
            attributes = cell[1] or b""
            if not (place := _PLACE.search(attributes)):
                unplaced += 1
            elif not attributes.endswith(b"/"):
                height, width = max(height, int(place[2])), max(width, _column_number(place[1]))
            if cell[2] and int(cell[2]) < len(lengths) and re.search(rb"""\st\s*=\s*["']s["']""", attributes):
                size += lengths[int(cell[2])]  # One long text may be shared by any number of cells.
        if unplaced:  # Such a cell follows the one before it in its row.
            numbers = [int(number or 0) for number in _ROW.findall(xml)]
            height = max([height, *numbers]) + numbers.count(0)
            width += max(len(_CELL.findall(row)) for row in xml.split(b"row>"))
        cells += height * width
    _check_size(cells, size)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _time_ms(value: object) -> int | None:
    """Of a duration or a time of day. A time of 24 hours or more comes as a date in January 1900."""
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    if isinstance(value, datetime) and _DAY_ZERO <= value < _DAY_ZERO + timedelta(days=31):
        value -= _DAY_ZERO
    return round(value.total_seconds() * 1000) if isinstance(value, timedelta) else None


def _cell(value: object) -> str:
    if isinstance(value, str):
        return guard_formula(re.sub(r"\r\n?", "\n", value).replace("\0", "\ufffd"))
    if (ms := _time_ms(value)) is not None:
        return "-" * (ms < 0) + full_clock(abs(ms)).removesuffix(".000")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel keeps 15 digits.
    return value.isoformat() if isinstance(value, date) else str(value)


def _text(rows: Rows) -> str:
    """Down to the header, each row is made one line, which is how a header is looked for."""
    flat = [[" ".join(cell.split()) for cell in row] for row in rows[:ROWS_ABOVE_HEADER]]
    top = write_sheet(flat, WORKBOOK_DELIMITER)
    place = find_header(top) or find_untimed_header(top)
    above = place.rows_above + 1 if place else 1
    return write_sheet(flat[:above] + rows[above:], WORKBOOK_DELIMITER)


def _with_facts(script: Rows, about: Rows) -> Rows:
    """The studio's own script has its track's name and its clock on a second sheet. They become columns."""
    facts = {row[0]: row[1] for row in about if len(row) > 1}
    rate = facts.get("Frame rate", "")
    number = rate.partition(" ")[0]
    fps = number + ("ndf" if "non-drop" in rate else "df" if "drop" in rate else "")
    added = {"track": facts.get("Track", ""), "fps": fps, "first frame": facts.get("Start timecode", "")}
    added = {heading: cell for heading, cell in added.items() if cell}
    header = next((row for row in script if {"In", "Text"} <= set(row)), None)
    if header is None:
        return script
    return [[*(added if row is header else added.values()), *row] if any(row) else row for row in script]
