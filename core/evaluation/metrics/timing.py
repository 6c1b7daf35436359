"""How well spans fit the references' (open-domain paper, 5.1), and how well two annotators' agree (3.2)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Score, attempt, combined, mean_of, share

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)


def spans_of(track: Track) -> Numbers:
    return np.array([(line.start_ms, line.end_ms) for line in track.utterances], float).reshape(-1, 2)


def overlaps(one: Numbers, other: Numbers) -> Numbers:
    return np.asarray((np.minimum(one[:, None, 1], other[:, 1]) - np.maximum(one[:, None, 0], other[:, 0])).clip(0))


def tiou(one: Numbers, other: Numbers) -> Numbers:
    """(one, other), from rows of starts and ends."""
    shared = overlaps(one, other)
    return share(shared, np.diff(one) + np.diff(other).T - shared)


def timing_scores(videos: Sequence[tuple[Numbers, Sequence[Numbers]]], units: Sequence[str] = ()) -> list[Score]:
    """Of each video's spans and its annotators'. A video counts by the annotator that it fits best."""
    matrices = [[tiou(spans, other) for other in references] for spans, references in videos]
    measures: dict[tuple[str, str], Measure] = {}
    for threshold in THRESHOLDS:
        found = [[_hits(matrix >= threshold - 1e-9) for matrix in video] for video in matrices]
        precisions, recalls = np.array([np.max(video, axis=0) for video in found]).T
        measures[f"precision@{threshold}", f"Precision at {threshold}"] = mean_of(precisions, 100)
        measures[f"recall@{threshold}", f"Recall at {threshold}"] = mean_of(recalls, 100)
        counts = np.stack([precisions, recalls, np.ones(len(videos))], 1)
        measures[f"f1@{threshold}", f"F1 at {threshold}"] = Measure(counts, _f1)
    means = {
        (kind, f"Timing {title}"): combined([m for (n, _), m in measures.items() if n.startswith(kind)], [0.25] * 4)
        for kind, title in (("f1", "F1"), ("precision", "precision"), ("recall", "recall"))
    }
    means["segments", "Segments a video"] = mean_of([len(spans) for spans, _ in videos])
    means["overlap", "Mean overlap, s"] = mean_of([_mean_overlap_ms(spans) / 1000 for spans, _ in videos])
    return [attempt(*names, partial(lambda m: m, measure), units) for names, measure in (means | measures).items()]


def _hits(matches: np.ndarray) -> tuple[float, float]:
    return matches.any(1).sum() / max(1, matches.shape[0]), matches.any(0).sum() / max(1, matches.shape[1])


def _f1(sums: Numbers) -> Numbers:
    return 100 * share(2 * sums[..., 0] * sums[..., 1], (sums[..., 0] + sums[..., 1]) * sums[..., 2])


def _mean_overlap_ms(spans: Numbers) -> float:
    """Over all pairs of a video's spans."""
    return float(np.triu(overlaps(spans, spans), 1).sum()) / max(1, len(spans) * (len(spans) - 1) // 2)


def agreement_tiou(one: Track, other: Track) -> float:
    """The mean of each of `one`'s spans against whichever run of `other`'s consecutive spans fits it best."""
    spans, others = spans_of(one), spans_of(other)
    best = np.zeros(len(spans))
    for index, near in enumerate(overlaps(spans, others) > 0):
        firsts = np.flatnonzero(near)
        for first in firsts:
            ends = np.maximum.accumulate(others[first : firsts[-1] + 1, 1])
            runs = np.stack([np.full_like(ends, others[first, 0]), ends], 1)
            best[index] = max(best[index], tiou(spans[index : index + 1], runs).max())
    return float(best.mean())
