"""What a feature extractor takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.media.reader import Picture

Floats = NDArray[np.float32]
Times = NDArray[np.int64]

VECTOR_STEP_MS = 1000
PROBE_STEP_MS = 250


class Extractor(Protocol):
    cache_key: str  # Names the extractor, its revision and its precision.

    def input_size(self, width: int, height: int) -> tuple[int, int]: ...

    def embed(self, pictures: Sequence[Picture]) -> Floats:
        """Unit vectors, (pictures, dimension)."""

    def embed_roughly(self, picture: Picture) -> Floats:
        """A quicker unit vector, for telling views apart. No model is trained on it."""


@dataclass(frozen=True)
class Features:
    """A stretch of video: the encoder's vectors, and cheap probes of change at a finer step."""

    times_ms: Times  # (vectors,)
    vectors: Floats  # (vectors, dimension)
    probe_times_ms: Times  # (probes,)
    motion: Floats  # The share of the picture that changed since the probe before.
    colour_change: Floats  # The share of the colour histogram that moved since the probe before.

    @property
    def end_ms(self) -> int:
        return int(self.probe_times_ms[-1]) + PROBE_STEP_MS

    def followed_by(self, later: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(later, name)]) for name in names))

    def between(self, start_ms: int, end_ms: int) -> Self:
        vectors = slice(*np.searchsorted(self.times_ms, [start_ms, end_ms]))
        probes = slice(*np.searchsorted(self.probe_times_ms, [start_ms, end_ms]))
        return type(self)(
            times_ms=self.times_ms[vectors],
            vectors=self.vectors[vectors],
            probe_times_ms=self.probe_times_ms[probes],
            motion=self.motion[probes],
            colour_change=self.colour_change[probes],
        )


class Recall(Protocol):
    def between(self, start_ms: int, end_ms: int) -> Features | None:
        """The features of that stretch, or None where there are none."""


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))
