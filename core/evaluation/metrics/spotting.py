"""SoccerNet's average mAP for action spotting, tight and loose."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from commentary_studio.core.domain.actions import LABELS, Action

TIGHT = range(1, 6)  # The widths, in seconds, of the window around a label in which a prediction counts.
LOOSE = range(5, 61, 5)
_FRAME_MS = 500
_THRESHOLDS = np.linspace(0, 1, 200)
_RECALLS = np.arange(11) / 10

Spotting = tuple[Sequence[Action], Sequence[Action]]  # One video's predictions, and its labels.


class _Frames(NamedTuple):
    """One video's actions of one kind. SoccerNet keeps one for each frame."""

    predicted: np.ndarray
    confidences: np.ndarray
    labelled: list[int]


def average_precisions(videos: Sequence[Spotting], windows: Iterable[int]) -> dict[str, float]:
    """For each action, from 0 to 100. One that has no label scores 0, as it does in SoccerNet's mean."""
    widths = list(windows)
    scores = {}
    for label in LABELS:
        frames = [_frames_of(label, *video) for video in videos]
        by_width = [_average_precision(frames, width) for width in widths]
        scores[label] = 100 * float(np.trapezoid(by_width)) / (len(widths) - 1)
    return scores


def average_map(videos: Sequence[Spotting], windows: Iterable[int]) -> float:
    return float(np.mean(list(average_precisions(videos, windows).values())))


def _frames_of(label: str, predictions: Sequence[Action], labels: Sequence[Action]) -> _Frames:
    own = (action for action in predictions if action.label == label)
    by_frame = {action.time_ms // _FRAME_MS: 1 if action.confidence is None else action.confidence for action in own}
    predicted = sorted(by_frame)
    labelled = sorted({action.time_ms // _FRAME_MS for action in labels if action.label == label})
    return _Frames(np.array(predicted, int), np.array([by_frame[frame] for frame in predicted], float), labelled)


def _average_precision(videos: Sequence[_Frames], width_seconds: int) -> float:
    label_count = sum(len(video.labelled) for video in videos)
    if not label_count:
        return 0
    confidences = np.concatenate([video.confidences for video in videos])
    is_hit = np.concatenate([_hits(video, width_seconds * 1000 / _FRAME_MS / 2) for video in videos])
    kept = len(confidences) - np.searchsorted(np.sort(confidences), _THRESHOLDS)
    hits = is_hit.sum() - np.searchsorted(np.sort(confidences[is_hit]), _THRESHOLDS)
    precisions = hits / np.maximum(kept, 1)
    return float(np.mean([precisions[hits / label_count >= recall].max(initial=0) for recall in _RECALLS]))


def _hits(video: _Frames, reach: float) -> np.ndarray:
    """Each label in turn takes the surest prediction within its reach that is still free."""
    is_hit = np.zeros(len(video.predicted), bool)
    for frame in video.labelled:
        free = np.flatnonzero((np.abs(video.predicted - frame) <= reach) & ~is_hit)
        if len(free):
            is_hit[free[video.confidences[free].argmax()]] = True
    return is_hit
