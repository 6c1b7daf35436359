"""A score, kept as sums over its lines or videos so that it can be resampled."""

from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.float64]

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 100  # More would take too much memory on a large set.
_LEAST_UNITS = 5  # With fewer lines or videos, an interval means nothing.


class Unscorable(Exception):
    """Says why there is no score, which is not the same as a score of zero."""


@dataclass(frozen=True)
class Measure:
    """`counts` has a row for each unit, which is a line or a video.

    `reduce` takes the sum of any of those rows, or a stack of such sums, and gives the score of those units.
    """

    counts: Numbers  # (units, sums)
    reduce: Callable[[Numbers], Numbers]
    overall: float | None = None  # Where the whole set's score is not made of its units' scores.

    @property
    def value(self) -> float:
        return float(self.reduce(self.counts.sum(0))) if self.overall is None else self.overall

    @property
    def each(self) -> Numbers:
        return self.reduce(self.counts)


def share(part: Numbers, whole: Numbers) -> Numbers:
    """A division that gives zero for a share of nothing."""
    return part / np.where(whole > 0, whole, 1)


def mean_of(values: ArrayLike, scale: float = 1) -> Measure:
    column = np.asarray(values, float)
    return Measure(np.stack([column, np.ones_like(column)], 1), lambda sums: scale * share(sums[..., 0], sums[..., 1]))


def combined(parts: Sequence[Measure], weights: Sequence[float]) -> Measure:
    """The weighted sum of measures of the same units."""
    edges = np.cumsum([part.counts.shape[1] for part in parts])[:-1]

    def reduce(sums: Numbers) -> Numbers:
        pieces = zip(parts, np.split(sums, edges, axis=-1), weights, strict=True)
        return np.asarray(sum(part.reduce(piece) * weight for part, piece, weight in pieces))

    return Measure(np.hstack([part.counts for part in parts]), reduce)


@dataclass(frozen=True)
class Score:
    name: str  # Its key in JSON output, which must never change.
    title: str
    value: float | None
    why: str = ""  # The reason, if there is no value.
    measure: Measure | None = field(default=None, compare=False)
    units: Sequence[Hashable] = field(default=(), compare=False)  # What each row of the measure is about.


def attempt(name: str, title: str, compute: Callable[[], Measure | float], units: Sequence[Hashable] = ()) -> Score:
    """The score that `compute` gives, or one without a value that says why."""
    try:
        found = compute()
    except Unscorable as error:
        return Score(name, title, None, str(error))
    if isinstance(found, Measure):
        return Score(name, title, found.value, measure=found, units=units)
    return Score(name, title, found)


@dataclass(frozen=True)
class Difference:
    value: float | None
    interval: tuple[float, float] | None = None  # 95%
    why: str = ""  # The reason, if there is no interval.

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def paired_difference(first: Score, second: Score, seed: int = 0) -> Difference:
    """`second` less `first`, with both scored on the same resamples of the lines or videos that they share."""
    if first.value is None or second.value is None:
        return Difference(None, why=first.why or second.why)
    value = second.value - first.value
    if first.measure is None or second.measure is None:
        return Difference(value, why="it depends on the number of lines, so it cannot be resampled")
    if set(first.units) != set(second.units):
        shared = set(first.units) & set(second.units)
        if not shared:
            return Difference(None, why="the two have no line or video in common")
        return paired_difference(_only(first, shared), _only(second, shared), seed)
    if len(first.units) < _LEAST_UNITS:
        why = f"an interval needs {_LEAST_UNITS} lines, or for whole tracks {_LEAST_UNITS} videos"
        return Difference(value, why=why)
    row_of = {unit: row for row, unit in enumerate(second.units)}
    reordered = replace(second.measure, counts=second.measure.counts[[row_of[unit] for unit in first.units]])
    return Difference(value, _bootstrap_interval(first.measure, reordered, seed))


def _only(score: Score, units: Set[Hashable]) -> Score:
    assert score.measure
    rows = [row for row, unit in enumerate(score.units) if unit in units]
    measure = Measure(score.measure.counts[rows], score.measure.reduce)
    return replace(score, value=measure.value, measure=measure, units=[score.units[row] for row in rows])


def interval_of(score: Score, seed: int = 0) -> tuple[float, float] | None:
    """The 95% interval of the score itself."""
    if score.measure is None or len(score.measure.counts) < _LEAST_UNITS:
        return None
    return _bootstrap_interval(mean_of(np.zeros(len(score.measure.counts))), score.measure, seed)


def _bootstrap_interval(first: Measure, second: Measure, seed: int) -> tuple[float, float]:
    """The 95% interval of `second` less `first`, whose rows are about the same units in the same order."""
    generator = np.random.default_rng(seed)
    count = len(first.counts)
    differences = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = [generator.integers(count, size=count) for _ in range(_RESAMPLES_AT_ONCE)]
        weights = np.stack([np.bincount(draw, minlength=count) for draw in draws])
        differences.append(second.reduce(weights @ second.counts) - first.reduce(weights @ first.counts))
    low, high = np.quantile(np.concatenate(differences), [0.025, 0.975])
    return float(low), float(high)
