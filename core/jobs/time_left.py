"""Estimating how long a job has to go."""

import time
from collections.abc import Callable

from commentary_studio.core.jobs.messages import Progress

_SETTLE_SECONDS = 3.0  # The pace of the first moments says little about the rest.
_ROUNDING_SECONDS = 5
_MINUTES_FROM_SECONDS = 90
_HOURS_FROM_SECONDS = 90 * 60


class TimeLeft:
    """Extrapolates from the pace so far. Watching and writing take turns on one scale; a download has its own."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._scale: tuple[bool, float] | None = None
        self._began_at = 0.0
        self._done_at_start = 0.0
        self._done = 0.0
        self._ends_at: float | None = None

    def update(self, progress: Progress) -> None:
        now = self._clock()
        scale = progress.stage == "download", progress.total
        if scale != self._scale or progress.stage == "live":
            self._scale = scale
            self._began_at = now
            self._done_at_start = progress.done
            self._ends_at = None
        elif progress.done > self._done and now - self._began_at >= _SETTLE_SECONDS:
            pace = (now - self._began_at) / (progress.done - self._done_at_start)
            self._ends_at = now + pace * (progress.total - progress.done)
        self._done = progress.done

    def describe(self) -> str:
        return "" if self._ends_at is None else f"{rough_duration(self._ends_at - self._clock())} left"


def rough_duration(seconds: float) -> str:
    seconds = max(1, round(seconds / _ROUNDING_SECONDS)) * _ROUNDING_SECONDS
    if seconds < _MINUTES_FROM_SECONDS:
        return f"about {seconds} s"
    if seconds < _HOURS_FROM_SECONDS:
        return f"about {round(seconds / 60)} min"
    return f"about {seconds / 3600:.1f} h"
