"""When each line is spoken, and how fast. Lines never overlap, and none is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from commentary_studio.core.base.timecodes import LONGEST_MS
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.line_takes import as_heard, chosen_take
from commentary_studio.core.domain.quiet import NOWHERE, Quiet
from commentary_studio.core.media.loudness import as_gain

FASTEST = 1.3
DUCKED = 0.25  # 12 dB down.
BREATH_MS = 80  # A line tries to end this long before the next one starts.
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

    @property
    def level_db(self) -> float:
        return details_of(self.line).level_db or 0


class Limit(NamedTuple):
    """What a line must be over before."""

    time_ms: int
    aim_ms: int  # It leaves a breath before another line.
    beyond: str  # Where the line runs if it is not, in words.


def schedule(
    lines: Sequence[Utterance], lengths_ms: Sequence[int], end_ms: int | None, quiet: Quiet = NOWHERE
) -> list[Slot]:
    """A line may use the gap after it, then speeds up. If that is not enough it is flagged, and the next one waits."""
    slots: list[Slot] = []
    for line, following, natural_ms in zip(lines, [*lines[1:], None], lengths_ms, strict=False):
        slots.append(_slot_for(line, following, natural_ms, slots[-1].end_ms if slots else 0, end_ms, quiet))
    return slots


def tight_slots(
    lines: Sequence[Utterance], lengths_ms: Sequence[int], end_ms: int | None, quiet: Quiet = NOWHERE
) -> dict[str, Slot]:
    """The slots of `schedule` that are hurried or have a problem, by their lines' ids. It is quick on long tracks."""
    tight = {}
    free_from_ms = 0
    for line, following, natural_ms in zip(lines, [*lines[1:], None], lengths_ms, strict=False):
        over_ms = line.start_ms + natural_ms
        if (
            following
            and free_from_ms <= line.start_ms
            and "take" not in line.details
            and "take" not in following.details
        ):
            span = quiet.next_span(line.start_ms)
            if over_ms <= following.start_ms - BREATH_MS and (span is None or over_ms <= span[0]):
                free_from_ms = over_ms
                continue
        slot = _slot_for(line, following, natural_ms, free_from_ms, end_ms, quiet)
        free_from_ms = slot.end_ms
        if slot.problem or slot.speed > 1:
            tight[line.id] = slot
    return tight


def _slot_for(
    line: Utterance, following: Utterance | None, natural_ms: int, free_from_ms: int, end_ms: int | None, quiet: Quiet
) -> Slot:
    heard = as_heard(line)
    start_ms = max(heard.start_ms, free_from_ms)
    limit = limit_of(heard, start_ms, following and as_heard(following), end_ms, quiet)
    slot = hurried(heard, start_ms, natural_ms, limit.aim_ms)
    problem = _problem(slot, limit.time_ms, limit.beyond)
    if not problem and (collision := quiet.collision(slot.start_ms, slot.end_ms)):
        problem = f"Spoken over {collision}"
    return Slot(line, slot.start_ms, slot.length_ms, slot.speed, problem)


def limit_of(line: Utterance, start_ms: int, following: Utterance | None, end_ms: int | None, quiet: Quiet) -> Limit:
    if following:
        limit = Limit(following.start_ms, following.start_ms - BREATH_MS, "into the next line's time")
    else:
        last_ms = max(end_ms, line.end_ms) if end_ms else LONGEST_MS
        limit = Limit(last_ms, last_ms, "past the end")
    span = quiet.next_span(start_ms)
    if span and start_ms < span[0] < limit.time_ms:
        return Limit(span[0], span[0], f"into {quiet.collision(*span) or 'speech in the video'}")
    return limit


def fastest(line: Utterance) -> float:
    """How far a line may be sped up to fit. A person's take, or a speed that the user set, is left as it is."""
    is_set = "speed" in line.details and details_of(line).speed is not None
    return 1.0 if is_set or chosen_take(line) else FASTEST


def hurried(line: Utterance, start_ms: int, natural_ms: int, limit_ms: int) -> Slot:
    """Speeds the line up, as far as is allowed, so that it ends by `limit_ms`."""
    room_ms = max(1, limit_ms - start_ms)
    speed = min(max(1.0, natural_ms / room_ms), fastest(line))
    return Slot(line, start_ms, length_ms=round(natural_ms / speed), speed=speed)


def _problem(slot: Slot, latest_end_ms: int, beyond: str) -> str:
    over_ms = slot.end_ms - latest_end_ms
    if over_ms > 0:
        runs = f"runs {_in_seconds(over_ms)} {beyond}"
        if take := chosen_take(slot.line):
            return f"Take {take.number} is too long: it {runs}"
        pace = f"even at {FASTEST}×" if slot.speed > 1 else "at its own speed"
        return f"Too long to speak {pace}: it {runs}"
    late_ms = slot.start_ms - slot.line.start_ms
    if late_ms:
        return f"Spoken {_in_seconds(late_ms)} late, after the line before"
    return ""


def _in_seconds(duration_ms: int) -> str:
    """It never says 0.0 s."""
    return f"{max(0.1, duration_ms / 1000):.1f} s"


def ducking(slots: Sequence[Slot], times_ms: np.ndarray, ducked: float = DUCKED) -> np.ndarray:
    """The gain for the video's own sound at each time: down just before a line, and back up after it.

    `ducked` is the gain under a line that has no ducking of its own.
    """
    gains = np.ones(len(times_ms))
    for slot in slots:
        down_from_ms = slot.start_ms - _DUCK_IN_MS
        up_by_ms = slot.end_ms + _DUCK_OUT_MS
        if down_from_ms < times_ms[-1] and up_by_ms > times_ms[0]:
            corners = (down_from_ms, slot.start_ms, slot.end_ms, up_by_ms)
            duck_db = details_of(slot.line).duck_db
            low = ducked if duck_db is None else as_gain(-duck_db)
            gains = np.minimum(gains, np.interp(times_ms, corners, (1, low, low, 1)))
    return gains
