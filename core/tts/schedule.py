"""When each line is spoken, and how fast. Lines never overlap, and none is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from commentary_studio.core.domain.commentary import Utterance

FASTEST = 1.3
DUCKED = 0.25  # 12 dB down.
_BREATH_MS = 80  # A line tries to end this long before the next one starts.
_DUCK_IN_MS = 150
_DUCK_OUT_MS = 400


@dataclass(frozen=True)
class Slot:
    line: Utterance
    start_ms: int
    length_ms: int
    speed: float
    problem: str = ""

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.length_ms


def schedule(lines: Sequence[Utterance], lengths_ms: Sequence[int], end_ms: int | None) -> list[Slot]:
    """A line may use the gap after it, then speeds up. If that is not enough it is flagged, and the next one waits."""
    slots: list[Slot] = []
    free_from_ms = 0
    for index, (line, natural_ms) in enumerate(zip(lines, lengths_ms, strict=True)):
        start_ms = max(line.start_ms, free_from_ms)
        if index + 1 < len(lines):
            next_start_ms = lines[index + 1].start_ms
            slot = _fitted(line, start_ms, natural_ms, next_start_ms - _BREATH_MS)
            problem = _problem(slot, next_start_ms, "into the next line's time")
        else:
            limit_ms = max(end_ms, line.end_ms) if end_ms else start_ms + natural_ms
            slot = _fitted(line, start_ms, natural_ms, limit_ms)
            problem = _problem(slot, limit_ms, "past the end")
        slots.append(replace(slot, problem=problem))
        free_from_ms = slot.end_ms
    return slots


def _fitted(line: Utterance, start_ms: int, natural_ms: int, limit_ms: int) -> Slot:
    """Speeds the line up, as far as is allowed, so that it ends by `limit_ms`."""
    room_ms = max(1, limit_ms - start_ms)
    speed = min(max(1.0, natural_ms / room_ms), FASTEST)
    return Slot(line, start_ms, length_ms=round(natural_ms / speed), speed=speed)


def _problem(slot: Slot, latest_end_ms: int, beyond: str) -> str:
    over_ms = slot.end_ms - latest_end_ms
    if over_ms > 0:
        return f"Too long to speak even at {FASTEST}×: it runs {_in_seconds(over_ms)} {beyond}"
    late_ms = slot.start_ms - slot.line.start_ms
    if late_ms:
        return f"Spoken {_in_seconds(late_ms)} late, after the line before"
    return ""


def _in_seconds(duration_ms: int) -> str:
    """It never says 0.0 s."""
    return f"{max(0.1, duration_ms / 1000):.1f} s"


def ducking(slots: Sequence[Slot], times_ms: np.ndarray) -> np.ndarray:
    """The gain for the video's own sound at each time: down just before a line, and back up after it."""
    gains = np.ones(len(times_ms))
    for slot in slots:
        down_from_ms = slot.start_ms - _DUCK_IN_MS
        up_by_ms = slot.end_ms + _DUCK_OUT_MS
        if down_from_ms < times_ms[-1] and up_by_ms > times_ms[0]:
            corners = (down_from_ms, slot.start_ms, slot.end_ms, up_by_ms)
            gains = np.minimum(gains, np.interp(times_ms, corners, (1, DUCKED, DUCKED, 1)))
    return gains
