"""Which existing files an output of commentary may replace."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.guard import OutputKind
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.domain.whole_video import is_untimed
from commentary_studio.core.formats import (
    table,
)
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.decoding import skim_source
from commentary_studio.core.formats.json_text import is_json_object
from commentary_studio.core.formats.known import READABLE
from commentary_studio.core.formats.sheet import ChoiceNeeded, header_of
from commentary_studio.core.formats.soccernet_folders import MATCH_FILES
from commentary_studio.core.formats.timing import TimingNeeded


def files_of(videos: Iterable[Video]) -> Iterator[Path]:
    """The files and folders that these videos come from."""
    for video in videos:
        if video.path:
            yield Path(video.path)
        if video.match and video.match.folder:
            yield Path(video.match.folder)
            yield from (Path(video.match.folder, name) for name in MATCH_FILES)


def output_kind(kind: Format) -> OutputKind:
    """How a `Guard` tells a file of this format from any other."""
    if kind.is_document:
        return OutputKind(kind.title, kind.suffixes, "document")
    return text_kind(kind.title, kind.suffixes, partial(_is_in_format, kind))


def text_kind(title: str, suffixes: tuple[str, ...], is_same_kind: Callable[[Source], bool]) -> OutputKind:
    """An output that replaces only a blank file, or one that `is_same_kind` accepts without a `ParseError`."""

    def other_text(path: Path) -> str:
        text = ""
        with suppress(ParseError):
            source = skim_source(path)
            text = source.text
            if not text.strip() or is_same_kind(source):
                return ""
        for other in READABLE:
            if other.title != title and other.recognises and other.recognises(text):
                return "a table of another kind" if other in (table.CSV, table.TSV) else other.title
        return "JSON of another kind" if is_json_object(text) else "text of another kind"

    return OutputKind(title, suffixes, other_text=other_text)


def _is_in_format(kind: Format, source: Source) -> bool:
    if kind.recognises_output:
        return kind.recognises_output(source.text)
    # Recognising alone is too lenient: a bank statement with the columns time and type passes for a table.
    if kind in (table.CSV, table.TSV) and "text" not in header_of(source.text)[1]:
        return False
    try:
        videos = kind.read(source) if kind.recognises and kind.read and kind.recognises(source.text) else []
    except TimingNeeded:
        return True
    except ChoiceNeeded as needed:
        return needed.needs == "unit"
    if kind in (table.CSV, table.TSV):  # With no times, it may as well be an inventory of files.
        return any(not is_untimed(track) for video in videos for track in video.tracks)
    return bool(videos)
