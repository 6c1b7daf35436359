"""The cue layout that SRT and WebVTT share: a label, a line of times, then text."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html.entities import html5

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.formats.base import Source

JOINER = "\u2060"  # Invisible and zero-width: it keeps text from being taken for the format's own marks.

_TIME = r"-?\d[\d:.,]*"
_ARROW = r"-\s?-*\s?>|[–—]+>|→"
_TIMING = re.compile(rf"\s*(?:\d+\s+)?(?P<start>{_TIME})\s*(?P<arrow>{_ARROW})\s*(?P<end>{_TIME})(?P<rest>\s.*)?")
_MEANT_AS_TIMING = re.compile(
    r"\s*(?:\S*\d:\S*\s*-->.*|\S*\s*-->\s*\d+:\d.*|\d+:\d+:\d+[.,]\d+\W+\d+:\d+:\d+[.,]\d+\s*)"
)
_UNPADDED = re.compile(r"((?:0|[1-9]\d*):[1-5]?\d:[1-5]?\d)\.(0|[1-9]\d{0,2})")
_DECORATED_NUMBER = re.compile(r"\s*#?\d+[.)]?\s*")
_VTT_BLOCK = re.compile(r"NOTE(\s|$)|(STYLE|REGION)\s*$")
_VTT_HEADER = re.compile(r"WEBVTT(\s|$)")
_TIME_MAP = re.compile(r"X-TIMESTAMP-MAP=(?=.*MPEGTS:(?P<ticks>\d{1,12}))(?=.*LOCAL:(?P<local>[\d:.]+))")
_TICKS_PER_MS = 90
_SETTINGS = re.compile(r"(?:\s+(?:[A-Za-z]\w*:\S*|[\d%]+))*\s*")  # Such as `align:start` or `X1:40`.
_RUBY_READING = re.compile(
    r"<(r[tp])\b[^<>]*>(?:[^<\n]|<(?!/?r))*+(?:</\1>|(?=</ruby>|<r[tp]>))|</?ruby\b[^<>]*>", re.IGNORECASE
)
_ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][\da-fA-F]{1,8}|(?P<name>[A-Za-z]\w{1,31}));")
_ESCAPED_TWICE = re.compile(r"&amp;(?=(?:#\d{1,8}|quot|amp|[gl]t);)")
_SNIFFED_CHARACTERS = 20_000  # The first cue comes well within this.
_LONGEST_TIMING_ROW = 400  # Longer rows are text, and would be slow to match.


@dataclass
class Cue:
    line: int
    start_ms: int
    end_ms: int
    rows: list[str] = field(default_factory=list)
    segment: int = 0  # Which of the files that were joined into this one it is from.
    speaker: str = ""
    is_end_inferred: bool = False

    @property
    def text(self) -> str:
        return _RUBY_READING.sub("", "\n".join(self.rows))

    def with_text(self, text: str, speaker: str = "") -> "Cue":
        return replace(self, rows=text.strip().split("\n") if text.strip() else [], speaker=speaker)


def has_cues(text: str) -> bool:
    """Whether some row is a pair of times, even a faulty one. Those in square brackets are Whisper's console text."""
    return any(_looks_timed(row) for row in text[:_SNIFFED_CHARACTERS].split("\n") if not row.startswith("["))


def has_timing_row(text: str) -> bool:
    """Whether some row is a sound pair of times with an arrow between them."""
    return any(map(_timing, text[:_SNIFFED_CHARACTERS].split("\n")))


def scan_cues(source: Source, *, webvtt: bool) -> Iterator[Cue]:
    """A stream repeats a cue in each segment that it touches, and here it is given once."""
    first_segments: dict[tuple[int, int, str], int] = {}
    for cue in _Scanner(source, webvtt).cues():
        if first_segments.setdefault((cue.start_ms, cue.end_ms, cue.text), cue.segment) == cue.segment:
            yield cue


class _Scanner:
    """Goes by the rows of times, since real files have blank rows and labels missing, or too many."""

    def __init__(self, source: Source, webvtt: bool) -> None:
        self._source = source
        self._webvtt = webvtt
        self._rows = source.text.split("\n")
        self._timings = [_timing(row) for row in self._rows]
        self._has_fractions = any(timing and _has_fraction(timing) for timing in self._timings)
        self._is_unpadded = _is_unpadded([timing for timing in self._timings if timing], source.text, webvtt)
        self._cue: Cue | None = None
        self._arrow = ""  # That of the cue being read.
        self._segment = 0
        self._clock_starts_ms: list[int] = []  # Each segment's, on the stream's clock.
        self._next_number = 1
        self._in_block = False  # Inside WebVTT's header, NOTE, STYLE or REGION, which lasts until a blank row.

    def cues(self) -> Iterator[Cue]:
        for index, timing in enumerate(self._timings):
            if timing is None:
                self._take_untimed_row(index)
            elif self._is_text_about_times(index, timing):
                self._take_text(index)
            else:
                if self._cue:
                    yield self._cue
                self._begin_cue(timing, index + 1)
        if self._cue:
            yield self._cue

    def _begin_cue(self, timing: re.Match[str], line: int) -> None:
        shift_ms = max(0, self._clock_starts_ms[-1] - self._clock_starts_ms[0]) if self._clock_starts_ms else 0
        start_ms, end_ms = (self._time(timing[edge], line) + shift_ms for edge in ("start", "end"))
        words = [] if _SETTINGS.fullmatch(timing["rest"] or "") else [timing["rest"]]
        self._cue = Cue(line, start_ms, end_ms, words, self._segment)
        self._arrow = timing["arrow"]
        self._next_number += 1
        self._in_block = False

    def _time(self, text: str, line: int) -> int:
        if self._is_unpadded and (parts := _UNPADDED.fullmatch(text)):
            return parse_time(parts[1], line) + int(parts[2])
        return self._source.time(text, line)

    def _is_text_about_times(self, index: int, timing: re.Match[str]) -> bool:
        """Such as `10:15 -> 10:45 lunch`, within a cue: it is written unlike the file's own times, or has no text."""
        if not self._cue or self._follows_blank(index):
            return False
        has_label = _is_number(self._rows[index - 1]) or self._follows_blank(index - 1)
        if has_label and not self._timings[index - 1]:
            return False
        is_last_row = index + 1 == len(self._rows) or not self._rows[index + 1].strip()
        has_other_arrow = self._arrow == "-->" != timing["arrow"]
        return (self._has_fractions and not _has_fraction(timing)) or has_other_arrow or is_last_row

    def _take_untimed_row(self, index: int) -> None:
        row = self._rows[index]
        line = index + 1
        if _is_meant_as_timing(row):
            raise ParseError(f"{row.strip()[:60]!r} is not a pair of times like 00:00:01,000 --> 00:00:04,000", line)
        if not row.strip():
            self._in_block = False
        elif self._webvtt and self._is_header(index):
            self._segment += 1
            self._in_block = True
        elif self._in_block and (time_map := _TIME_MAP.match(row)):
            self._clock_starts_ms.append(int(time_map["ticks"]) // _TICKS_PER_MS - parse_time(time_map["local"], line))
        elif self._in_block or (self._webvtt and self._follows_blank(index) and _VTT_BLOCK.match(row)):
            self._in_block = True
        elif self._is_label(index):
            if _is_number(row):
                self._next_number = int(row.strip())
        elif self._follows_blank(index) and self._is_next_number(row):
            raise ParseError(f"cue {row.strip()} has no line of times", line)
        else:
            self._take_text(index)

    def _is_header(self, index: int) -> bool:
        return bool(_VTT_HEADER.match(self._rows[index])) and (index == 0 or not self._timings[index - 1])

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


def _is_meant_as_timing(row: str) -> bool:
    return len(row) < _LONGEST_TIMING_ROW and _MEANT_AS_TIMING.fullmatch(row) is not None


def _is_unpadded(timings: Sequence[re.Match[str]], text: str, webvtt: bool) -> bool:
    """Teams pads no field, not even the milliseconds: `0:0:3.80` is 3.080 s.

    People type `0:0:1.5` too, but neither beside three decimals nor with Teams' voice tags.
    """
    times = [timing[edge] for timing in timings if timing["arrow"] == "-->" for edge in ("start", "end")]
    if not all(map(_UNPADDED.fullmatch, times)):
        return False
    fractions = [time.partition(".")[2] for time in times]
    if not webvtt:  # Its transcripts as text. A last zero shows that the short fractions were not merely trimmed.
        return any(re.fullmatch(r"\d\d0", own) for own in fractions) and any(re.search(r":\d\D", own) for own in times)
    return "</v>" in text or any(len(fraction) == 3 for fraction in fractions)


def _has_fraction(timing: re.Match[str]) -> bool:
    return re.search(r"[.,]\d|:\d{3}", f"{timing['start']} {timing['end']}") is not None


def _is_number(row: str) -> bool:
    return re.fullmatch(r"\s*[0-9]{1,9}\s*", row) is not None


def without_entities(text: str) -> str:
    """The text with HTML's entities as characters. Whatever only looks like one, such as `R&D;`, stays."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]) if _is_entity(found) else found[0], text)


def without_stray_entities(text: str) -> str:
    """For a format that has no entities, but to which converters copy them from XML, sometimes escaped twice."""
    return without_entities(_ESCAPED_TWICE.sub("&", text))


def guard_entities(text: str) -> str:
    """Keeps text that looks like an entity from being read as one, in a format that cannot escape it."""
    return _ENTITY.sub(lambda found: f"&{JOINER}{found[0][1:]}" if _is_entity(found) else found[0], text)


def _is_entity(found: re.Match[str]) -> bool:
    return not found["name"] or f"{found['name']};" in html5


def keep_blank_rows(text: str) -> str:
    """A blank row would end the cue."""
    return "\n".join(row if row.strip() else JOINER for row in text.split("\n"))


def guard_timing_rows(text: str) -> str:
    """Keeps a row of text that looks like a pair of times, or a header, from being read as one."""
    rows = re.sub(r"(?m)^WEB(?=VTT)", f"WEB{JOINER}", text).split("\n")
    return "\n".join(re.sub(r"(?<=\d)(?=:)", JOINER, row) if _looks_timed(row) else row for row in rows)


def _looks_timed(row: str) -> bool:
    return bool(_timing(row) or _is_meant_as_timing(row))
