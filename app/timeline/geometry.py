"""Where things are on the timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from commentary_studio.app.widgets.theme import Colours, colours, speaker_colours
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.origin import origin_of

HEADER_WIDTH = 180
RULER_HEIGHT = 22
FILM_HEIGHT = 40
WAVE_HEIGHT = 44
SOUND_TOP = RULER_HEIGHT + FILM_HEIGHT
TRACKS_TOP = SOUND_TOP + WAVE_HEIGHT
TRACK_HEIGHT = 46
_MARGIN = 4  # Above and below a track's lines.
_LEAST_LANE_HEIGHT = 4
_FURTHEST_X = 20_000  # Qt's coordinates are 32-bit, and a long line at a fine zoom would overflow them.


@dataclass
class Scale:
    """Converts times to pixels and back."""

    left_ms: float = 0
    ms_per_pixel: float = 20

    def x(self, time_ms: float) -> int:
        x = HEADER_WIDTH + (time_ms - self.left_ms) / self.ms_per_pixel
        return round(min(max(x, -_FURTHEST_X), _FURTHEST_X))

    def time(self, x: float) -> int:
        return round(self.left_ms + (x - HEADER_WIDTH) * self.ms_per_pixel)


class Lane(NamedTuple):
    """The part of a track's height that a line is drawn in. Overlapping lines share the height."""

    top: int
    height: int


def _lane(number: int, count: int) -> Lane:
    height = max(_LEAST_LANE_HEIGHT, (TRACK_HEIGHT - 2 * _MARGIN) // count)
    return Lane(top=min(_MARGIN + number * height, TRACK_HEIGHT - _MARGIN - height), height=height)


_ONLY_LANE = _lane(0, 1)


class TrackLayout:
    """Holds a track's times as arrays, so that finding what is in view does not loop over its lines."""

    def __init__(self, track: Track, flags: dict[str, str], doubts: dict[str, float], *, with_scores: bool) -> None:
        self.track = track
        self.flags = flags
        self._speaker_colours: tuple[Colours | None, dict[str, str]] = None, {}  # With the theme that they are for.
        scores = origin_of(track).timing_scores if with_scores else None
        self.scores = np.array(scores or (), np.uint8)
        self.has_waves = track.kind == "recorded" or len(self.scores) > 0
        self.height = TRACK_HEIGHT + WAVE_HEIGHT if self.has_waves else TRACK_HEIGHT
        lines = track.utterances
        self.starts = np.array([line.start_ms for line in lines], dtype=np.int64)
        self.ends = np.array([line.end_ms for line in lines], dtype=np.int64)
        self.flagged = np.array([line.id in flags for line in lines], dtype=bool)
        self.doubtful = np.array([line.id in doubts for line in lines], dtype=bool)
        self._latest_ends = np.maximum.accumulate(self.ends)  # Unlike the ends, these are sorted.
        has_overlaps = (self.starts[1:] < self._latest_ends[:-1]).any()
        self._lanes = _lanes(lines) if has_overlaps else []

    @property
    def speaker_colours(self) -> dict[str, str]:
        if self._speaker_colours[0] is not colours():
            self._speaker_colours = colours(), speaker_colours(self.track)
        return self._speaker_colours[1]

    def between(self, start_ms: int, end_ms: int) -> list[int]:
        """The indices of the lines that reach into this span."""
        first = np.searchsorted(self._latest_ends, start_ms, "right")
        last = np.searchsorted(self.starts, end_ms, "right")
        indices: list[int] = (first + np.flatnonzero(self.ends[first:last] > start_ms)).tolist()
        return indices

    def lane(self, index: int) -> Lane:
        return self._lanes[index] if self._lanes else _ONLY_LANE


def _lanes(lines: Sequence[Utterance]) -> list[Lane]:
    lanes = []
    for group in _overlapping_groups(lines):
        numbers = _lane_numbers(group)
        count = max(numbers) + 1
        lanes += [_lane(number, count) for number in numbers]
    return lanes


def _overlapping_groups(lines: Sequence[Utterance]) -> Iterator[list[Utterance]]:
    """Splits the lines wherever all the earlier ones have ended."""
    group: list[Utterance] = []
    latest_end_ms = 0
    for line in lines:
        if group and line.start_ms >= latest_end_ms:
            yield group
            group = []
        group.append(line)
        latest_end_ms = max(latest_end_ms, line.end_ms)
    yield group


def _lane_numbers(lines: Sequence[Utterance]) -> list[int]:
    """Each line takes the first lane that is free when it starts."""
    numbers = []
    lane_ends: dict[int, int] = {}
    for line in lines:
        free = (number for number, end_ms in lane_ends.items() if end_ms <= line.start_ms)
        number = next(free, len(lane_ends))
        lane_ends[number] = line.end_ms
        numbers.append(number)
    return numbers
