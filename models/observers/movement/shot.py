"""What is known of the shot in hand, apart from its objects: where the camera has pointed, and who was about."""

import math
from collections import deque
from typing import NamedTuple

from commentary_studio.models.observers.observation import FrameObservation

_REMEMBERED = 240  # Observations.
_STEADY = 0.07  # Picture heights, or share of zoom: a hand-held camera wanders this much without going anywhere.


class _Aim(NamedTuple):
    time_ms: int
    right: float
    down: float
    log_zoom: float


class Shot:
    def __init__(self, start_ms: int, aspect: float) -> None:
        self.start_ms = start_ms
        self.aspect = aspect
        self._aims = deque([_Aim(start_ms, 0, 0, 0)], _REMEMBERED)
        self._headcounts: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED)

    def note(self, observation: FrameObservation) -> None:
        last = self._aims[-1]
        camera = observation.camera
        zoom = last.log_zoom + math.log(max(camera.zoom, 0.1))
        self._aims.append(_Aim(observation.time_ms, last.right + camera.right, last.down + camera.down, zoom))
        if observation.detections is not None:
            self._headcounts.append(
                (observation.time_ms, sum(found.kind == "person" for found in observation.detections))
            )

    @property
    def tilt(self) -> float:
        """How far the scenery has slid down the picture."""
        return self._aims[-1].down

    def wander(self, start_ms: int, end_ms: int) -> float:
        aims = [aim[1:] for aim in self._aims if start_ms <= aim.time_ms <= end_ms]
        return max((max(axis) - min(axis) for axis in zip(*aims, strict=True)), default=0)

    def is_steady(self, start_ms: int, end_ms: int) -> bool:
        return self.wander(start_ms, end_ms) < _STEADY

    def people_before(self, time_ms: int) -> int | None:
        """How many the detector saw when it last looked; None if it had not yet."""
        return next((count for at_ms, count in reversed(self._headcounts) if at_ms < time_ms), None)
