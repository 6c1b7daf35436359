"""Rules that place spans without watching, which a trained timing model has to beat."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from commentary_studio.core.evaluation.metrics.timing import THRESHOLDS, reaches, tiou

Timed = tuple[int, np.ndarray]  # A video's length, and its spans as rows of start and end, in milliseconds.

_SHARES = np.array(list(combinations(np.arange(21) / 20, 2)))
_SECONDS = (2, 3, 4, 6, 8, 10, 12, 15, 20, 30, 45, 60)
_MOST_SPANS = 8
_MOST_VIDEOS = 1000
_MOST_LINES = 300  # A video with more is cut off after so many.


class FixedRule(NamedTuple):
    """It has either spans as shares of any video, or the length of spans that follow one another."""

    shares: tuple[tuple[float, float], ...] = ()
    seconds: int = 0

    def spans(self, length_ms: int) -> np.ndarray:
        if self.shares:
            return np.array([(start * length_ms, end * length_ms) for start, end in self.shares])
        return np.array(list(pairwise([*range(0, length_ms, 1000 * self.seconds), length_ms])), float)

    def __str__(self) -> str:
        if len(self.shares) > 2:
            return f"{len(self.shares)} at the same shares of each video"
        if self.shares:
            return " and ".join(f"{start:.0%} to {end:.0%}" for start, end in sorted(self.shares)) + " of each video"
        return f"one every {self.seconds} s"


def best_fixed_rule(videos: Sequence[Timed], excess: float = 1.25) -> FixedRule:
    """The rule with the highest F1 on these videos. Shares are added one at a time.

    F1 does not punish near copies of a good span, so there are at most `excess` times as many as a video really has.
    """
    videos = [(length_ms, wanted[:_MOST_LINES]) for length_ms, wanted in videos[:_MOST_VIDEOS]]
    videos = [(length_ms if len(own) < _MOST_LINES else int(own.max()), own) for length_ms, own in videos]
    rules = {FixedRule(seconds=seconds): 0.0 for seconds in _SECONDS}
    for rule in rules:
        hits = [_hits(rule.spans(length_ms), wanted) for length_ms, wanted in videos]
        precision = np.mean([own.any(1).mean(0) for own in hits], 0)
        rules[rule] = float(_f1(precision, np.mean([own.any(0).mean(0) for own in hits], 0)))
    hits = [_hits(_SHARES * length_ms, wanted) for length_ms, wanted in videos]
    precisions = np.mean([own.any(1) for own in hits], 0)  # (span, threshold)
    chosen: list[int] = []
    most_spans = min(_MOST_SPANS, excess * float(np.mean([len(wanted) for _, wanted in videos])))
    while len(chosen) + 1 <= most_spans:
        recalls = np.mean([(own | own[chosen].any(0)).mean(1) for own in hits], 0)
        scores = _f1((precisions + precisions[chosen].sum(0)) / (len(chosen) + 1), recalls)
        scores[chosen] = -1
        chosen.append(int(scores.argmax()))
        rules[FixedRule(tuple(map(tuple, _SHARES[chosen].tolist())))] = float(scores.max())
    return max(rules, key=rules.__getitem__)


def _hits(spans: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(span, wanted span, threshold)"""
    return reaches(tiou(spans, wanted)[..., None], np.array(THRESHOLDS))


def _f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return np.asarray((2 * precision * recall / np.maximum(precision + recall, 1e-9)).mean(-1))
