"""The features of the last while of a playing video. They are never cached: a cached chunk would hold the future."""

import numpy as np

from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.features.base import VECTOR_STEP_MS, Extractor, Features
from commentary_studio.models.features.probes import Probe

_MOST_BEHIND_MS = 2000  # What is older than this when it is reached gets skipped.


class RollingFeatures:
    def __init__(self, reader: VideoReader, extractor: Extractor, kept_ms: int) -> None:
        self._reader, self._extractor, self._kept_ms = reader, extractor, kept_ms
        self._size = extractor.input_size(reader.info.width, reader.info.height)
        self._next_ms = 0
        self._probe: Probe | None = None
        self._held: Features | None = None

    def catch_up(self, now_ms: int) -> bool:
        """False if there was nothing new to watch."""
        first_ms = max(self._next_ms, (now_ms - _MOST_BEHIND_MS) // VECTOR_STEP_MS * VECTOR_STEP_MS)
        times = range(first_ms, now_ms + 1, VECTOR_STEP_MS)
        for time_ms in times:
            self._next_ms = time_ms + VECTOR_STEP_MS
            if (picture := self._reader.picture_at(time_ms, self._size)) is not None:
                probe, before = Probe(picture), self._probe or Probe(picture)
                at, changes = np.array([time_ms]), (probe.motion_since(before), probe.colour_change_since(before))
                seen = Features(at, self._extractor.embed([picture]), at, *(np.array([own], "f4") for own in changes))
                self._probe = probe
                self._held = (
                    self._held.between(time_ms - self._kept_ms, time_ms).followed_by(seen) if self._held else seen
                )
        return bool(times)

    def between(self, start_ms: int, end_ms: int) -> Features | None:
        found = self._held and self._held.between(start_ms, end_ms)
        return found if found and len(found.times_ms) else None
