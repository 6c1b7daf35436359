"""Times as people write them."""

import re
from decimal import ROUND_HALF_UP, Decimal

from commentary_studio.core.base.errors import ParseError

LONGEST_MS = 1000 * 3_600_000  # 1,000 hours.
# Hours, minutes, seconds and frames. With a colon before them and a point after, the last digits are a fraction.
FRAME_TIMECODE = re.compile(r"\d{1,3}(?:[:;]\d\d[:;]\d\d[:;]|\.\d\d\.\d\d\.)\d\d", re.ASCII)

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,5}):(\d{1,2})(?:[.,](\d{1,9})|:(\d{3}))?", re.ASCII)
TIME_OF_DAY = re.compile(r"(\d\d?)(:\d\d:\d\d(?:[.,]\d+)?)\s*([ap])\.?\s?m\.?", re.IGNORECASE)
_DAY_ZERO = re.compile(r"(?:0 days|1899-12-3[01]|1900-01-0[01]|1970-01-01|1/0/1900|00[/.]01[/.]1900)[ T]")
_NUMBER = re.compile(r"\+?(?:\d{1,15}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:e[+-]?\d{1,2})?", re.ASCII)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # As Chinese and Japanese keyboards type.
_AMOUNT = r"(\d{1,12}(?:[.,]\d{0,20})?|[.,]\d{1,20}) ?"
# Such as 1m05s, 1 min 5 sec, 1'05", 1m05, 500ms and ISO 8601's PT1M5S.
_WITH_UNITS = re.compile(
    rf"(?:pt)?(?:{_AMOUNT}(?:h|hrs?|hours?) ?)?(?:{_AMOUNT}(?:m|mn|mins?|minutes?|['’′]) ?)?"
    rf"(?:{_AMOUNT}(?:s|secs?|seconds?|[\"”″]|''|’’) ?|(?(2)([0-5]\d)$|(?!)))?(?:{_AMOUNT}ms)?",
    re.ASCII,
)
_AMOUNTS_MS = (3_600_000, 60_000, 1000, 1000, 1)
# Thousands set apart, as in 1,234.5 or 1.234,5 or 1 234. The group that matches holds the separator.
_GROUPED = re.compile(r"\d{1,3}(?:(,)\d{3})+\.\d+|\d{1,3}(?:([. '’])\d{3})+,\d+|\d{1,3}(?:([ '’])\d{3})+(?:\.\d+)?")


def parse_time(text: str, line: int | None = None, *, unit_ms: float = 1000) -> int:
    """Milliseconds from `h:mm:ss.fff`, `mm:ss`, `1m05s` or a number of `unit_ms`; a comma may stand for the point."""
    cleaned = " ".join(text.lower().split())
    if clock := _CLOCK.fullmatch(cleaned):
        hours, minutes, seconds, fraction, thousandths = clock.groups()
        if int(seconds) > 59 or (hours and int(minutes) > 59):
            raise ParseError(f"the time {text.strip()!r} has more than 59 minutes or seconds", line)
        whole_seconds = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
        milliseconds = Decimal(f"{whole_seconds}.{fraction or thousandths or 0}") * 1000
    elif _NUMBER.fullmatch(number := _without_grouping(cleaned)):
        milliseconds = Decimal(number.replace(",", ".")) * Decimal(str(unit_ms))
    elif (found := _WITH_UNITS.fullmatch(cleaned)) and any(found.groups()):
        amounts = (Decimal((own or "0").replace(",", ".")) for own in found.groups())
        milliseconds = sum((own * ms for own, ms in zip(amounts, _AMOUNTS_MS, strict=True)), Decimal())
    elif FRAME_TIMECODE.fullmatch(cleaned):
        raise ParseError(f"{cleaned!r} counts frames, which are read only in a table's own columns of times", line)
    else:
        raise ParseError(f"{text.strip()[:40]!r} is not a time; write seconds (83.5) or h:mm:ss (0:01:23.5)", line)
    if milliseconds > LONGEST_MS:
        raise ParseError(f"the time {text.strip()!r} is beyond 1,000 hours", line)
    return int(milliseconds.to_integral_value(ROUND_HALF_UP))


def as_elapsed(text: str) -> str:
    """A spreadsheet's 12:00:05 AM, pandas' 0 days 00:00:05, or a transcript's [0:00:05], as 0:00:05."""
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    text = text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()") else text
    text = text[day.end() :] if (day := _DAY_ZERO.match(text)) else text
    clock = TIME_OF_DAY.fullmatch(text)
    return f"{int(clock[1]) % 12 + 12 * (clock[3] in 'pP')}{clock[2]}" if clock else text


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
