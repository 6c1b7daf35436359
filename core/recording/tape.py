"""A take's recovery files, beside its project: they are written as the sound arrives, and are whole at any moment."""

import os
import queue
import shutil
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.domain.commentary import Track, Video, new_id
from commentary_studio.core.project.sounds import Pcm, peaks_of
from commentary_studio.core.recording.clock import Alignment, align
from commentary_studio.core.recording.microphone import Block

_LABEL, _SOUND, _CLOCK = "take.json", "sound.wav", "clock.bin"
_WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_ENTRY = struct.Struct("<3d")  # A time; then the samples so far and 1 after an overflow, or a position and `_SIGHTING`.
_SIGHTING = -1
_UNKNOWN_SIZE = 0xFFFF_FFFF
_SYNC_SECONDS = 0.5
_SPARE_BYTES = 20_000_000
_BLOCK_SAMPLES = 1 << 18


def now_as_text() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class TapeLabel(msgspec.Struct, kw_only=True, frozen=True):
    """Enough to put the take in its place, even if its video or track has gone from the project."""

    video: Video
    track: Track
    rate: int
    latency_ms: int = 0
    span: tuple[int, int] | None = None  # What it is to cover, if it records a range again.
    recorded_at: str = msgspec.field(default_factory=now_as_text)
    take_id: str = msgspec.field(default_factory=new_id)
    version: int = 1


def _folder_for(project: Path) -> Path:
    return project.with_name(f"{project.name}-takes")


def unfinished_tapes(project: Path) -> list[Path]:
    return sorted(label.parent for label in _folder_for(project).glob(f"*/{_LABEL}"))


class TapeWriter:
    """`add` and `sight` never wait: a thread does the writing. If that fails, `failure` says why."""

    def __init__(self, project: Path, label: TapeLabel, start_ms: int) -> None:
        self.folder = _folder_for(project) / f"{time.strftime('%Y-%m-%d %H.%M.%S')} {label.take_id[:8]}"
        self.failure, self.start_ms = "", start_ms
        self.samples = self.overflows = 0
        self.peaks = bytearray()  # One for each block, to draw.
        self._waiting: queue.SimpleQueue[Block | bytes | None] = queue.SimpleQueue()
        with naming_file(self.folder.parent, "written"):
            self.folder.mkdir(parents=True)
            self._sound, self._clock = ((self.folder / name).open("wb", buffering=0) for name in (_SOUND, _CLOCK))
            shape = 16, 1, 1, label.rate, label.rate * 2, 2, 16
            _write(self._sound, _WAV_HEADER.pack(b"RIFF", _UNKNOWN_SIZE, b"WAVEfmt ", *shape, b"data", _UNKNOWN_SIZE))
            _write(self._clock, _ENTRY.pack(time.monotonic(), start_ms / 1000, _SIGHTING))
            with (self.folder / _LABEL).open("wb", buffering=0) as file:
                _write(file, msgspec.json.encode(label))
                os.fsync(file.fileno())
        self._thread = threading.Thread(target=self._run, name="tape", daemon=True)
        self._thread.start()

    def add(self, block: Block) -> None:
        self._waiting.put(block)

    def sight(self, position_ms: int, at: float) -> None:
        self._waiting.put(_ENTRY.pack(at, position_ms / 1000, _SIGHTING))

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _run(self) -> None:
        synced = time.monotonic()
        try:
            with self._sound, self._clock:
                while (entry := self._waiting.get()) is not None:
                    _write(self._clock, self._keep(entry) if isinstance(entry, Block) else entry)
                    if time.monotonic() - synced >= _SYNC_SECONDS:
                        self._sync()
                        synced = time.monotonic()
                self._sync()
        except OSError as error:
            self.failure = f"The recording could not be written ({error.strerror})."

    def _keep(self, block: Block) -> bytes:
        _write(self._sound, block.samples.astype("<i2").tobytes())
        self.samples += len(block.samples)
        self.overflows += block.overflowed
        self.peaks.append(int(peaks_of(block.samples).max(initial=0)))
        return _ENTRY.pack(block.arrived, self.samples, block.overflowed)

    def _sync(self) -> None:
        for file in (self._sound, self._clock):
            os.fsync(file.fileno())
        if shutil.disk_usage(self.folder).free < 2 * self.samples + _SPARE_BYTES:
            self.failure = "The disk is nearly full."  # It stops while there is room to move it into the project.


def _write(file: BinaryIO, content: bytes) -> None:
    while content:
        content = content[file.write(content) :]


class Tape:
    def __init__(self, folder: Path) -> None:
        self.folder, self.sound_file = folder, folder / _SOUND
        with naming_file(folder):
            self.samples = max(0, self.sound_file.stat().st_size - _WAV_HEADER.size) // 2
            try:
                self.label = msgspec.json.decode((folder / _LABEL).read_bytes(), type=TapeLabel)
            except msgspec.DecodeError as error:
                raise StudioError(f"{folder}: its label is damaged; import {_SOUND} from it as a recording") from error

    def alignment(self) -> Alignment:
        with naming_file(self.folder):
            values = np.fromfile(self.folder / _CLOCK, "<f8")
        entries = values[: len(values) // 3 * 3].reshape(-1, 3)
        entries = entries[entries[:, 0] != 0]  # A power cut can leave zeros at a file's end.
        sightings, arrivals = entries[entries[:, 2] == _SIGHTING, :2], entries[entries[:, 2] != _SIGHTING]
        if not len(arrivals):
            return Alignment(round(sightings[0, 1] * 1000) if len(sightings) else 0, self.label.rate, {})
        return align(self.label.rate, arrivals, sightings)

    def blocks(self, gaps: dict[int, int]) -> Iterator[Pcm]:
        """The sound, with silence for what was lost."""
        position = 0
        with naming_file(self.sound_file), self.sound_file.open("rb") as file:
            file.seek(_WAV_HEADER.size)
            for stop, lost in (*(gap for gap in sorted(gaps.items()) if gap[0] < self.samples), (self.samples, 0)):
                for start in range(position, stop, _BLOCK_SAMPLES):
                    yield np.frombuffer(file.read(2 * min(_BLOCK_SAMPLES, stop - start)), "<i2")
                for start in range(0, lost, _BLOCK_SAMPLES):
                    yield np.zeros(min(_BLOCK_SAMPLES, lost - start), np.int16)
                position = stop

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / _LABEL).unlink()
            shutil.rmtree(self.folder)
            self.folder.parent.rmdir()
