"""Where the video goes somewhere new. Cutting back and forth within a scene counts for little."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from commentary_studio.models.observers.observation import FrameObservation

ELSEWHERE = 0.55  # A view this novel is a new subject, and not another angle on the old.
_RECENT_MS = 10_000
_AHEAD_MS = 3000
_REMEMBERED_MS = 120_000


class _View(NamedTuple):
    time_ms: int
    vector: np.ndarray
    is_cut: bool


class SceneChange(NamedTuple):
    time_ms: int
    novelty: float  # The cosine distance of the next few seconds from the last ten.
    is_cut: bool


class Scenes:
    def __init__(self) -> None:
        self._views: list[_View] = []

    def note(self, observation: FrameObservation) -> None:
        if observation.former_view:
            self._views.append(_View(observation.time_ms - 1, np.array(observation.former_view), False))
        if observation.view:
            # The newest of the old is kept however old it is: it was on show until the next.
            old = [view for view in self._views if view.time_ms < observation.time_ms - _REMEMBERED_MS]
            self._views = [
                *self._views[max(0, len(old) - 1) :],
                _View(observation.time_ms, np.array(observation.view), observation.is_cut),
            ]

    def changes(self, start_ms: int, end_ms: int) -> list[SceneChange]:
        return [
            SceneChange(view.time_ms, self._novelty(index), view.is_cut)
            for index, view in enumerate(self._views)
            if index and start_ms <= view.time_ms < end_ms and view.time_ms % 10 == 0  # Not a former view.
        ]

    def has_moved_on(self, start_ms: int, end_ms: int) -> bool:
        return any(change.novelty >= ELSEWHERE for change in self.changes(start_ms, end_ms))

    def _novelty(self, index: int) -> float:
        views = self._views
        time_ms = self._views[index].time_ms
        past = np.array(
            [view.vector for view, later in pairwise(views[: index + 1]) if later.time_ms > time_ms - _RECENT_MS]
        )
        ahead = [
            [view for view in views[index:] if view.time_ms <= at_ms][-1].vector
            for at_ms in range(time_ms, time_ms + _AHEAD_MS + 1, 1000)
        ]
        return float((1 - np.array(ahead) @ past.T).min(1).mean())
