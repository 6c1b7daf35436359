"""When each line is spoken, and how fast. Lines never overlap, and none is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from commentary_studio.core.domain.commentary import Utterance

FASTEST = 1.3
DUCKED = 0.25  # 12 dB down.
_BREATH_MS = 80
_DUCK_IN_MS, _DUCK_OUT_MS = 150, 400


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
    limits = [line.start_ms - _BREATH_MS for line in lines[1:]]
    for index, (line, natural_ms) in enumerate(zip(lines, lengths_ms, strict=True)):
        start_ms = max(line.start_ms, slots[-1].end_ms if slots else 0)
        is_last = index == len(limits)
        limit_ms = limits[index] if not is_last else max(end_ms, line.end_ms) if end_ms else start_ms + natural_ms
        speed = min(max(1.0, natural_ms / max(1, limit_ms - start_ms)), FASTEST)
        length_ms = round(natural_ms / speed)
        over_ms = start_ms + length_ms - limit_ms - (0 if is_last else _BREATH_MS)
        slots.append(Slot(line, start_ms, length_ms, speed, _problem(start_ms - line.start_ms, over_ms, is_last)))
    return slots


def _problem(late_ms: int, over_ms: int, is_last: bool) -> str:
    if over_ms > 0:
        beyond = "past the end" if is_last else "into the next line's time"
        return f"Too long to speak even at {FASTEST}×: it runs {max(0.1, over_ms / 1000):.1f} s {beyond}"
    return f"Spoken {max(0.1, late_ms / 1000):.1f} s late, after the line before" if late_ms else ""


def ducking(slots: Sequence[Slot], times_ms: np.ndarray) -> np.ndarray:
    """The gain for the video's own sound at each time: down just before a line, and back up after it."""
    gains = np.ones(len(times_ms))
    for slot in slots:
        corners = slot.start_ms - _DUCK_IN_MS, slot.start_ms, slot.end_ms, slot.end_ms + _DUCK_OUT_MS
        if corners[0] < times_ms[-1] and corners[-1] > times_ms[0]:
            gains = np.minimum(gains, np.interp(times_ms, corners, (1, DUCKED, DUCKED, 1)))
    return gains
