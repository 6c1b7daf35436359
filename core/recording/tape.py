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
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, new_id
from commentary_studio.core.media.samples import silence
from commentary_studio.core.project.sounds import Pcm, peaks_of
from commentary_studio.core.recording.clock import Alignment, align
from commentary_studio.core.recording.microphone import Block

_LABEL = "take.json"
_SOUND = "sound.wav"
_CLOCK = "clock.bin"
_WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_UNKNOWN_SIZE = 0xFFFF_FFFF  # With this size in its header, a WAV file is read to wherever it ends.
_SAMPLE_BYTES = 2
# The clock file is a row of entries, each of three numbers. There are two kinds:
# - a block's arrival holds the time, the samples so far, and 1 after an overflow or else 0;
# - a sighting of the video holds the time, the video's position in seconds, and `_SIGHTING`.
_ENTRY = struct.Struct("<3d")
_SIGHTING = -1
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
    span: Span | None = None  # What it is to cover, if it records a range again.
    lines: tuple[Utterance, ...] = ()  # A script to be read. Each line ends when it should have been.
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
        self.failure = ""
        self.start_ms = start_ms
        self.samples = 0
        self.overflows = 0
        self.peaks = bytearray()  # The timeline draws these, one for each block.
        self._waiting: queue.SimpleQueue[Block | bytes | None] = queue.SimpleQueue()
        with naming_file(self.folder.parent, "written"):
            self._create_files(label)
        self._thread = threading.Thread(target=self._run, name="tape", daemon=True)
        self._thread.start()

    def add(self, block: Block) -> None:
        self._waiting.put(block)

    def sight(self, position_ms: int, at: float) -> None:
        self._waiting.put(_sighting(position_ms, at))

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _create_files(self, label: TapeLabel) -> None:
        """The label comes last, since a folder counts as a tape once it has one."""
        self.folder.mkdir(parents=True)
        self._sound = (self.folder / _SOUND).open("wb", buffering=0)
        self._clock = (self.folder / _CLOCK).open("wb", buffering=0)
        _write(self._sound, _wav_header(label.rate))
        _write(self._clock, _sighting(self.start_ms, time.monotonic()))
        with (self.folder / _LABEL).open("wb", buffering=0) as file:
            _write(file, msgspec.json.encode(label))
            os.fsync(file.fileno())

    def _run(self) -> None:
        synced = time.monotonic()
        try:
            with self._sound, self._clock:
                while (entry := self._waiting.get()) is not None:
                    if isinstance(entry, Block):
                        self._write_block(entry)
                    else:
                        _write(self._clock, entry)
                    if time.monotonic() - synced >= _SYNC_SECONDS:
                        self._sync()
                        synced = time.monotonic()
                self._sync()
        except OSError as error:
            self.failure = f"The recording could not be written ({error.strerror})."

    def _write_block(self, block: Block) -> None:
        _write(self._sound, block.samples.astype("<i2").tobytes())
        self.samples += len(block.samples)
        if block.overflowed:
            self.overflows += 1
        self.peaks.append(int(peaks_of(block.samples).max(initial=0)))
        _write(self._clock, _ENTRY.pack(block.arrived, self.samples, block.overflowed))

    def _sync(self) -> None:
        for file in (self._sound, self._clock):
            os.fsync(file.fileno())
        if shutil.disk_usage(self.folder).free < _SAMPLE_BYTES * self.samples + _SPARE_BYTES:
            self.failure = "The disk is nearly full."  # It stops while there is room to move it into the project.


def _wav_header(rate: int) -> bytes:
    format_size = 16
    pcm_format = 1
    channels = 1
    shape = (format_size, pcm_format, channels, rate, rate * _SAMPLE_BYTES, _SAMPLE_BYTES, 8 * _SAMPLE_BYTES)
    return _WAV_HEADER.pack(b"RIFF", _UNKNOWN_SIZE, b"WAVEfmt ", *shape, b"data", _UNKNOWN_SIZE)


def _sighting(position_ms: int, at: float) -> bytes:
    return _ENTRY.pack(at, position_ms / 1000, _SIGHTING)


def _write(file: BinaryIO, content: bytes) -> None:
    """An unbuffered file may take only part of what it is given."""
    while content:
        content = content[file.write(content) :]


class Tape:
    """Reads back what a `TapeWriter` wrote, even if a crash cut it short."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sound_file = folder / _SOUND
        with naming_file(folder):
            self.samples = max(0, self.sound_file.stat().st_size - _WAV_HEADER.size) // _SAMPLE_BYTES
            try:
                self.label = msgspec.json.decode((folder / _LABEL).read_bytes(), type=TapeLabel)
            except msgspec.DecodeError as error:
                raise StudioError(f"{folder}: its label is damaged; import {_SOUND} from it as a recording") from error

    def alignment(self) -> Alignment:
        with naming_file(self.folder):
            values = np.fromfile(self.folder / _CLOCK, "<f8")
        entries = values[: len(values) // 3 * 3].reshape(-1, 3)
        entries = entries[entries[:, 0] != 0]  # A power cut can leave zeros at a file's end.
        is_sighting = entries[:, 2] == _SIGHTING
        sightings = entries[is_sighting, :2]
        arrivals = entries[~is_sighting]
        if len(arrivals):
            return align(self.label.rate, arrivals, sightings)
        start_ms = round(sightings[0, 1] * 1000) if len(sightings) else 0
        return Alignment(start_ms, self.label.rate, gaps={})

    def blocks(self, gaps: dict[int, int]) -> Iterator[Pcm]:
        """The sound, with silence for what was lost."""
        position = 0
        with naming_file(self.sound_file), self.sound_file.open("rb") as file:
            file.seek(_WAV_HEADER.size)
            for gap_position, lost in sorted(gaps.items()):
                if gap_position < self.samples:
                    yield from _read_samples(file, gap_position - position)
                    yield from silence(lost, _BLOCK_SAMPLES, np.int16)
                    position = gap_position
            yield from _read_samples(file, self.samples - position)

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / _LABEL).unlink()
            shutil.rmtree(self.folder)
            self.folder.parent.rmdir()  # This fails, as it should, while other tapes remain.


def _read_samples(file: BinaryIO, count: int) -> Iterator[Pcm]:
    for start in range(0, count, _BLOCK_SAMPLES):
        yield np.frombuffer(file.read(_SAMPLE_BYTES * min(_BLOCK_SAMPLES, count - start)), "<i2")
