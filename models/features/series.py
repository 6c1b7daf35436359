"""A whole video's features as one array: ours, or those of a .npy file."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.catalogue.models import DEFAULT_FEATURES
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.features.base import VECTOR_STEP_MS, Features, Floats
from commentary_studio.models.features.stream import FeatureStream
from commentary_studio.models.runtime.loading import model_cache

IMPORTED = "imported"


@dataclass(frozen=True)
class Series:
    vectors: Floats  # (time, dimension)
    step_ms: float
    start_ms: int = 0
    extractor: str = DEFAULT_FEATURES

    @classmethod
    def of(cls, features: Features) -> "Series":
        """Each vector is followed by the most motion and colour change since the one before."""
        edges = np.searchsorted(features.probe_times_ms, features.times_ms - VECTOR_STEP_MS, "right")
        end = np.searchsorted(features.probe_times_ms, features.times_ms[-1], "right")
        probes = np.maximum.reduceat(np.stack([features.motion, features.colour_change], 1)[:end], edges)
        return cls(np.hstack([features.vectors, probes]), VECTOR_STEP_MS, int(features.times_ms[0]))

    @property
    def end_ms(self) -> int:
        return round(self.start_ms + len(self.vectors) * self.step_ms)

    @property
    def facts(self) -> dict[str, Any]:
        return {"extractor": self.extractor, "dimension": self.vectors.shape[1], "fps": 1000 / self.step_ms}

    def between(self, start_ms: float, end_ms: float, most: int) -> Floats:
        """At most `most` vectors, evenly spread over the span."""
        first = self._index_from(start_ms)
        end = self._index_from(end_ms)
        found = self.vectors[min(first, max(0, end - 1)) : end]  # A span shorter than a step has the vector before it.
        chosen = np.linspace(0, len(found) - 1, min(most, len(found))).round().astype(int)
        return np.array(found[chosen], np.float32)

    def _index_from(self, time_ms: float) -> int:
        """The index of the first vector at or after that time."""
        return max(0, int(np.ceil((time_ms - self.start_ms) / self.step_ms)))

    def at_steps(self, start_ms: int, step_ms: int, count: int) -> Floats:
        """One vector for each step until the series ends. Where a step holds several, it gets their mean."""
        edges = (start_ms - self.start_ms + np.arange(count + 1) * step_ms) / self.step_ms
        rows = [
            self.vectors[first : max(first + 1, end)].mean(0)
            for first, end in pairwise(edges.astype(int))
            if first < len(self.vectors)
        ]
        return np.array(rows, np.float32)


def check_fits(series: Series, facts: dict[str, Any], name: str) -> None:
    if (series.extractor, series.vectors.shape[1]) != (facts["extractor"], facts["dimension"]):
        found = f"{series.extractor} features of size {series.vectors.shape[1]}"
        raise StudioError(
            f"{name}: has {found}, but the model takes {facts['extractor']} features of size {facts['dimension']}"
        )


def read_series(path: Path, fps: float | None, device: torch.device, report: Report) -> Series:
    if path.suffix.lower() == FEATURES_SUFFIX:
        if fps is None:
            raise StudioError(f"{path}: give the number of its vectors in a second with --feature-fps")
        return Series(read_array(path), 1000 / fps, extractor=IMPORTED)
    with VideoReader(path) as reader:
        chunks = list(stream_of(reader, device, report))
    return Series.of(reduce(Features.followed_by, chunks))


def stream_of(reader: VideoReader, device: torch.device, report: Report) -> FeatureStream:
    def on_step(time_ms: int) -> None:
        report(Progress("watch", f"Watching {reader.path.name}", time_ms, reader.info.duration_ms))

    extractor = model_cache.get(find_model(DEFAULT_FEATURES, "features"), device, report)
    return FeatureStream(reader, extractor, on_step, lambda text: report(Notice(text)))


def read_array(path: Path) -> Floats:
    with naming_file(path):
        try:
            array = np.load(path, "r", allow_pickle=False)  # Mapped, so that a false header allocates nothing.
        except (ValueError, EOFError, SyntaxError, TypeError, OverflowError, TokenError, BadZipFile) as error:
            raise StudioError(f"{path}: is not a whole NumPy array of numbers (pickles are never loaded)") from error
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiu" or not array.size or array.ndim < 2:
        raise StudioError(f"{path}: must be an array of numbers, time by dimension")
    if not np.isfinite(array).all():
        raise StudioError(f"{path}: holds values that are not finite numbers")
    return np.asarray(array.reshape(len(array), -1), np.float32)  # It may stay mapped: SoccerNet's are 90 GB.
