"""What the user says about how files are to be read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.formats.timing import Timing

Unit = Literal["s", "ms", "min", "mm.ss", "frames", "us", "ticks", "mm:ss", "hh:mm:ss"]
UNITS: dict[str, str] = {  # Each in words. The last two say what a time such as 1:05:00 is.
    "s": "seconds",
    "ms": "milliseconds",
    "min": "minutes",
    "mm.ss": "minutes.seconds",
    "frames": "frames",
    "us": "microseconds",
    "ticks": "ticks of 100 ns",
    "mm:ss": "minutes and seconds",
    "hh:mm:ss": "hours, minutes and seconds",
}
COLUMNS = ("video", "start", "end", "duration", "text", "speaker", "track", "annotator", "split")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left empty is found from the file, which is refused if it does not settle the matter."""

    encoding: str = ""  # Any name that Python knows.
    headings: Mapping[str, str] = field(default_factory=dict)  # A table's, by their `COLUMNS`; "" is no column.
    unit: Unit | None = None  # Of a table's times, where their heading names none.
    timing: Timing = field(default_factory=Timing)
    tell: Callable[[str], None] = field(default=lambda text: None, compare=False)  # Hears which columns were used.

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if unknown := [column for column in self.headings if column not in COLUMNS]:
            raise StudioError(f"a column is one of {', '.join(COLUMNS)}, not {unknown[0]!r}")
        if self.unit not in (None, *UNITS):
            raise StudioError(f"a unit of time is s or ms, or else {', '.join([*UNITS][2:])}, not {self.unit!r}")

    def timed_by(self, timing: Timing) -> "ReadOptions":
        """The same options with another timing."""
        return replace(self, timing=timing)


def check_encoding(name: str) -> str:
    """Returns the name if it is empty or that of a text encoding, and otherwise raises a `StudioError`."""
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError, TypeError) as error:
        raise StudioError(f"{name!r} is not an encoding; give one such as utf-8, cp1250 or shift_jis") from error
    return name
