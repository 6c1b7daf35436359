"""A video's features, half a minute at a time, from the cache where it has them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, stamp, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.models.features.base import PROBE_STEP_MS, VECTOR_STEP_MS, Extractor, Features, Floats
from commentary_studio.models.features.probes import Probe
from commentary_studio.models.runtime.stopwatch import timed

CHUNK_MS = 30_000
_BATCH = 10
_CHUNKS_IN_MEMORY = 4
_CACHE_VERSION = 1  # Raise it whenever the sampling or the probes change.

_Change = tuple[int, float, float]  # A probe's time, motion and colour change.


class FeatureStream:
    """Iterates over chunks in time order. `on_step` hears each time reached, and `warn` what the user should know."""

    def __init__(
        self, reader: VideoReader, extractor: Extractor, on_step: Callable[[int], None], warn: Callable[[str], None]
    ) -> None:
        self._reader, self._extractor, self._on_step, self._warn = reader, extractor, on_step, warn
        self._folder = (
            cache_folder() / "features" / fingerprint(reader.path) / f"{extractor.cache_key}-{_CACHE_VERSION}"
        )
        self._can_store, self._stamp = True, stamp(reader.path)
        self._recent: dict[int, tuple[Features | None, bool]] = {}

    def __iter__(self) -> Iterator[Features]:
        return self.within(0, self._reader.info.duration_ms)

    def within(self, first_ms: int, end_ms: int) -> Iterator[Features]:
        reader, reached_ms, damaged = self._reader, 0, False
        for start_ms in range(first_ms // CHUNK_MS * CHUNK_MS, end_ms, CHUNK_MS):
            chunk, chunk_damaged = self._chunk(start_ms)
            if chunk is None:
                break
            reached_ms, damaged = chunk.end_ms, damaged or chunk_damaged
            if len((part := chunk.between(first_ms, end_ms)).times_ms):
                yield part
        warn_of_damage(reader, reached_ms, end_ms, damaged, self._warn)

    def between(self, start_ms: int, end_ms: int) -> Features | None:
        """None where nothing decodes."""
        starts = range(start_ms // CHUNK_MS * CHUNK_MS, min(end_ms, self._reader.info.duration_ms), CHUNK_MS)
        chunks = [chunk for start in starts if (chunk := self._chunk(start)[0])]
        found = reduce(Features.followed_by, chunks).between(start_ms, end_ms) if chunks else None
        return found if found and len(found.times_ms) else None

    def _chunk(self, start_ms: int) -> tuple[Features | None, bool]:
        if start_ms not in self._recent:
            self._recent[start_ms] = self._load_or_compute(start_ms)
            if len(self._recent) > _CHUNKS_IN_MEMORY:
                del self._recent[next(iter(self._recent))]
        return self._recent[start_ms]

    def _load_or_compute(self, start_ms: int) -> tuple[Features | None, bool]:
        path = self._folder / f"{start_ms // CHUNK_MS:05}.safetensors"
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
            damaged = bool(arrays.pop("damaged"))
            return Features(**arrays), damaged
        except (OSError, KeyError, TypeError, safetensors.SafetensorError):
            pass  # Absent or damaged: either way it is computed afresh.
        self._reader.skipped_damage = False
        chunk = self._compute(start_ms)
        if stamp(self._reader.path) not in (self._stamp, None):  # Its features must not be cached as the old file's.
            raise StudioError(f"{self._reader.path}: was changed while it was being watched")
        if chunk is not None:
            self._store(path, chunk)
        return chunk, self._reader.skipped_damage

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
        vectors: list[Floats] = []
        sampled = self._sample(start_ms, changes)
        with ThreadPoolExecutor(1, "decoding") as decoder:  # It decodes the next batch while the model computes.
            coming = decoder.submit(list, islice(sampled, _BATCH))
            while True:
                with timed("watching"):
                    if not (batch := coming.result()):
                        break
                    coming = decoder.submit(list, islice(sampled, _BATCH))
                    pictures = [picture for _, picture in batch if picture is not None]
                    embedded = iter(self._extractor.embed(pictures) if pictures else ())
                    for _, picture in batch:
                        vectors.append(vectors[-1] if picture is None else next(embedded))
                self._on_step(batch[-1][0])
        if not changes:
            return None
        times, motion, colour_change = (np.array(column) for column in zip(*changes, strict=True))
        vector_times = times[times % VECTOR_STEP_MS == 0]
        return Features(vector_times, np.stack(vectors), times, motion.astype("f4"), colour_change.astype("f4"))

    def _sample(self, start_ms: int, changes: list[_Change]) -> Iterator[tuple[int, Picture | None]]:
        """Each vector's time and picture, or None for one that has not changed. It adds the probes to `changes`."""
        info = self._reader.info
        size = self._extractor.input_size(info.width, info.height)
        previous = embedded = None
        for time_ms in range(start_ms - PROBE_STEP_MS, min(start_ms + CHUNK_MS, info.duration_ms), PROBE_STEP_MS):
            picture = self._reader.picture_at(time_ms, size)
            if picture is None:
                break
            probe = Probe(picture)
            if previous is not None:
                changes.append((time_ms, probe.motion_since(previous), probe.colour_change_since(previous)))
            previous = probe
            if time_ms % VECTOR_STEP_MS == 0:
                is_unchanged = embedded is not None and not probe.motion_since(embedded)
                embedded = embedded if is_unchanged else probe
                yield time_ms, None if is_unchanged else picture


def warn_of_damage(
    reader: VideoReader, reached_ms: int, wanted_ms: int, is_damaged: bool, warn: Callable[[str], None]
) -> None:
    if 0 < reached_ms < wanted_ms and reader.ends_early(reached_ms):
        reached, whole = short_clock(reached_ms), short_clock(reader.info.duration_ms)
        warn(f"{reader.path.name} is cut short: only the first {reached} of {whole} can be decoded.")
    elif is_damaged:
        warn(f"{reader.path.name} is damaged in places; the frames that cannot be decoded were skipped.")
