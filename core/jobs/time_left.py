"""Estimating how long a job has to go."""

import time
from collections.abc import Callable

from commentary_studio.core.jobs.messages import Progress

_SETTLE_SECONDS = 3.0


class TimeLeft:
    """Extrapolates from the pace so far. Watching and writing take turns on one scale; a download has its own."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._scale: tuple[bool, float] | None = None
        self._began_at = self._began_with = self._done = 0.0
        self._ends_at: float | None = None

    def update(self, progress: Progress) -> None:
        now, scale = self._clock(), (progress.stage == "download", progress.total)
        if scale != self._scale or progress.stage == "live":
            self._scale, self._began_at, self._began_with, self._ends_at = scale, now, progress.done, None
        elif progress.done > self._done and now - self._began_at >= _SETTLE_SECONDS:
            pace = (now - self._began_at) / (progress.done - self._began_with)
            self._ends_at = now + pace * (progress.total - progress.done)
        self._done = progress.done

    def describe(self) -> str:
        return "" if self._ends_at is None else f"{rough_duration(self._ends_at - self._clock())} left"


def rough_duration(seconds: float) -> str:
    seconds = max(5, round(seconds / 5) * 5)
    if seconds < 90:
        return f"about {seconds} s"
    return f"about {round(seconds / 60)} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"
