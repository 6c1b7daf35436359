"""Wording scores for tracks whose lines fall at different times. Each scores one video, by some inner metric."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers
from commentary_studio.core.evaluation.metrics.timing import THRESHOLDS, reaches, spans_of, tiou

Inner = Callable[[Sequence[str], Sequence[Sequence[str]]], Measure]

_WINDOW_SECONDS = 30
# SoccerNet's scorer passes over a caption with any other label, such as "time" or "attendance".
_SOCCERNET_LABELS = {
    *("comments", "corner", "injury", "substitution", "whistle", "y-card", "yr-card", "r-card"),
    *("penalty", "penalty-missed", "soccer-ball", "soccer-ball-own"),
}


def tiou_matched(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """ActivityNet's: each line against every reference that it overlaps enough, as a mean over four thresholds."""
    matrix = tiou(spans_of(track), np.vstack([spans_of(other) for other in references]))
    return float(np.mean([_matched(track, references, reaches(matrix, least), inner) for least in THRESHOLDS]))


def soccernet_windowed(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """SoccerNet's: a line is a 30 s window around the second that it starts in, and any overlap is a match."""
    references = [replace(other, utterances=tuple(filter(_soccernet_scores, other.utterances))) for other in references]
    own_seconds = spans_of(track)[:, 0] // 1000
    reference_seconds = np.vstack([spans_of(other) for other in references])[:, 0] // 1000
    return _matched(track, references, np.abs(own_seconds[:, None] - reference_seconds) < _WINDOW_SECONDS, inner)


def _soccernet_scores(reference: Utterance) -> bool:
    return (details_of(reference).label or "comments") in _SOCCERNET_LABELS


def _matched(track: Track, references: Sequence[Track], matches: np.ndarray, inner: Inner) -> float:
    """Scores each line against each reference line that `matches` gives it."""
    if not matches.any():
        return 0
    reference_texts = [line.text for other in references for line in other.utterances]
    texts = []
    wanted = []
    for number, (line, row) in enumerate(zip(track.utterances, matches, strict=True)):
        matched = [reference_texts[index] for index in np.flatnonzero(row)]
        for reference in matched or [f"unmatched{number}"]:  # A line with no match meets nonsense, and so costs.
            texts.append(line.text)
            wanted.append([reference])
    return inner(texts, wanted).value


def soda_c(track: Track, references: Sequence[Track], inner: Inner) -> float:
    """The F-measure of the best matching, one to one and in order, by tIoU times the inner score."""
    best = 0.0
    for other in references:
        weights = tiou(spans_of(track), spans_of(other))
        rows, columns = np.nonzero(weights)
        if len(rows):
            texts = [track.utterances[row].text for row in rows]
            wanted = [[other.utterances[column].text] for column in columns]
            weights[rows, columns] *= inner(texts, wanted).each
            best = max(best, 2 * _best_ordered_sum(weights) / sum(weights.shape))
    return best


def _best_ordered_sum(weights: Numbers) -> float:
    """The largest sum of cells that each lie below and to the right of the last."""
    reached = np.zeros(weights.shape[1] + 1)
    for row in weights:
        reached[1:] = np.maximum.accumulate(np.maximum(reached[1:], reached[:-1] + row))
    return float(reached[-1])
