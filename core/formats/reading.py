"""Reading a commentary file, whose content says which format it is in."""

from collections.abc import Callable, Sequence
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats import (
    eaf,
    json_rows,
    native,
    table,
    ttml,
    workbook,
)
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.decoding import open_source
from commentary_studio.core.formats.json_text import is_json_array, is_json_object, load_json
from commentary_studio.core.formats.known import READABLE
from commentary_studio.core.formats.limits import check_brackets
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.other_kinds import other_text_kind
from commentary_studio.core.formats.sheet import ChoiceNeeded, header_of


def read_commentary(path: Path, warn: Callable[[str], None], options: ReadOptions | None = None) -> list[Video]:
    """The videos of a commentary file in any format, each with its tracks."""
    options = options or ReadOptions()
    with naming_file(path):
        source = open_source(path, options)
        source.headings = options.headings if options.headings and has_columns(source) else {}
        videos = _parse(source)
    for warning in source.warnings:
        warn(warning)
    for layout in source.layouts:
        options.tell(layout)
    return videos


def is_table(path: Path) -> bool:
    """Whether its suffix is a table's or a workbook's."""
    return path.suffix.lower() in (*table.CSV.suffixes, *table.TSV.suffixes, *workbook.SUFFIXES)


def has_columns(source: Source) -> bool:
    """Whether the user may say which of its columns, or of its rows' keys, is which."""
    return is_table(source.path) or _is_json_rows(source.text)


def columns_in(source: Source) -> tuple[list[str], dict[str, str]]:
    """The headings of a file that `has_columns`, and the one that each understood column has."""
    if not _is_json_rows(source.text):
        return header_of(source.text)
    sheet = json_rows.read_sheet(source.text, ())
    return sheet.header, {column: sheet.header[index] for column, index in sheet.columns.items()}


def _is_json_rows(text: str) -> bool:
    return json_rows.is_json_list(text) or json_rows.is_json_lines(text)


def _parse(source: Source) -> list[Video]:
    if not source.text.strip():
        raise ParseError("the file is empty")
    if is_json_object(source.text) or is_json_array(source.text):
        check_brackets(source.text[:1_000_000])  # Before every reader has searched it.
    matching = [kind for kind in READABLE if kind.recognises and kind.recognises(source.text)]
    if json_rows.is_json_lines(source.text) and native.FORMAT not in matching:  # Its rows may have any format's keys.
        matching = [json_rows.FORMAT]
    elif source.headings and not json_rows.is_json_list(source.text):
        matching = [table.CSV, table.TSV]
    if eaf.FORMAT not in matching and ttml.FORMAT not in matching and (what := other_text_kind(source.text)):
        raise ParseError(what)  # A web page may quote cues.
    if not matching:
        if is_table(source.path) and not is_json_object(source.text):
            raise ChoiceNeeded("has no header row with the columns start and text, or video and text")
        raise ParseError(_why_unrecognised(source))
    kind = next((kind for kind in matching if source.path.suffix.lower() in kind.suffixes), matching[0])
    assert kind.read
    videos = kind.read(source)
    if 2 * len(source.backwards) > sum(len(track.utterances) for video in videos for track in video.tracks):
        raise source.backwards[0]  # It is no slip: the ends may be durations, or the columns swapped.
    return videos


def _why_unrecognised(source: Source) -> str:
    if is_json_object(source.text) or is_json_array(source.text):
        load_json(source.text)  # Broken JSON raises an error of its own, which names the line.
        return f"is JSON, but not {_any_of([kind.whose_json for kind in READABLE if kind.whose_json])}"
    names = {kind.known_as for kind in READABLE if kind.known_as}
    names |= {suffix[1:].upper() for kind in READABLE if not kind.known_as for suffix in kind.suffixes}
    return f"is not commentary in a known format ({_any_of(sorted(names))})"


def _any_of(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"
