"""A video's features, half a minute at a time, from the cache where it has them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import change_stamp, fingerprint, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.models.features.base import PROBE_STEP_MS, VECTOR_STEP_MS, Extractor, Features, Floats
from commentary_studio.models.features.probes import Probe
from commentary_studio.models.runtime.stopwatch import timed

CHUNK_MS = 30_000
_BATCH = 10
_CHUNKS_IN_MEMORY = 4
_CACHE_VERSION = 1  # Raise it whenever the sampling or the probes change.


class _Change(NamedTuple):
    """How the picture at a probe differs from the one at the probe before."""

    time_ms: int
    motion: float
    colour_change: float


class _Sample(NamedTuple):
    time_ms: int
    picture: Picture | None  # None if it has not changed, so that the vector before can be used again.


class _Chunk(NamedTuple):
    features: Features | None  # None if nothing in it decodes.
    is_damaged: bool


class FeatureStream:
    """Iterates over chunks in time order. `on_step` hears each time reached, and `warn` what the user should know."""

    def __init__(
        self, reader: VideoReader, extractor: Extractor, on_step: Callable[[int], None], warn: Callable[[str], None]
    ) -> None:
        self._reader = reader
        self._extractor = extractor
        self._on_step = on_step
        self._warn = warn
        self._folder = (
            cache_folder() / "features" / fingerprint(reader.path) / f"{extractor.cache_key}-{_CACHE_VERSION}"
        )
        self._can_store = True
        self._stamp = change_stamp(reader.path)
        self._recent: dict[int, _Chunk] = {}

    def __iter__(self) -> Iterator[Features]:
        return self.within(0, self._reader.info.duration_ms)

    def within(self, first_ms: int, end_ms: int) -> Iterator[Features]:
        reached_ms = 0
        is_damaged = False
        for start_ms in range(first_ms // CHUNK_MS * CHUNK_MS, end_ms, CHUNK_MS):
            chunk = self._chunk(start_ms)
            if chunk.features is None:
                break
            reached_ms = chunk.features.end_ms
            is_damaged = is_damaged or chunk.is_damaged
            part = chunk.features.between(first_ms, end_ms)
            if len(part.times_ms):
                yield part
        warn_of_damage(self._reader, reached_ms, end_ms, is_damaged, self._warn)

    def between(self, start_ms: int, end_ms: int) -> Features | None:
        """The features of that stretch, or None where nothing decodes."""
        starts = range(start_ms // CHUNK_MS * CHUNK_MS, min(end_ms, self._reader.info.duration_ms), CHUNK_MS)
        parts = [chunk.features for chunk in map(self._chunk, starts) if chunk.features]
        if not parts:
            return None
        found = reduce(Features.followed_by, parts).between(start_ms, end_ms)
        return found if len(found.times_ms) else None

    def _chunk(self, start_ms: int) -> _Chunk:
        if start_ms not in self._recent:
            self._recent[start_ms] = self._load_or_compute(start_ms)
            if len(self._recent) > _CHUNKS_IN_MEMORY:
                del self._recent[next(iter(self._recent))]
        return self._recent[start_ms]

    def _load_or_compute(self, start_ms: int) -> _Chunk:
        path = self._folder / f"{start_ms // CHUNK_MS:05}.safetensors"
        try:
            arrays = safetensors.numpy.load(used(path).read_bytes())
            damaged = bool(arrays.pop("damaged"))
            return _Chunk(Features(**arrays), damaged)
        except (OSError, KeyError, TypeError, safetensors.SafetensorError):
            pass  # Absent or damaged: either way it is computed afresh.
        self._reader.skipped_damage = False
        chunk = self._compute(start_ms)
        # A changed file's features must not be cached as the old file's.
        if change_stamp(self._reader.path) not in (self._stamp, None):
            raise StudioError(f"{self._reader.path}: was changed while it was being watched")
        if chunk is not None:
            self._store(path, chunk)
        return _Chunk(chunk, self._reader.skipped_damage)

    def _store(self, path: Path, chunk: Features) -> None:
        arrays = asdict(chunk) | {"damaged": np.array(self._reader.skipped_damage)}
        try:
            write_atomically(path, safetensors.numpy.save(arrays))
        except StudioError as error:
            if self._can_store:
                self._warn(f"Features are not being cached, so the next run will be no faster. {error}")
            self._can_store = False

    def _compute(self, start_ms: int) -> Features | None:
        changes: list[_Change] = []
        vectors = self._embed(self._sample(start_ms, changes))
        if not changes:
            return None
        times = np.array([change.time_ms for change in changes])
        return Features(
            times_ms=times[times % VECTOR_STEP_MS == 0],
            vectors=np.stack(vectors),
            probe_times_ms=times,
            motion=np.array([change.motion for change in changes], np.float32),
            colour_change=np.array([change.colour_change for change in changes], np.float32),
        )

    def _embed(self, samples: Iterator[_Sample]) -> list[Floats]:
        vectors: list[Floats] = []
        with ThreadPoolExecutor(1, "decoding") as decoder:  # It decodes the next batch while the model computes.
            coming = decoder.submit(list, islice(samples, _BATCH))
            while True:
                with timed("watching"):
                    batch = coming.result()
                    if not batch:
                        return vectors
                    coming = decoder.submit(list, islice(samples, _BATCH))
                    pictures = [sample.picture for sample in batch if sample.picture is not None]
                    embedded = iter(self._extractor.embed(pictures) if pictures else ())
                    for sample in batch:
                        vectors.append(vectors[-1] if sample.picture is None else next(embedded))
                self._on_step(batch[-1].time_ms)

    def _sample(self, start_ms: int, changes: list[_Change]) -> Iterator[_Sample]:
        """Yields a sample for each vector, and adds what the probes between them find to `changes`."""
        info = self._reader.info
        size = self._extractor.input_size(info.width, info.height)
        previous: Probe | None = None
        last_embedded: Probe | None = None
        for time_ms in range(start_ms - PROBE_STEP_MS, min(start_ms + CHUNK_MS, info.duration_ms), PROBE_STEP_MS):
            picture = self._reader.picture_at(time_ms, size)
            if picture is None:
                break
            probe = Probe(picture)
            if previous is not None:
                changes.append(_Change(time_ms, probe.motion_since(previous), probe.colour_change_since(previous)))
            previous = probe
            if time_ms % VECTOR_STEP_MS:
                continue
            if last_embedded is None or probe.motion_since(last_embedded):
                last_embedded = probe
                yield _Sample(time_ms, picture)
            else:
                yield _Sample(time_ms, None)


def warn_of_damage(
    reader: VideoReader, reached_ms: int, wanted_ms: int, is_damaged: bool, warn: Callable[[str], None]
) -> None:
    if 0 < reached_ms < wanted_ms and (warning := reader.cut_short_warning(reached_ms)):
        warn(warning)
    elif is_damaged:
        warn(f"{reader.path.name} is damaged in places; the frames that cannot be decoded were skipped.")
