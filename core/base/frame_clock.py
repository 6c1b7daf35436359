"""SMPTE timecode, which names each frame, as in 01:00:02:12."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

from commentary_studio.core.base.errors import ParseError

ZERO = "00:00:00:00"

_NTSC = Fraction(1000, 1001)
_NTSC_RATES = tuple(whole * _NTSC for whole in (15, 24, 30, 48, 60, 120))
_STANDARD_RATES = (*_NTSC_RATES, *map(Fraction, (15, 24, 25, 30, 48, 50, 60, 100, 120)))
_DROP_FRAME_RATES = (30 * _NTSC, 60 * _NTSC, 120 * _NTSC)
_STRAY = 0.03  # A phone's average rate is this near to the one that it aims at.
_ROUNDED = 0.0095  # 23.98 and 59.94 are this near to the rates that they stand for.
_RATE = re.compile(r"(\d{1,6}(?:[.,]\d{1,20})?|\d{1,9}/[1-9]\d{0,8}) ?(?:fps|p)? ?(df|ndf)?", re.ASCII)
_LABEL = re.compile(r"(\d{1,3})[:;.](\d\d?)[:;.](\d\d?)[:;.](\d{1,3})|(\d\d?)(\d\d)(\d\d)(\d\d)", re.ASCII)


class FrameRate(NamedTuple):
    rate: Fraction
    drop_frame: bool | None  # None where the text does not say.


def parse_rate(text: str) -> FrameRate:
    """Reads `25`, `23.98`, `30000/1001`, `29.97df` or `29.97ndf`."""
    found = _RATE.fullmatch(" ".join(text.lower().split()))
    rate = Fraction(found[1].replace(",", ".")) if found else Fraction(0)
    if not found or not 1 <= rate < 1000:
        raise ParseError(f"{text.strip()[:40]!r} is not a frame rate; write one such as 25, 23.976 or 29.97df")
    rate = next((exact for exact in _NTSC_RATES if abs(exact - rate) < _ROUNDED), rate)
    if found[2] == "df" and rate not in _DROP_FRAME_RATES:
        raise ParseError(f"{text.strip()!r} is not a frame rate: drop-frame timecode is for 29.97 and 59.94")
    return FrameRate(rate, found[2] == "df" if found[2] else None)


def standard_rate(frames_per_second: float) -> Fraction:
    """The rate that a file with this average rate aims at."""
    rate = Fraction(frames_per_second).limit_denominator(1001)
    nearest = min(_STANDARD_RATES, key=lambda standard: abs(standard - rate))
    return nearest if rate.denominator > 1 and abs(nearest / rate - 1) < _STRAY else rate


def split_timecode(text: str, line: int | None = None) -> tuple[int, int, int, int]:
    """Its hours, minutes, seconds and frames. As in an editing program, the separators may be left out."""
    found = _LABEL.fullmatch(text.strip())
    if not found:
        raise ParseError(f"{text.strip()[:40]!r} is not a timecode; write it as in 01:00:02:12", line)
    hours, minutes, seconds, frames = (int(part) for part in found.groups() if part)
    if minutes > 59 or seconds > 59:
        raise ParseError(f"the timecode {text.strip()!r} has more than 59 minutes or seconds", line)
    return hours, minutes, seconds, frames


def join_timecode(hours: int, minutes: int, seconds: int, frames: int, drop_frame: bool = False) -> str:
    return f"{hours:02}:{minutes:02}:{seconds:02}{';' if drop_frame else ':'}{frames:02}"


@dataclass(frozen=True)
class FrameClock:
    """Converts between a video's timecodes and milliseconds from its first frame, whose timecode is `start`.

    Drop-frame timecode keeps up with real time by skipping the first labels of nine minutes in ten.
    Hours go on past 23.
    """

    rate: Fraction
    drop_frame: bool = False
    start: str = ZERO

    def __post_init__(self) -> None:
        if self.drop_frame and self.rate not in _DROP_FRAME_RATES:
            raise ParseError(f"drop-frame timecode is for 29.97 and 59.94 frames a second, and not {self.rate_number}")
        object.__setattr__(self, "start", self._label(self.start_frame))

    @classmethod
    def of(cls, fps: str, start: str = "") -> Self:
        """From what a user types. Where `fps` does not say, a semicolon in `start` means drop-frame."""
        rate, drop_frame = parse_rate(fps)
        return cls(rate, ";" in start if drop_frame is None else drop_frame, start.strip() or ZERO)

    @classmethod
    def nearest(cls, rate: Fraction, drop_frame: bool, start: str) -> Self:
        """For a start that was not chosen for this rate: its label may not exist, and then its second's last stands."""
        drop_frame = drop_frame and rate in _DROP_FRAME_RATES
        with suppress(ParseError):
            return cls(rate, drop_frame, start)
        return cls(rate, drop_frame, join_timecode(*split_timecode(start)[:3], math.ceil(rate) - 1))

    @cached_property
    def timebase(self) -> int:
        """How many labels a second of timecode has: 30 at 29.97 frames a second."""
        return math.ceil(self.rate)

    @property
    def is_ntsc(self) -> bool:
        return self.rate in _NTSC_RATES

    @property
    def can_drop_frames(self) -> bool:
        return self.rate in _DROP_FRAME_RATES

    @property
    def rate_number(self) -> str:
        return f"{float(self.rate):.3f}".rstrip("0").rstrip(".")

    @property
    def fps(self) -> str:
        """The rate as `parse_rate` reads it, such as `25` or `29.97df`."""
        if self.can_drop_frames:
            return self.rate_number + ("df" if self.drop_frame else "ndf")
        return self.rate_number if self.is_ntsc or Fraction(self.rate_number) == self.rate else str(self.rate)

    @property
    def title(self) -> str:
        """For people to read, as in `29.97 fps drop-frame`."""
        counting = " drop-frame" if self.drop_frame else " non-drop-frame" if self.can_drop_frames else ""
        return f"{self.rate_number} fps{counting}"

    @cached_property
    def start_frame(self) -> int:
        """How many frames `start` is after 00:00:00:00."""
        return self._count(self.start)

    def frame_at(self, time_ms: int) -> int:
        """The frame on show, counted from 0. A frame's time is rounded, so it may begin half a millisecond early."""
        return (2 * time_ms + 1) * self.rate.numerator // (2000 * self.rate.denominator)

    def nearest_frame(self, time_ms: int) -> int:
        """The frame that begins nearest to this time."""
        return round(time_ms * self.rate / 1000)

    def ms_of(self, frame: int) -> int:
        return math.floor(frame * 1000 / self.rate + Fraction(1, 2))

    def format(self, time_ms: int) -> str:
        return self.timecode_of(self.frame_at(max(0, time_ms)))

    def timecode_of(self, frame: int) -> str:
        return self._label(self.start_frame + frame)

    def format_length(self, frames: int) -> str:
        """A duration, in which no label is skipped."""
        return FrameClock(self.rate).timecode_of(frames)

    def parse(self, text: str, line: int | None = None) -> int:
        """When the frame with this timecode begins. The clock, and not the separator, says whether it is drop-frame."""
        frame = self._count(text, line) - self.start_frame
        if frame < 0:
            raise ParseError(f"the timecode {text.strip()!r} is before the video's start, {self.start}", line)
        return self.ms_of(frame)

    @property
    def _dropped(self) -> int:
        """The labels that a minute skips."""
        return self.timebase // 15 if self.drop_frame else 0

    def _count(self, text: str, line: int | None = None) -> int:
        hours, minutes, seconds, frames = split_timecode(text, line)
        if frames >= self.timebase:
            last = f"at {self.rate_number} frames a second the last is {self.timebase - 1}"
            raise ParseError(f"the timecode {text.strip()!r} names frame {frames}, but {last}", line)
        if frames < self._dropped and seconds == 0 and minutes % 10:
            first = join_timecode(hours, minutes, 0, self._dropped, drop_frame=True)
            raise ParseError(f"drop-frame timecode has no {text.strip()!r}: that minute begins at {first}", line)
        minutes += 60 * hours
        return (60 * minutes + seconds) * self.timebase + frames - self._dropped * (minutes - minutes // 10)

    def _label(self, count: int) -> str:
        short_minute = 60 * self.timebase - self._dropped
        tens, rest = divmod(count, 10 * short_minute + self._dropped)
        count += self._dropped * (9 * tens + max(0, rest - self._dropped) // short_minute)
        seconds, frames = divmod(count, self.timebase)
        return join_timecode(seconds // 3600, seconds // 60 % 60, seconds % 60, frames, self.drop_frame)
