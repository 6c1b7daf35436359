"""The cue layout that SRT and WebVTT share: a label, a line of times, then text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.formats.base import Source

JOINER = "\u2060"  # Invisible and zero-width: it keeps text from being taken for the format's own marks.

_TIME = r"-?\d[\d:.,]*"
_TIMING = re.compile(rf"\s*(?:\d+\s+)?(?P<start>{_TIME})\s*(?:-\s?-*\s?>|[–—]+>|→)\s*(?P<end>{_TIME})(?P<rest>\s.*)?")
_MEANT_AS_TIMING = re.compile(
    r"\s*(?:\S*\d:\S*\s*-->.*|\S*\s*-->\s*\d+:\d.*|\d+:\d+:\d+[.,]\d+\W+\d+:\d+:\d+[.,]\d+\s*)"
)
_DECORATED_NUMBER = re.compile(r"\s*#?\d+[.)]?\s*")
_VTT_BLOCK = re.compile(r"NOTE(\s|$)|(STYLE|REGION)\s*$")
_SNIFFED_CHARACTERS = 20_000  # The first cue comes well within this.
_LONGEST_TIMING_ROW = 400  # Longer rows are text, and would be slow to match.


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
    return any(map(_looks_timed, text[:_SNIFFED_CHARACTERS].split("\n")))


def scan_cues(source: Source, *, webvtt: bool) -> Iterator[Cue]:
    return _Scanner(source, webvtt).cues()


class _Scanner:
    """Goes by the rows of times, since real files have blank rows and labels missing, or too many."""

    def __init__(self, source: Source, webvtt: bool) -> None:
        self._source = source
        self._webvtt = webvtt
        self._rows = source.text.split("\n")
        self._timings = [_timing(row) for row in self._rows]
        self._cue: Cue | None = None
        self._next_number = 1
        self._in_block = False  # Inside WebVTT's NOTE, STYLE or REGION, which lasts until a blank row.

    def cues(self) -> Iterator[Cue]:
        for index, timing in enumerate(self._timings):
            if timing is None:
                self._take_untimed_row(index)
                continue
            if self._cue:
                yield self._cue
            line = index + 1
            self._cue = Cue(line, parse_time(timing["start"], line), parse_time(timing["end"], line))
            self._next_number += 1
            self._in_block = False
        if self._cue:
            yield self._cue

    def _take_untimed_row(self, index: int) -> None:
        row = self._rows[index]
        line = index + 1
        if _MEANT_AS_TIMING.fullmatch(row):
            raise ParseError(f"{row.strip()[:60]!r} is not a pair of times like 00:00:01,000 --> 00:00:04,000", line)
        if not row.strip():
            self._in_block = False
        elif self._in_block or (self._webvtt and self._follows_blank(index) and _VTT_BLOCK.match(row)):
            self._in_block = True
        elif self._is_label(index):
            if _is_number(row):
                self._next_number = int(row)
        elif self._follows_blank(index) and self._is_next_number(row):
            raise ParseError(f"cue {row.strip()} has no line of times", line)
        else:
            self._take_text(index)

    def _take_text(self, index: int) -> None:
        row = self._rows[index]
        line = index + 1
        if self._cue:
            if self._follows_blank(index) and self._cue.rows:
                self._source.warn("this text has no times of its own, and was joined to the cue before it", line)
            self._cue.rows.append(row)
        elif not self._webvtt:
            self._source.warn(f"{row.strip()[:40]!r} stands before the first cue, and was left out", line)

    def _is_label(self, index: int) -> bool:
        row = self._rows[index]
        follows_blank = self._follows_blank(index)
        following = next((later for later in range(index + 1, len(self._rows)) if self._rows[later].strip()), None)
        if following is None or not _looks_timed(self._rows[following]):
            return False
        if following > index + 1:  # Double-spaced files; otherwise this is the last row of a text.
            return follows_blank and self._is_next_number(row)
        if _is_number(row):
            return follows_blank or (self._is_next_number(row) and not self._timings[index - 1])
        return follows_blank and (self._webvtt or _DECORATED_NUMBER.fullmatch(row) is not None)

    def _follows_blank(self, index: int) -> bool:
        return index == 0 or not self._rows[index - 1].strip()

    def _is_next_number(self, row: str) -> bool:
        return _is_number(row) and int(row) == self._next_number


def _timing(row: str) -> re.Match[str] | None:
    match = _TIMING.fullmatch(row) if len(row) < _LONGEST_TIMING_ROW else None
    if match is None or ":" in match["start"]:
        return match
    # "3 -> 2" is a score. Bare seconds count as times only with a fraction, the proper arrow and nothing after them.
    is_in_seconds = "-->" in row and not match["start"].isdigit() and not match["rest"]
    return match if is_in_seconds else None


def _is_number(row: str) -> bool:
    return re.fullmatch(r"\s*[0-9]{1,9}\s*", row) is not None


def keep_blank_rows(text: str) -> str:
    """A blank row would end the cue."""
    return "\n".join(row if row.strip() else JOINER for row in text.split("\n"))


def guard_timing_rows(text: str) -> str:
    """Keeps a row of text that looks like a pair of times from being read as one."""
    rows = text.split("\n")
    return "\n".join(re.sub(r"(?<=\d)(?=:)", JOINER, row) if _looks_timed(row) else row for row in rows)


def _looks_timed(row: str) -> bool:
    return bool(_timing(row) or _MEANT_AS_TIMING.fullmatch(row))
