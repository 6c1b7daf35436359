"""The cue layout that SRT and WebVTT share: a label, a line of times, then text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.formats.base import Source

JOINER = "\u2060"  # Invisible and zero-width: it keeps text from being taken for the format's own marks.

_TIME = r"-?\d[\d:.,]*"
_TIMING = re.compile(rf"\s*(?:\d+\s+)?({_TIME})\s*(?:-\s?-*\s?>|[–—]+>|→)\s*({_TIME})(\s.*)?")
_MEANT_AS_TIMING = re.compile(
    r"\s*(?:\S*\d:\S*\s*-->.*|\S*\s*-->\s*\d+:\d.*|\d+:\d+:\d+[.,]\d+\W+\d+:\d+:\d+[.,]\d+\s*)"
)
_VTT_BLOCK = re.compile(r"NOTE(\s|$)|(STYLE|REGION)\s*$")


@dataclass
class Cue:
    line: int
    start_ms: int
    end_ms: int
    rows: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.rows)


def has_cues(text: str) -> bool:
    return any(_timing(row) or _MEANT_AS_TIMING.fullmatch(row) for row in text[:20_000].split("\n"))


def scan_cues(source: Source, *, webvtt: bool) -> Iterator[Cue]:
    rows = source.text.split("\n")
    timings = [_timing(row) for row in rows]
    cue, label, in_block = None, 0, False
    for index, row in enumerate(rows):
        after_blank = index == 0 or not rows[index - 1].strip()
        if timing := timings[index]:
            if cue:
                yield cue
            cue, in_block = Cue(index + 1, parse_time(timing[1], index + 1), parse_time(timing[2], index + 1)), False
            label += 1
        elif _MEANT_AS_TIMING.fullmatch(row):
            raise ParseError(
                f"{row.strip()[:60]!r} is not a pair of times like 00:00:01,000 --> 00:00:04,000", index + 1
            )
        elif not row.strip():
            in_block = False
        elif in_block or (webvtt and after_blank and _VTT_BLOCK.match(row)):
            in_block = True
        elif _is_label(rows, timings, index, label + 1, webvtt):
            label = int(row) - 1 if _is_number(row) else label
        elif after_blank and _is_number(row) and int(row) == label + 1:
            raise ParseError(f"cue {row.strip()} has no line of times", index + 1)
        elif cue:
            if after_blank and cue.rows:
                source.warn("this text has no times of its own, and was joined to the cue before it", index + 1)
            cue.rows.append(row)
        elif not webvtt:
            source.warn(f"{row.strip()[:40]!r} stands before the first cue, and was left out", index + 1)
    if cue:
        yield cue


def _timing(row: str) -> re.Match[str] | None:
    match = _TIMING.fullmatch(row) if len(row) < 400 else None
    # "3 -> 2" is a score, not a pair of times.
    return match if match and (":" in match[1] or ("-->" in row and not match[1].isdigit() and not match[3])) else None


def _is_number(row: str) -> bool:
    return re.fullmatch(r"\s*[0-9]{1,9}\s*", row) is not None


def _is_label(rows: list[str], timings: list[re.Match[str] | None], index: int, expected: int, webvtt: bool) -> bool:
    row, after_blank = rows[index], index == 0 or not rows[index - 1].strip()
    following = next((later for later in range(index + 1, len(rows)) if rows[later].strip()), None)
    if following is None or not (timings[following] or _MEANT_AS_TIMING.fullmatch(rows[following])):
        return False
    if following > index + 1:  # Double-spaced files; otherwise this is the last row of a text.
        return after_blank and _is_number(row) and int(row) == expected
    if _is_number(row):
        return after_blank or (int(row) == expected and not timings[index - 1])
    return after_blank and (webvtt or re.fullmatch(r"\s*#?\d+[.)]?\s*", row) is not None)


def keep_blank_rows(text: str) -> str:
    """A blank row would end the cue."""
    return "\n".join(row if row.strip() else JOINER for row in text.split("\n"))


def guard_timing_rows(text: str) -> str:
    """Rows that begin like a cue's number or times."""
    rows = text.split("\n")
    return "\n".join(re.sub(r"(?<=\d)(?=:)", JOINER, row) if _looks_timed(row) else row for row in rows)


def _looks_timed(row: str) -> bool:
    return bool(_timing(row) or _MEANT_AS_TIMING.fullmatch(row))
