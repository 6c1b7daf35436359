"""A video's observations, half a minute at a time, from the cache where it has them."""

import logging
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import change_stamp, fingerprint, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.models.features.stream import CHUNK_MS, warn_of_damage
from commentary_studio.models.observers.observation import STEP_MS, FrameObservation
from commentary_studio.models.observers.watcher import Detectors, Watcher, watching_size
from commentary_studio.models.runtime.stopwatch import timed

LEAST_MOTION = 0.002
_PICTURES_AHEAD = 16
_PICTURES_KEPT = 32
_CACHE_VERSION = 2  # Raise it whenever an observer changes.


class _Chunk(msgspec.Struct):
    observations: list[FrameObservation]
    is_damaged: bool = False
    is_whole: bool = False  # A job that needs only its start leaves the rest unwatched.


@dataclass
class Tally:
    """Counts of the observations that have been given out."""

    observations: int = 0
    blank: int = 0
    moving: int = 0
    cuts: int = 0

    def count(self, observation: FrameObservation) -> None:
        self.observations += 1
        self.blank += observation.is_blank
        self.cuts += observation.is_cut
        self.moving += observation.motion > LEAST_MOTION and not observation.is_cut


class ObservationStream:
    """`on_step` hears each time that is watched afresh, and `warn` what the user should know."""

    def __init__(
        self, reader: VideoReader, observers: Detectors, on_step: Callable[[int], None], warn: Callable[[str], None]
    ) -> None:
        self._reader = reader
        self._observers = observers
        self._on_step = on_step
        self._warn = warn
        self.tally = Tally()
        self.pictures: dict[int, Picture] = {}  # The latest that were watched, by their times.
        self._stamp = change_stamp(reader.path)
        name = f"{observers.detector.cache_key}-{_CACHE_VERSION}"
        self._folder = cache_folder() / "glances" / fingerprint(reader.path) / name

    def starting_at(self, first_ms: int) -> Generator[FrameObservation]:
        """To the video's end. Frames are watched only as they are asked for."""
        reached_ms = 0
        is_damaged = False
        for start_ms in range(first_ms // CHUNK_MS * CHUNK_MS, self._reader.info.duration_ms, CHUNK_MS):
            chunk = self._stored(start_ms)
            with closing(self._completed(chunk, start_ms)) as observations:
                for observation in observations:
                    reached_ms = observation.time_ms + STEP_MS
                    if observation.time_ms >= first_ms:
                        self.tally.count(observation)
                        yield observation
            is_damaged |= chunk.is_damaged
            if reached_ms < start_ms + CHUNK_MS:
                break
        warn_of_damage(self._reader, reached_ms, self._reader.info.duration_ms, is_damaged, self._warn)

    def _completed(self, chunk: _Chunk, start_ms: int) -> Generator[FrameObservation]:
        yield from chunk.observations
        if chunk.is_whole:
            return
        known = len(chunk.observations)
        self._reader.skipped_damage = False
        try:
            # From the chunk's start even so: what the observers find must not depend on what was cached.
            with closing(self._watch(start_ms)) as watched:
                for observation in islice(watched, known, None):
                    chunk.observations.append(observation)
                    yield observation
            chunk.is_whole = True
        finally:
            chunk.is_damaged = self._reader.skipped_damage
            is_unchanged = change_stamp(self._reader.path) in (self._stamp, None)
            if is_unchanged:
                self._store(start_ms, chunk)
        if not is_unchanged:
            raise StudioError(f"{self._reader.path}: was changed while it was being watched")

    def _watch(self, start_ms: int) -> Generator[FrameObservation]:
        size = watching_size(self._reader.info)
        before = self._reader.picture_at(start_ms - STEP_MS, size)
        if before is None:
            return
        watcher = Watcher(self._observers, before)
        times_ms = range(start_ms, min(start_ms + CHUNK_MS, self._reader.info.duration_ms), STEP_MS)
        with closing(_decoded_ahead(self._reader, times_ms, size)) as pictures:
            for time_ms, picture in zip(times_ms, pictures, strict=False):
                if time_ms % (2 * STEP_MS) == 0:
                    self.pictures[time_ms] = picture
                    self.pictures = dict(list(self.pictures.items())[-_PICTURES_KEPT:])
                yield watcher.observe(time_ms, picture)
                if time_ms % 1000 == 0:
                    self._on_step(time_ms)

    def _stored(self, start_ms: int) -> _Chunk:
        try:
            return msgspec.msgpack.decode(used(self._path(start_ms)).read_bytes(), type=_Chunk)
        except (OSError, msgspec.DecodeError):
            return _Chunk([])  # Absent or damaged: either way it is watched afresh.

    def _store(self, start_ms: int, chunk: _Chunk) -> None:
        try:
            write_atomically(self._path(start_ms), msgspec.msgpack.encode(chunk))
        except StudioError as error:
            logging.getLogger(__name__).warning("Not cached: %s", error)

    def _path(self, start_ms: int) -> Path:
        return self._folder / f"{start_ms // CHUNK_MS:05}.msgpack"


class WatchedFrames:
    """A video's frames. Those that have just been watched are not decoded again."""

    def __init__(self, reader: VideoReader, stream: ObservationStream) -> None:
        self.info = reader.info
        self._reader = reader
        self._stream = stream

    def picture_at(self, time_ms: int, size: tuple[int, int] | None = None) -> Picture | None:
        watched = self._stream.pictures.get(time_ms)
        if watched is not None and size == watched.shape[1::-1]:
            return watched
        return self._reader.picture_at(time_ms, size)


def _decoded_ahead(reader: VideoReader, times_ms: range, size: tuple[int, int]) -> Generator[Picture]:
    """Up to where the file ends. A thread decodes while the models work, so nothing else may use `reader` meanwhile."""
    pool = ThreadPoolExecutor(1, "decoding")
    coming = (pool.submit(reader.picture_at, time_ms, size) for time_ms in times_ms)
    try:
        waiting = deque(islice(coming, _PICTURES_AHEAD))
        while waiting:
            with timed("decoding"):
                picture = waiting.popleft().result()
            if picture is None:
                return
            waiting.extend(islice(coming, 1))
            yield picture
    finally:
        pool.shutdown(cancel_futures=True)
