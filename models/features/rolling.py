"""The features of the last while of a playing video. They are never cached: a cached chunk would hold the future."""

import numpy as np

from commentary_studio.core.media.frames import FrameSource
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.base import VECTOR_STEP_MS, Extractor, Features
from commentary_studio.models.features.probes import Probe

_MOST_BEHIND_MS = 2000  # What is older than this when it is reached gets skipped.


class RollingFeatures:
    def __init__(self, reader: FrameSource, extractor: Extractor, kept_ms: int) -> None:
        self._reader = reader
        self._extractor = extractor
        self._kept_ms = kept_ms
        self._size = extractor.input_size(reader.info.width, reader.info.height)
        self._next_ms = 0
        self._probe: Probe | None = None
        self._held: Features | None = None

    def catch_up(self, now_ms: int) -> bool:
        """Watches up to `now_ms`, and returns False if there was nothing new to watch."""
        first_ms = max(self._next_ms, (now_ms - _MOST_BEHIND_MS) // VECTOR_STEP_MS * VECTOR_STEP_MS)
        times = range(first_ms, now_ms + 1, VECTOR_STEP_MS)
        for time_ms in times:
            self._next_ms = time_ms + VECTOR_STEP_MS
            picture = self._reader.picture_at(time_ms, self._size)
            if picture is not None:
                self._add(picture, time_ms)
        return bool(times)

    def between(self, start_ms: int, end_ms: int) -> Features | None:
        if self._held is None:
            return None
        found = self._held.between(start_ms, end_ms)
        return found if len(found.times_ms) else None

    def _add(self, picture: Picture, time_ms: int) -> None:
        probe = Probe(picture)
        before = self._probe or probe
        features = Features(
            times_ms=np.array([time_ms]),
            vectors=self._extractor.embed([picture]),
            probe_times_ms=np.array([time_ms]),
            motion=np.array([probe.motion_since(before)], np.float32),
            colour_change=np.array([probe.colour_change_since(before)], np.float32),
        )
        if self._held is not None:
            features = self._held.between(time_ms - self._kept_ms, time_ms).followed_by(features)
        self._probe = probe
        self._held = features
