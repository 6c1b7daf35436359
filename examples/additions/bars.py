"""A file format with one line of commentary to a row, such as `1500|4000|Hello`.

Copy this file to core/formats/, import it in `known.py` there, and add this row to `FORMATS`:

    bars.FORMAT,

The format then works in the Open and Export dialogs, in `convert` and in the Python API. A file is recognised by its
content. Its suffix, and then the order of `FORMATS`, decide only when several formats recognise it.

The writer gets one video with one track, unless the format sets `many_tracks` or `many_videos`. For a format that goes
one way only, leave out `write`, or `read` and `recognises`. One that is only written needs `recognises_output`, by
which the guard knows a file that it may replace. If a format gives only starts, pass None as a line's end, and the line
gets the time that it takes to say. core/formats/base.py has the other fields, and what readers share.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.base import Format, Source

_ROW = re.compile(r"(\d+)\|(\d+)\|(.*)")


def _recognises(text: str) -> bool:
    return _ROW.match(text) is not None


def _read(source: Source) -> list[Video]:
    lines = []
    for number, row in enumerate(source.text.splitlines(), 1):
        if found := _ROW.fullmatch(row):
            lines.append(source.utterance(int(found[1]), int(found[2]), found[3], line=number))
        elif row.strip():
            raise ParseError("expected start|end|text", number)
    return source.single_track(lines)


def _write(videos: Sequence[Video], path: Path) -> str:
    lines = videos[0].tracks[0].utterances
    return "".join(f"{line.start_ms}|{line.end_ms}|{' '.join(line.text.split())}\n" for line in lines)


FORMAT = Format(name="bars", title="Bars", suffixes=(".bars",), recognises=_recognises, read=_read, write=_write)
