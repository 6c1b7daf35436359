"""Where things are on the timeline."""

from dataclasses import dataclass

import numpy as np

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.jobs.lines import TIMING_SCORES

HEADER_WIDTH = 190
RULER_HEIGHT = 22
FILM_HEIGHT = 46
TRACKS_TOP = RULER_HEIGHT + FILM_HEIGHT
TRACK_HEIGHT = 46
WAVE_HEIGHT = 32
BUTTON_SIZE = 20
FINEST_MS_PER_PIXEL = 1.0
_MARGIN = 4


@dataclass
class Scale:
    """Times to pixels and back."""

    left_ms: float = 0
    ms_per_pixel: float = 20

    def x(self, time_ms: float) -> int:
        # Qt's coordinates are 32-bit, and a long line at a fine zoom would overflow them.
        return round(min(max(HEADER_WIDTH + (time_ms - self.left_ms) / self.ms_per_pixel, -20_000), 20_000))

    def time(self, x: float) -> int:
        return round(self.left_ms + (x - HEADER_WIDTH) * self.ms_per_pixel)


class TrackLayout:
    """A track's times as arrays, so that finding what is in view does not loop over its lines."""

    def __init__(self, track: Track, flags: dict[str, str], doubts: dict[str, float], *, with_scores: bool) -> None:
        self.track, self.flags = track, flags
        self.scores = np.array(track.origin.get(TIMING_SCORES, ()) if with_scores else (), np.uint8)
        self.height = TRACK_HEIGHT + WAVE_HEIGHT * (track.kind == "recorded" or len(self.scores) > 0)
        lines = track.utterances
        self.starts = np.array([line.start_ms for line in lines], dtype=np.int64)
        self.ends = np.array([line.end_ms for line in lines], dtype=np.int64)
        self.flagged = np.array([line.id in flags for line in lines], dtype=bool)
        self.doubtful = np.array([line.id in doubts for line in lines], dtype=bool)
        self._reach = np.maximum.accumulate(self.ends)
        self._lanes = _lanes(lines) if (self.starts[1:] < self._reach[:-1]).any() else {}

    def between(self, start_ms: int, end_ms: int) -> list[int]:
        first, last = np.searchsorted(self._reach, start_ms, "right"), np.searchsorted(self.starts, end_ms, "right")
        return (first + np.flatnonzero(self.ends[first:last] > start_ms)).tolist()  # type: ignore[no-any-return]

    def rows(self, index: int) -> tuple[int, int]:
        """The top and height of a line within its track. Overlapping lines share the height."""
        lane, count = self._lanes.get(index, (0, 1))
        height = max(4, (TRACK_HEIGHT - 2 * _MARGIN) // count)
        return min(_MARGIN + lane * height, TRACK_HEIGHT - _MARGIN - height), height


def _lanes(lines: tuple[Utterance, ...]) -> dict[int, tuple[int, int]]:
    """Each overlapping line's lane, and how many lanes its cluster has."""
    placed: dict[int, tuple[int, int]] = {}
    cluster: dict[int, int] = {}
    lane_ends: list[int] = []
    for index, line in enumerate((*lines, None)):
        if line is None or line.start_ms >= max(lane_ends, default=0):
            if len(lane_ends) > 1:
                placed |= {member: (lane, len(lane_ends)) for member, lane in cluster.items()}
            cluster, lane_ends = {}, []
        if line is not None:
            lane = next((lane for lane, end in enumerate(lane_ends) if end <= line.start_ms), len(lane_ends))
            lane_ends[lane : lane + 1] = [line.end_ms]
            cluster[index] = lane
    return placed
