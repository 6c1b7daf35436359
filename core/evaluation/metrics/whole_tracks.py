"""Wording scores for tracks whose lines fall at different times. Each scores one video, by some inner metric."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers
from commentary_studio.core.evaluation.metrics.timing import THRESHOLDS, overlapping, reaches, spans_of

Inner = Callable[[Sequence[str], Sequence[Sequence[str]]], Measure]

_WINDOW_SECONDS = 30
# SoccerNet's scorer passes over a caption with any other label, such as "time" or "attendance".
_SOCCERNET_LABELS = {
    *("comments", "corner", "injury", "substitution", "whistle", "y-card", "yr-card", "r-card"),
    *("penalty", "penalty-missed", "soccer-ball", "soccer-ball-own"),
}


def tiou_matched(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """ActivityNet's: each line against every reference that it overlaps enough, as a mean over four thresholds."""
    found = overlapping(spans_of(track), np.vstack([spans_of(other) for other in references]))
    kept = (reaches(found.tious, least) for least in THRESHOLDS)
    return float(np.mean([_matched(track, references, found.rows[own], found.columns[own], inner) for own in kept]))


def soccernet_windowed(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """SoccerNet's: a line is a 30 s window around the second that it starts in, and any overlap is a match."""
    references = [replace(other, utterances=tuple(filter(_soccernet_scores, other.utterances))) for other in references]
    window = np.array([0, _WINDOW_SECONDS])
    own = spans_of(track)[:, :1] // 1000 + window
    found = overlapping(own, np.vstack([spans_of(other) for other in references])[:, :1] // 1000 + window)
    return _matched(track, references, found.rows, found.columns, inner)


def _soccernet_scores(reference: Utterance) -> bool:
    return (details_of(reference).label or "comments") in _SOCCERNET_LABELS


def _matched(track: Track, references: Sequence[Track], rows: np.ndarray, columns: np.ndarray, inner: Inner) -> float:
    """Scores the line of each row against the reference line of its column."""
    if not len(rows):
        return 0
    reference_texts = [(line.text,) for other in references for line in other.utterances]
    texts = [track.utterances[row].text for row in rows.tolist()]
    wanted = [reference_texts[column] for column in columns.tolist()]
    for number in sorted(set(range(len(track.utterances))) - set(rows.tolist())):
        texts.append(track.utterances[number].text)
        wanted.append((f"unmatched{number}",))  # A line with no match meets nonsense, and so costs.
    return inner(texts, wanted).value


def soda_c(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """The F-measure of the best matching, one to one and in order, by tIoU times the inner score."""
    best = 0.0
    for other in references:
        found = overlapping(spans_of(track), spans_of(other))
        if len(found.rows):
            texts = [track.utterances[row].text for row in found.rows]
            wanted = [[other.utterances[column].text] for column in found.columns]
            total = _best_ordered_sum(found.rows, found.columns, found.tious * inner(texts, wanted).each)
            best = max(best, 2 * total / (len(track.utterances) + len(other.utterances)))
    return best


def _best_ordered_sum(rows: np.ndarray, columns: np.ndarray, weights: Numbers) -> float:
    """The largest sum of cells that each lie below and to the right of the last."""
    # The best sum that ends at each column. Only columns that beat all before them are kept, so both lists rise.
    ends = [-1]
    sums = [0.0]
    order = np.lexsort((-columns, rows))  # From the right, so that no cell builds on one of its own row.
    for column, weight in zip(columns[order].tolist(), weights[order].tolist(), strict=True):
        place = bisect_left(ends, column)
        total = sums[place - 1] + weight
        if total > sums[bisect_right(ends, column) - 1]:
            beaten = bisect_right(sums, total)
            ends[place:beaten] = [column]
            sums[place:beaten] = [total]
    return sums[-1]
