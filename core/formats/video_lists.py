"""Lists of videos, by which data sets publish their splits."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.json_text import load_json
from commentary_studio.core.formats.sheet import header_of, named_video, read_sheet
from commentary_studio.core.formats.table import split_named
from commentary_studio.core.formats.table_headings import columns_of

_LONGEST_PATH = 4096


def read_video_list(path: Path, encoding: str = "") -> list[Video]:
    """The videos that a file names, with no tracks. It is empty if the file is no such list.

    A list has a name to a line, or is a table with a column of videos, or JSON: names, or names by their split.
    """
    with naming_file(path):
        text = read_source(path, encoding).text
        if text.lstrip().startswith(("[", "{")):
            return _from_json(path, load_json(text))
        header, headings = header_of(text)
        if len(header) > 1 and "video" in headings:
            if {"text", "start"} & headings.keys():
                return []
            sheet = read_sheet(text, ["video"], {"video": headings["video"]})
            return [named_video(path, sheet.video(row)) for row in sheet.rows]
    names = [name for row in text.split("\n") if (name := row.strip().rstrip(",;").strip('"')) and name[0] != "#"]
    if any(len(name) > _LONGEST_PATH for name in names):
        return []
    has_heading = "video" in columns_of(names[:1], {})
    return [named_video(path, name) for name in names[has_heading:]]


def _from_json(path: Path, content: object) -> list[Video]:
    by_split: dict[str, Any] = content if isinstance(content, dict) else {"": content}
    if not all(isinstance(own, list) and all(isinstance(name, str | int) for name in own) for own in by_split.values()):
        return []
    if unknown := [word for word in by_split if word and not split_named(word)]:
        raise ParseError(f"the split {unknown[0]!r} is not train, valid or test")
    return [
        replace(named_video(path, str(name)), split=split_named(word)) for word, own in by_split.items() for name in own
    ]
