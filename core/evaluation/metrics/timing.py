"""How well spans fit the references' (open-domain paper, 5.1), and how well two annotators' agree (3.2)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Score, combined, mean_of, share

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
_MOST_CELLS = 2500  # For so few pairs, a whole matrix is quicker.
_ROUNDING = 1e-9  # A tIoU that is exactly at a threshold may be computed as just below it.


def spans_of(track: Track) -> Numbers:
    """A row of start and end for each line, in milliseconds."""
    return np.array([(line.start_ms, line.end_ms) for line in track.utterances], float).reshape(-1, 2)


def overlaps(one: Numbers, other: Numbers) -> Numbers:
    """The time that each of `one`'s spans shares with each of `other`'s."""
    starts = np.maximum(one[:, None, 0], other[:, 0])
    ends = np.minimum(one[:, None, 1], other[:, 1])
    return np.asarray((ends - starts).clip(0))


def tiou(one: Numbers, other: Numbers) -> Numbers:
    """The temporal intersection over union of each of `one`'s spans with each of `other`'s."""
    shared = overlaps(one, other)
    return share(shared, np.diff(one) + np.diff(other).T - shared)


class Overlaps(NamedTuple):
    """The pairs of spans that share some time, by row and then by column. A whole matrix would not fit a long track."""

    rows: np.ndarray
    columns: np.ndarray
    shared_ms: Numbers
    tious: Numbers


def overlapping(one: Numbers, other: Numbers) -> Overlaps:
    if len(one) * len(other) <= _MOST_CELLS:
        rows, columns = np.nonzero(overlaps(one, other))
    else:  # Two spans overlap if either starts inside the other.
        rows, columns = np.hstack([_starting_inside(one, other, "left"), _starting_inside(other, one, "right")[::-1]])
        order = np.lexsort((columns, rows))
        rows, columns = rows[order], columns[order]
    first = one[rows]
    second = other[columns]
    shared = np.minimum(first[:, 1], second[:, 1]) - np.maximum(first[:, 0], second[:, 0])
    lengths = first[:, 1] - first[:, 0] + second[:, 1] - second[:, 0]
    return Overlaps(rows, columns, shared, share(shared, lengths - shared))


def _starting_inside(outer: Numbers, inner: Numbers, side: Literal["left", "right"]) -> np.ndarray:
    """The indices of `outer` and of `inner`, as two rows. "left" takes in the spans that start together."""
    order = np.argsort(inner[:, 0], kind="stable")
    firsts = np.searchsorted(inner[order, 0], outer[:, 0], side)
    counts = (np.searchsorted(inner[order, 0], outer[:, 1]) - firsts).clip(0)
    places = np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)
    return np.stack([np.repeat(np.arange(len(outer)), counts), order[places]])


def reaches(tious: Numbers, threshold: float | Numbers) -> np.ndarray:
    return tious >= threshold - _ROUNDING


def timing_scores(videos: Sequence[tuple[Numbers, Sequence[Numbers]]], units: Sequence[str] = ()) -> list[Score]:
    """`videos` has each video's spans and its annotators'. A video counts by the annotator that it fits best."""

    def score(name: str, title: str, measure: Measure) -> Score:
        return Score(name, title, measure.value, measure=measure, units=units)

    # For each video and annotator, the precision and the recall at each threshold.
    fits = [[_precisions_and_recalls(spans, other) for other in references] for spans, references in videos]
    best = np.array([np.max(video, 0) for video in fits])
    measures = {threshold: _measures_of(*best[:, index].T) for index, threshold in enumerate(THRESHOLDS)}
    equal_weights = [1 / len(THRESHOLDS) for _ in THRESHOLDS]
    scores = []
    for name, title in (("f1", "Timing F1"), ("precision", "Timing precision"), ("recall", "Timing recall")):
        scores.append(score(name, title, combined([each[name] for each in measures.values()], equal_weights)))
    scores.append(score("segments", "Segments a video", mean_of([len(spans) for spans, _ in videos])))
    scores.append(score("overlap", "Mean overlap, s", mean_of([_mean_overlap_ms(spans) / 1000 for spans, _ in videos])))
    for threshold in THRESHOLDS:
        for name, measure in measures[threshold].items():
            scores.append(score(f"{name}@{threshold}", f"{name.capitalize()} at {threshold}", measure))
    return scores


def _measures_of(precisions: Numbers, recalls: Numbers) -> dict[str, Measure]:
    return {
        "precision": mean_of(precisions, scale=100),
        "recall": mean_of(recalls, scale=100),
        "f1": Measure(np.stack([precisions, recalls, np.ones(len(recalls))], 1), _f1),
    }


def _precisions_and_recalls(spans: Numbers, references: Numbers) -> Numbers:
    found = overlapping(spans, references)
    shares = []
    for indices, count in ((found.rows, len(spans)), (found.columns, len(references))):
        best = np.zeros(count)
        np.maximum.at(best, indices, found.tious)
        shares.append(reaches(best[:, None], np.array(THRESHOLDS)).sum(0) / max(1, count))
    return np.stack(shares, 1)


def _f1(sums: Numbers) -> Numbers:
    """The F1 of the mean precision and the mean recall, from their sums and the number of videos."""
    precision, recall, count = np.moveaxis(sums, -1, 0)
    return 100 * share(2 * precision * recall, (precision + recall) * count)


def _mean_overlap_ms(spans: Numbers) -> float:
    """The mean over all pairs of a video's spans."""
    pair_count = len(spans) * (len(spans) - 1) // 2
    found = overlapping(spans, spans)
    return float(found.shared_ms[found.rows < found.columns].sum()) / max(1, pair_count)


def agreement_tiou(one: Track, other: Track) -> float:
    """The mean of each of `one`'s spans against whichever run of `other`'s consecutive spans fits it best."""
    spans = spans_of(one)
    others = spans_of(other)
    best = np.zeros(len(spans))
    found = overlapping(spans, others)
    for index, near in enumerate(np.split(found.columns, np.searchsorted(found.rows, np.arange(1, len(spans))))):
        for first in near:
            ends = np.maximum.accumulate(others[first : near[-1] + 1, 1])
            runs = np.stack([np.full_like(ends, others[first, 0]), ends], 1)
            best[index] = max(best[index], tiou(spans[index : index + 1], runs).max())
    return float(best.mean())
