"""Observations at a playing video. They are never cached: a cached chunk would hold the future."""

import numpy as np

from commentary_studio.core.media.frames import FrameSource
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers.observation import STEP_MS, Box, FrameObservation
from commentary_studio.models.observers.pose import Region, pose_model
from commentary_studio.models.observers.watcher import Detectors, Watcher, watching_size

_MOST_BEHIND_MS = 5000  # Writing a line takes a few seconds. From further behind, it jumps to the present.
_RUN_UP_MS = 1000


def warm_up(observers: Detectors, picture: Picture) -> None:
    """Loads and runs each model once, since there will be no time for that later."""
    observers.detector.detect(picture)
    pose_model().follow(picture, Region.upright(Box(0, 0, 1, 1)))
    extractor = observers.extractor()
    width, height = extractor.input_size(picture.shape[1], picture.shape[0])
    extractor.embed_roughly(np.zeros((height, width, 3), np.uint8))


class LiveObservations:
    def __init__(self, reader: FrameSource, observers: Detectors) -> None:
        self._reader = reader
        self._observers = observers
        self._size = watching_size(reader.info)
        self._watcher: Watcher | None = None
        self._next_ms = 0

    def until(self, now_ms: int) -> list[FrameObservation]:
        """Those that are new."""
        if now_ms - self._next_ms > _MOST_BEHIND_MS:
            self._next_ms = (now_ms - _RUN_UP_MS) // STEP_MS * STEP_MS
            self._watcher = None
        observations = []
        for time_ms in range(self._next_ms, now_ms + 1, STEP_MS):
            self._next_ms = time_ms + STEP_MS
            picture = self._reader.picture_at(time_ms, self._size)
            if picture is not None:
                self._watcher = self._watcher or Watcher(self._observers, picture)
                observations.append(self._watcher.observe(time_ms, picture))
        return observations
