"""A score, kept as sums over its lines or videos so that it can be resampled."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.float64]

RESAMPLES = 1000
_LEAST_UNITS = 5


class Unscorable(Exception):
    """Says why there is no score, which is not the same as a score of zero."""


@dataclass(frozen=True)
class Measure:
    """`reduce` turns the sums of any rows of `counts`, on the last axis, into their score."""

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
    return part / np.where(whole > 0, whole, 1)


def mean_of(values: ArrayLike, scale: float = 1) -> Measure:
    column = np.asarray(values, float)
    return Measure(np.stack([column, np.ones_like(column)], 1), lambda sums: scale * share(sums[..., 0], sums[..., 1]))


def combined(parts: Sequence[Measure], weights: Sequence[float]) -> Measure:
    edges = np.cumsum([part.counts.shape[1] for part in parts])[:-1]

    def reduce(sums: Numbers) -> Numbers:
        pieces = zip(parts, np.split(sums, edges, axis=-1), weights, strict=True)
        return np.asarray(sum(part.reduce(piece) * weight for part, piece, weight in pieces))

    return Measure(np.hstack([part.counts for part in parts]), reduce)


@dataclass(frozen=True)
class Score:
    name: str  # In JSON, where it never changes.
    title: str
    value: float | None
    why: str = ""  # There is no value.
    measure: Measure | None = field(default=None, compare=False)
    units: Sequence[Hashable] = field(default=(), compare=False)  # What each row of the measure is about.


def attempt(name: str, title: str, compute: Callable[[], Measure | float], units: Sequence[Hashable] = ()) -> Score:
    try:
        found = compute()
    except Unscorable as error:
        return Score(name, title, None, str(error))
    return (
        Score(name, title, found.value, "", found, units) if isinstance(found, Measure) else Score(name, title, found)
    )


@dataclass(frozen=True)
class Difference:
    value: float | None
    interval: tuple[float, float] | None = None  # 95%
    why: str = ""  # There is no interval.

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def paired_difference(first: Score, second: Score, seed: int = 0) -> Difference:
    """`second` less `first`, with both scored on the same resamples of their lines or videos."""
    if first.value is None or second.value is None:
        return Difference(None, why=first.why or second.why)
    plain = second.value - first.value
    if first.measure is None or second.measure is None:
        return Difference(plain, why="it depends on the number of lines, so it cannot be resampled")
    places = {unit: index for index, unit in enumerate(second.units)}
    if places.keys() != set(first.units):
        return Difference(plain, why="the two were not scored on the same lines or videos")
    if (count := len(places)) < _LEAST_UNITS:
        return Difference(
            plain, why=f"an interval needs {_LEAST_UNITS} lines, or for whole tracks {_LEAST_UNITS} videos"
        )
    aligned, dice, samples = (
        second.measure.counts[[places[unit] for unit in first.units]],
        np.random.default_rng(seed),
        [],
    )
    for _ in range(RESAMPLES // 100):
        weights = np.stack([np.bincount(dice.integers(count, size=count), minlength=count) for _ in range(100)])
        samples.append(second.measure.reduce(weights @ aligned) - first.measure.reduce(weights @ first.measure.counts))
    low, high = np.quantile(np.concatenate(samples), [0.025, 0.975])
    return Difference(plain, (float(low), float(high)))
