"""A script as a Word document, as a describer hands it to a client. Write only."""

import io
import unicodedata
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from commentary_studio.core.formats.cue_sheet import CueSheet, script_format

if TYPE_CHECKING:
    from docx.document import Document
    from docx.text.paragraph import Paragraph

_PAGE_MM = 210, 297  # A4.
_MARGIN_MM = 18
_COLUMN_MM = {"Cue": 12, "In": 26, "Out": 26, "Duration": 26, "Speaker": 28, "Notes": 50}  # The text has the rest.
_FACT_NAME_MM = 35
_LONGEST_PROPERTY = 255


def word_script(sheet: CueSheet) -> bytes:
    import docx  # The window can start without it.

    document = docx.Document()
    _set_properties(document, sheet)
    width_mm = _set_page(document, is_wide="Speaker" in sheet.columns or "Notes" in sheet.columns)
    document.add_heading(sheet.title, level=0)
    _add_facts(document, sheet)
    _add_cues(document, sheet, width_mm)
    _add_footer(document, sheet)
    document.save(content := io.BytesIO())
    return content.getvalue()


def _element(tag: str, **attributes: str) -> Any:
    """For what python-docx has no property."""
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_properties(document: "Document", sheet: CueSheet) -> None:
    from docx.shared import Pt

    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.title = sheet.title[:_LONGEST_PROPERTY]
    properties.language = sheet.language[:_LONGEST_PROPERTY]
    properties.created = properties.modified = datetime.now(UTC)
    normal = document.styles["Normal"]
    normal.font.name = "Calibri"
    normal.font.size = Pt(10)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    normal.paragraph_format.line_spacing = 1
    if sheet.language:  # For the spelling checker and screen readers.
        normal.element.rPr.append(_element("lang", val=sheet.language))


def _set_page(document: "Document", *, is_wide: bool) -> int:
    """Returns the width between the margins, in millimetres."""
    from docx.enum.section import WD_ORIENTATION
    from docx.shared import Mm

    section = document.sections[0]
    width_mm, height_mm = sorted(_PAGE_MM, reverse=is_wide)
    section.orientation = WD_ORIENTATION.LANDSCAPE if is_wide else WD_ORIENTATION.PORTRAIT
    section.page_width, section.page_height = Mm(width_mm), Mm(height_mm)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(_MARGIN_MM)
    section.footer_distance = Mm(_MARGIN_MM / 2)
    return width_mm - 2 * _MARGIN_MM


def _add_facts(document: "Document", sheet: CueSheet) -> None:
    from docx.shared import Mm

    for name, value in sheet.facts.items():
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.left_indent = Mm(_FACT_NAME_MM)
        paragraph.paragraph_format.first_line_indent = Mm(-_FACT_NAME_MM)
        paragraph.add_run(f"{name}\t").bold = True
        paragraph.add_run(value)
    document.add_paragraph()


def _add_cues(document: "Document", sheet: CueSheet, width_mm: int) -> None:
    from docx.shared import Mm

    table = document.add_table(rows=0, cols=len(sheet.columns), style="Table Grid")
    table.autofit = False
    text_mm = width_mm - sum(_COLUMN_MM.get(heading, 0) for heading in sheet.columns)
    for column, heading in zip(table.columns, sheet.columns, strict=True):
        column.width = Mm(_COLUMN_MM.get(heading, text_mm))
    header = table.add_row()
    header._tr.get_or_add_trPr().append(_element("tblHeader"))  # It is repeated on each page.
    for cell, heading in zip(header.cells, sheet.columns, strict=True):
        cell.paragraphs[0].add_run(heading).bold = True
        cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", color="auto", fill="E3E8EF"))
    for texts in zip(*sheet.columns.values(), strict=True):
        row = table.add_row()
        row._tr.get_or_add_trPr().append(_element("cantSplit"))  # A narrator turns no page within a cue.
        for cell, text in zip(row.cells, texts, strict=True):
            _fill(cell.paragraphs[0], text)


def _fill(paragraph: "Paragraph", text: str) -> None:
    run = paragraph.add_run(text)
    directions = (unicodedata.bidirectional(letter) for letter in text if letter.isalpha())
    if next(directions, "") in ("R", "AL"):  # Word does not see for itself that a text runs from right to left.
        paragraph._p.get_or_add_pPr().append(_element("bidi"))
        run.font.rtl = True


def _add_footer(document: "Document", sheet: CueSheet) -> None:
    paragraph = document.sections[0].footer.paragraphs[0]
    for words, field in ((f"{sheet.title}, page ", "PAGE"), (" of ", "NUMPAGES")):
        paragraph.add_run(words)
        paragraph._p.append(_element("fldSimple", instr=field))


FORMAT = script_format("docx", "Word script", lambda sheet, path: word_script(sheet))
