"""When to speak, from changes in the features and from motion. It needs no training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from commentary_studio.core.jobs import Span
from commentary_studio.models.features.base import PROBE_STEP_MS, VECTOR_STEP_MS, Features, Floats

PAUSE_MS = 840  # People's mean pause between lines.
_SHORTEST_MS = 2000  # Time for six words.
_LONGEST_MS = 6200  # With the pause, the 7 s that people take from one line to the next.
_LOOK_AHEAD_MS = 15_000  # Nothing later than this can move a line, so lines are given out as the video streams by.
_AHEAD, _RECENT, _REMEMBERED = 4, 10, 60  # In vectors.
_FAMILIAR = 0.06  # The cosine distance between two sights of one still scene.
_OPENING_STRENGTH = 0.45  # The first frame gets a line, unless a cut follows it at once.


@dataclass(frozen=True)
class Pace:
    usual_gap_ms: float
    least_gap_ms: float
    least_novelty: float
    least_motion: float

    @classmethod
    def of(cls, talkativeness: float) -> "Pace":
        def scaled(quiet: float, usual: float, chatty: float) -> float:
            return float(np.interp(talkativeness, [0, 0.5, 1], [quiet, usual, chatty]))

        return cls(
            scaled(20_000, 7200, 3800), scaled(9000, 4000, 2800), scaled(0.4, 0.17, 0.1), scaled(0.08, 0.035, 0.02)
        )


class ChangeTiming:
    def spans(self, chunks: Iterable[Features], talkativeness: float, scores: dict[int, float]) -> Iterator[Span]:
        """`scores` is filled with each moment's pull, from 0 to 1, for the user to inspect."""
        pace = Pace.of(talkativeness)
        window: Features | None = None
        last: Span | None = None
        for chunk in chunks:
            window = chunk if window is None else _recent(window).followed_by(chunk)
            fresh = window.times_ms >= chunk.times_ms[0] - _AHEAD * VECTOR_STEP_MS
            scores |= zip(window.times_ms[fresh].tolist(), _novelty(window)[fresh].tolist(), strict=True)
            for span in _plan(window, last, pace):
                if span[0] < window.end_ms - _LOOK_AHEAD_MS:
                    yield (last := span)
        if window is not None:
            yield from _plan(window, last, pace)


def _recent(window: Features) -> Features:
    return window.between(window.end_ms - _LOOK_AHEAD_MS - _REMEMBERED * VECTOR_STEP_MS, window.end_ms)


def _plan(window: Features, last: Span | None, pace: Pace) -> list[Span]:
    """The spans after `last`: one at each main change, and more between them while things move."""
    novelty = _novelty(window)
    first_ms = int(window.times_ms[0])
    earliest = max(last[0] + pace.least_gap_ms, last[1]) if last else first_ms
    changes = [(strength, time) for strength, time in _changes(window, novelty, pace) if time >= earliest]
    changes = [change for change in changes if change[1] <= window.end_ms - _SHORTEST_MS]
    starts = _strongest_apart(changes if last else [*changes, (_OPENING_STRENGTH, first_ms)], pace.least_gap_ms)
    anchors = [last[0], *starts] if last else starts
    for start, limit in zip(anchors, [*anchors[1:], window.end_ms + PAUSE_MS], strict=True):
        starts = sorted([*starts, *_fill(window, novelty, start, limit, earliest, pace)])
    limits = [start - PAUSE_MS for start in starts[1:]] + [window.end_ms]
    return [(start, min(start + _LONGEST_MS, limit)) for start, limit in zip(starts, limits, strict=False)]


def _novelty(window: Features) -> Floats:
    """How unlike the last ten seconds the next few are. Cutting back and forth within a scene scores low."""
    distances = 1 - window.vectors @ window.vectors.T
    scores = [distances[i : i + _AHEAD, max(0, i - _RECENT) : i].min(axis=1).mean() for i in range(1, len(distances))]
    return np.array([0, *scores], dtype=np.float32)


def _changes(window: Features, novelty: Floats, pace: Pace) -> Iterator[tuple[float, int]]:
    padded = np.pad(novelty, 1)
    for index in np.flatnonzero(
        (novelty >= pace.least_novelty) & (novelty >= padded[:-2]) & (novelty > padded[2:])
    ).tolist():
        if not _is_familiar(window, index):
            time, sharpness = _exact_moment(window, index)
            yield float(novelty[index]) + 0.25 * sharpness, time


def _is_familiar(window: Features, index: int) -> bool:
    """The picture is going back to one already seen, as when someone leaves a room."""
    ahead, past = window.vectors[index : index + _AHEAD], window.vectors[max(0, index - _REMEMBERED) : index]
    return bool(np.median((1 - ahead @ past.T).min(axis=1)) < _FAMILIAR)


def _exact_moment(window: Features, index: int) -> tuple[int, float]:
    """Vectors place a change within a second; the probes place it within a quarter."""
    time = int(window.times_ms[index])
    near = window.between(time - VECTOR_STEP_MS + 1, time + 1)
    change = (near.colour_change + near.motion) / 2
    return int(near.probe_times_ms[change.argmax()]), float(change.max())


def _strongest_apart(changes: list[tuple[float, int]], gap_ms: float) -> list[int]:
    chosen: list[int] = []
    for _, time in sorted(changes, reverse=True):
        if all(abs(time - other) >= gap_ms for other in chosen):
            chosen.append(time)
    return sorted(chosen)


def _fill(window: Features, novelty: Floats, start: int, limit: int, earliest: float, pace: Pace) -> Iterator[int]:
    times = window.probe_times_ms
    second = VECTOR_STEP_MS // PROBE_STEP_MS
    motion_ahead = np.convolve(window.motion, np.ones(second) / second)[second - 1 :]
    interest = np.interp(times, window.times_ms, novelty)
    while True:
        allowed = (times >= max(start + 0.75 * pace.usual_gap_ms, earliest)) & (times <= limit - pace.least_gap_ms)
        moving = np.flatnonzero(allowed & (motion_ahead >= pace.least_motion))
        if not len(moving):
            return
        soon = moving[times[moving] <= max(start + 1.2 * pace.usual_gap_ms, times[moving[0]])]
        start = int(times[soon[interest[soon].argmax()]])
        yield start
