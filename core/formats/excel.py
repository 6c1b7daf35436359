"""A script as an Excel workbook. It is read back as a table, by way of `workbook`."""

import io
import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.formats import table, workbook
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.cue_sheet import CueSheet, script_format

_WIDTHS = {"Cue": 6, "Speaker": 16, "Text": 70, "Notes": 36}  # In characters.
_TIME_WIDTH = 14
_ROW_POINTS = 15
_TALLEST_ROW = 409
_LONGEST_CELL = 32_767
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # Excel would read _x0041_ as A.


def _workbook(script: CueSheet, path: Path) -> bytes:
    """The cues have a sheet to themselves, so that they can be sorted, or imported elsewhere."""
    import openpyxl  # The window can start without it.
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    book.properties.creator = ""
    book.properties.title = script.title
    book.remove(book.worksheets[0])
    cues, about = book.create_sheet("Script"), book.create_sheet("About")
    wrapped = Alignment(horizontal="left", vertical="top", wrap_text=True)

    def put(cell: Any, text: str, *, is_heading: bool = False) -> None:
        text = _ESCAPE.sub("_x005F_", text)
        if len(text) > _LONGEST_CELL:
            raise StudioError(f"{path}: {text[:40]!r}… is longer than a cell's {_LONGEST_CELL:,} characters")
        cell.alignment = wrapped
        cell.number_format = "@"
        if text:
            cell.value = text
            cell.data_type = "s"  # It stays text, even if it begins with = or looks like a time.
        if is_heading:
            cell.font = Font(name="Calibri", size=11, bold=True)
            cell.fill = PatternFill("solid", fgColor="E3E8EF")

    for column, (heading, texts) in enumerate(script.columns.items(), 1):
        put(cues.cell(1, column), heading, is_heading=True)
        for row, text in enumerate(texts, 2):
            if heading == "Cue":
                cues.cell(row, column, int(text)).alignment = wrapped
            else:
                put(cues.cell(row, column), text)
        cues.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(heading, _TIME_WIDTH)
    wrapping = [(texts, _WIDTHS[heading]) for heading, texts in script.columns.items() if heading in _WIDTHS]
    for index in range(len(script.columns["Cue"])):  # Not every program fits a row to its wrapped text.
        rows = max(_rows_needed(texts[index], width) for texts, width in wrapping)
        cues.row_dimensions[index + 2].height = min(_TALLEST_ROW, _ROW_POINTS * rows + 3)
    cues.freeze_panes = "A2"
    cues.print_title_rows = "1:1"
    cues.page_setup.orientation = "landscape"
    cues.page_setup.fitToPage, cues.page_setup.fitToHeight = True, 0
    for row, (name, value) in enumerate({"Title": script.title, **script.facts}.items(), 1):
        put(about.cell(row, 1), name, is_heading=True)
        put(about.cell(row, 2), value)
    about.column_dimensions["A"].width = _WIDTHS["Speaker"]
    about.column_dimensions["B"].width = _WIDTHS["Text"]
    book.save(content := io.BytesIO())
    return content.getvalue()


def _rows_needed(text: str, width: int) -> int:
    return sum(len(textwrap.wrap(row, width)) or 1 for row in text.split("\n"))


FORMAT = replace(script_format("xlsx", "Excel script", _workbook), read=table.CSV.read)
OTHER_WORKBOOKS = Format(name="workbook", title="Workbook", suffixes=workbook.SUFFIXES[1:], read=table.CSV.read)
