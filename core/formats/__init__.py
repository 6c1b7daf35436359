"""Commentary files. Readers go by content and writers by suffix; `known.py` lists the formats."""

from commentary_studio.core.formats.file_names import file_stems
from commentary_studio.core.formats.fitting import with_times, without_systems
from commentary_studio.core.formats.known import FORMATS, READABLE, WRITABLE
from commentary_studio.core.formats.reading import columns_in, has_columns, is_table, read_commentary
from commentary_studio.core.formats.replacing import files_of, output_kind, text_kind
from commentary_studio.core.formats.writing import (
    check_output,
    commentary_text,
    names_folder,
    write_commentary,
    write_each,
    writer_for,
)

__all__ = [
    "FORMATS",
    "READABLE",
    "WRITABLE",
    "check_output",
    "columns_in",
    "commentary_text",
    "file_stems",
    "files_of",
    "has_columns",
    "is_table",
    "names_folder",
    "output_kind",
    "read_commentary",
    "text_kind",
    "with_times",
    "without_systems",
    "write_commentary",
    "write_each",
    "writer_for",
]
