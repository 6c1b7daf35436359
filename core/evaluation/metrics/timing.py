"""How well spans fit the references' (open-domain paper, 5.1), and how well two annotators' agree (3.2)."""

from collections.abc import Sequence

import numpy as np

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Score, combined, mean_of, share

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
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


def reaches(tious: Numbers, threshold: float) -> np.ndarray:
    return tious >= threshold - _ROUNDING


def timing_scores(videos: Sequence[tuple[Numbers, Sequence[Numbers]]], units: Sequence[str] = ()) -> list[Score]:
    """`videos` has each video's spans and its annotators'. A video counts by the annotator that it fits best."""

    def score(name: str, title: str, measure: Measure) -> Score:
        return Score(name, title, measure.value, measure=measure, units=units)

    matrices = [[tiou(spans, other) for other in references] for spans, references in videos]
    measures = {threshold: _measures_at(threshold, matrices) for threshold in THRESHOLDS}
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


def _measures_at(threshold: float, matrices: Sequence[Sequence[Numbers]]) -> dict[str, Measure]:
    """`matrices` has, for each video, its tIoUs against each annotator."""
    best = [np.max([_precision_and_recall(reaches(each, threshold)) for each in video], axis=0) for video in matrices]
    precisions, recalls = np.array(best).T
    return {
        "precision": mean_of(precisions, scale=100),
        "recall": mean_of(recalls, scale=100),
        "f1": Measure(np.stack([precisions, recalls, np.ones(len(matrices))], 1), _f1),
    }


def _precision_and_recall(matches: np.ndarray) -> tuple[float, float]:
    span_count, reference_count = matches.shape
    return matches.any(1).sum() / max(1, span_count), matches.any(0).sum() / max(1, reference_count)


def _f1(sums: Numbers) -> Numbers:
    """The F1 of the mean precision and the mean recall, from their sums and the number of videos."""
    precision, recall, count = np.moveaxis(sums, -1, 0)
    return 100 * share(2 * precision * recall, (precision + recall) * count)


def _mean_overlap_ms(spans: Numbers) -> float:
    """The mean over all pairs of a video's spans."""
    pair_count = len(spans) * (len(spans) - 1) // 2
    return float(np.triu(overlaps(spans, spans), 1).sum()) / max(1, pair_count)


def agreement_tiou(one: Track, other: Track) -> float:
    """The mean of each of `one`'s spans against whichever run of `other`'s consecutive spans fits it best."""
    spans = spans_of(one)
    others = spans_of(other)
    best = np.zeros(len(spans))
    for index, near in enumerate(overlaps(spans, others) > 0):
        overlapping = np.flatnonzero(near)
        for first in overlapping:
            ends = np.maximum.accumulate(others[first : overlapping[-1] + 1, 1])
            runs = np.stack([np.full_like(ends, others[first, 0]), ends], 1)
            best[index] = max(best[index], tiou(spans[index : index + 1], runs).max())
    return float(best.mean())
