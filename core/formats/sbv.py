"""YouTube's SBV, and SubViewer 2, which it comes from."""

import re
from collections.abc import Sequence
from pathlib import Path

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.cue_tracks import texts_to_write, track_of_cues
from commentary_studio.core.formats.cues import JOINER, Cue, guard_entities, keep_blank_rows, without_stray_entities

_TIME = r"\d{1,4}:\d\d?(?::\d\d?)?[.,]\d{1,9}"
_TIMING = re.compile(rf"[ \t]*({_TIME})[ \t]*,[ \t]*({_TIME})[ \t]*$", re.MULTILINE)
_MEANT_AS_TIMING = re.compile(r"\s*-?\d+:\d+:[\d.:]+\s*(?:,\s*\S*\s*)?|\s*[^\s,]*\s*,\s*\d+:\d+:[\d.:]+\s*")
_HEADER = re.compile(r"\s*\[INFORMATION\]", re.IGNORECASE)
_BREAK = re.compile(r"\[br\]", re.IGNORECASE)
_SNIFFED_CHARACTERS = 5000  # The first cue comes well within this.
_LONGEST_TIMING_ROW = 100


def _recognises(text: str) -> bool:
    head = text[:_SNIFFED_CHARACTERS].lstrip()
    return bool(_TIMING.match(head) or (_HEADER.match(head) and any(map(_TIMING.match, head.split("\n")))))


def _read(source: Source) -> list[Video]:
    cues: list[Cue] = []
    follows_blank = True
    rows = source.text.split("\n")
    for line, row in enumerate(rows, 1):
        has_text = line < len(rows) and bool(rows[line].strip())
        if (timing := _TIMING.match(row)) and (follows_blank or has_text or not cues):
            cues.append(Cue(line, source.time(timing[1], line), source.time(timing[2], line)))
        elif follows_blank and len(row) < _LONGEST_TIMING_ROW and _MEANT_AS_TIMING.fullmatch(row):
            raise ParseError(f"{row.strip()!r} is not a pair of times like 0:00:01.000,0:00:04.000", line)
        elif row.strip() and cues:
            if follows_blank and cues[-1].rows:
                source.warn("this text has no times of its own, and was joined to the cue before it", line)
            cues[-1].rows += map(without_stray_entities, _BREAK.split(row))
        follows_blank = not row.strip()
    return track_of_cues(source, cues)


def _escape(text: str) -> str:
    rows = re.sub(r"(?i)\[(?=br\])", f"[{JOINER}", guard_entities(text)).split("\n")
    return keep_blank_rows("\n".join(JOINER + row if _TIMING.match(row) else row for row in rows))


def _clock(time_ms: int) -> str:
    return full_clock(time_ms).removeprefix("0")


def _write(videos: Sequence[Video], path: Path) -> str:
    lines = videos[0].tracks[0].utterances
    return "".join(
        f"{_clock(line.start_ms)},{_clock(line.end_ms)}\n{_escape(text)}\n\n"
        for line, text in zip(lines, texts_to_write(lines), strict=True)
    )


FORMAT = Format(
    name="sbv", title="YouTube subtitles", suffixes=(".sbv",), recognises=_recognises, read=_read, write=_write
)
