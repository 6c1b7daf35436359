"""Times as people write them."""

import re
from decimal import ROUND_HALF_UP, Decimal

from commentary_studio.core.base.errors import ParseError

LONGEST_MS = 1000 * 3_600_000  # 1,000 hours.
# Hours, minutes, seconds and frames. With a colon before them and a point after, the last digits are a fraction.
FRAME_TIMECODE = re.compile(r"\d{1,3}(?:[:;]\d\d[:;]\d\d[:;]|\.\d\d\.\d\d\.)\d\d", re.ASCII)

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,5}):(\d{1,2})(?:[.,](\d{1,9})|:(\d{3}))?", re.ASCII)
_UNITS_MS = {"ms": 1, "s": 1000, "sec": 1000}
_NUMBER = re.compile(r"\+?((?:\d{1,12}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:e[+-]?\d{1,2})?)\s*(ms|s|sec)?", re.ASCII)
# Thousands set apart, as in 1,234.5 or 1.234,5 or 1 234. The group that matches holds the separator.
_GROUPED = re.compile(r"\d{1,3}(?:(,)\d{3})+\.\d+|\d{1,3}(?:([. '’])\d{3})+,\d+|\d{1,3}(?:([ '’])\d{3})+(?:\.\d+)?")


def parse_time(text: str, line: int | None = None, *, unit_ms: int = 1000) -> int:
    """Milliseconds from `h:mm:ss.fff`, `mm:ss` or a number of `unit_ms`; a comma may stand for the point."""
    cleaned = " ".join(text.lower().split())
    if clock := _CLOCK.fullmatch(cleaned):
        hours, minutes, seconds, fraction, thousandths = clock.groups()
        if int(seconds) > 59 or (hours and int(minutes) > 59):
            raise ParseError(f"the time {text.strip()!r} has more than 59 minutes or seconds", line)
        whole_seconds = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
        milliseconds = Decimal(f"{whole_seconds}.{fraction or thousandths or 0}") * 1000
    elif number := _NUMBER.fullmatch(_without_grouping(cleaned)):
        digits, unit = number.groups()
        milliseconds = Decimal(digits.replace(",", ".")) * _UNITS_MS.get(unit, unit_ms)
    elif FRAME_TIMECODE.fullmatch(cleaned):
        raise ParseError(f"{cleaned!r} counts frames, which are read only in a table's own columns of times", line)
    else:
        raise ParseError(f"{text.strip()[:40]!r} is not a time; write seconds (83.5) or h:mm:ss (0:01:23.5)", line)
    if milliseconds > LONGEST_MS:
        raise ParseError(f"the time {text.strip()!r} is beyond 1,000 hours", line)
    return int(milliseconds.to_integral_value(ROUND_HALF_UP))


def overflowed_fraction(text: str) -> str | None:
    """Where all of a file's other clock times have three decimals, this is "1000"; with two, it is "100"."""
    fractions = set(re.findall(r"(?<=\d:\d\d[.,])\d+", text))
    for overflowed in ("1000", "100"):
        if {len(other) for other in fractions - {overflowed}} == {len(overflowed) - 1}:
            return overflowed
    return None


def _without_grouping(number: str) -> str:
    grouped = _GROUPED.fullmatch(number)
    return number.replace(grouped[1] or grouped[2] or grouped[3], "") if grouped else number


def full_clock(milliseconds: int, point: str = ".") -> str:
    """`01:02:03.004`"""
    seconds, fraction = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{fraction:03}"


def short_clock(milliseconds: int, decimals: int = 1) -> str:
    """`02:03.4`, with hours only when there are some."""
    clock = full_clock(milliseconds)
    clock = clock[3:] if clock.startswith("00:") else clock.removeprefix("0")
    return clock[: len(clock) - 3 + decimals].rstrip(".")


def as_seconds(milliseconds: int) -> str:
    return f"{milliseconds // 1000}.{milliseconds % 1000:03}"


def parse_span(text: str) -> tuple[int, int]:
    """Two times with a dash between them, such as `1:05-1:30.5`."""
    times = re.split(r"[-–]", text)
    if len(times) != 2:
        raise ParseError(f"{text.strip()[:40]!r} is not a span; write its start and its end, as in 1:05-1:30.5")
    start_ms, end_ms = map(parse_time, times)
    if end_ms <= start_ms:
        raise ParseError(f"the span {text.strip()!r} must end after it starts")
    return start_ms, end_ms
