"""Raw sound inside a project, in parts of FLAC, so that any moment is read without the rest."""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np
import soundfile
import sqlalchemy as sql
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.samples import Samples, in_blocks, mix_into
from commentary_studio.core.project.connection import connect, database_errors
from commentary_studio.core.project.records import upsert
from commentary_studio.core.project.schema import sounds

Pcm = NDArray[np.int16]

FULL_SCALE = 32_768
SAMPLES_PER_PEAK = 512
_PART_SAMPLES = 512 * SAMPLES_PER_PEAK  # That is 5.5 s at 48 kHz.


class SoundPart(NamedTuple):
    samples: Pcm
    rate: int  # This is the nominal rate, not the measured one that a take has.


class StoredSound(NamedTuple):
    sample_count: int
    peak: float


class Sounds:
    """It has its own connection, for one thread. Each part is one short transaction, so edits never wait for long."""

    def __init__(self, project: Path) -> None:
        self._path = project
        self._connection = connect(project)
        self.peaks = lru_cache(maxsize=256)(self._read_peaks)
        self._decoded = lru_cache(maxsize=4)(self._decode)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def store(self, sound_id: str, blocks: Iterable[Pcm], rate: int) -> StoredSound:
        sample_count = 0
        peak = 0.0
        for number, part in enumerate(in_blocks(blocks, _PART_SAMPLES)):
            self._write(sound_id, number, peaks=peaks_of(part).tobytes(), flac=_as_flac(part, rate))
            sample_count += len(part)
            peak = max(peak, peak_of(part))
        return StoredSound(sample_count, peak)

    def ids(self) -> set[str]:
        with database_errors(self._path, "read"), self._connection.begin():
            return set(self._connection.scalars(sql.select(sounds.c.id).distinct()))

    def copy_from(self, other: "Sounds", sound_id: str) -> Iterator[None]:
        """Yields after each part, so that the caller can report progress or stop."""
        for number in range(other._count_parts(sound_id)):
            peaks = other._select(sounds.c.peaks, sound_id, number)[0]
            flac = other._select(sounds.c.flac, sound_id, number)[0]
            self._write(sound_id, number, peaks=peaks, flac=flac)
            yield

    def samples(self, sound_id: str, first: int, end: int) -> Pcm:
        """Silence stands for whatever lies outside the sound."""
        found = np.zeros(end - first, np.int16)
        for number in range(max(0, first) // _PART_SAMPLES, (end - 1) // _PART_SAMPLES + 1):
            mix_into(found, self._decoded(sound_id, number).samples, number * _PART_SAMPLES - first)
        return found

    def whole(self, sound_id: str) -> Iterator[SoundPart]:
        for number in range(self._count_parts(sound_id)):
            yield self._decode(sound_id, number)

    def _count_parts(self, sound_id: str) -> int:
        return len(self._select(sounds.c.part, sound_id))

    def _read_peaks(self, sound_id: str) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join(self._select(sounds.c.peaks, sound_id)), np.uint8)

    def _write(self, sound_id: str, part: int, *, peaks: bytes, flac: bytes) -> None:
        with database_errors(self._path, "saved"), self._connection.begin():
            upsert(self._connection, sounds, [{"id": sound_id, "part": part, "peaks": peaks, "flac": flac}])

    def _select(self, column: sql.Column[bytes], sound_id: str, part: int | None = None) -> list[bytes]:
        query = sql.select(column).where(sounds.c.id == sound_id).order_by(sounds.c.part)
        if part is not None:
            query = query.where(sounds.c.part == part)
        with database_errors(self._path, "read"), self._connection.begin():
            return list(self._connection.scalars(query))

    def _decode(self, sound_id: str, part: int) -> SoundPart:
        """A part beyond the end is empty."""
        stored = self._select(sounds.c.flac, sound_id, part)
        if not stored:
            return SoundPart(np.zeros(0, np.int16), rate=0)
        try:
            return SoundPart(*soundfile.read(io.BytesIO(stored[0]), dtype="int16"))
        except soundfile.SoundFileError as error:
            raise StudioError(f"{self._path}: a recording in it is damaged") from error


def _as_flac(samples: Pcm, rate: int) -> bytes:
    flac = io.BytesIO()
    soundfile.write(flac, samples, rate, "PCM_16", format="FLAC")
    return flac.getvalue()


def as_pcm(samples: Samples) -> Pcm:
    return (samples * FULL_SCALE).round().clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def peak_of(samples: Pcm) -> float:
    return float(np.abs(samples, dtype=np.int32).max(initial=0)) / FULL_SCALE


def peaks_of(samples: Pcm) -> NDArray[np.uint8]:
    """The waveform to draw. It holds square roots, so that a quiet voice still has a shape in eight bits."""
    tops = np.maximum.reduceat(np.abs(samples, dtype=np.int32), np.arange(0, len(samples), SAMPLES_PER_PEAK))
    return cast(NDArray[np.uint8], (255 * np.sqrt(tops / FULL_SCALE)).astype(np.uint8))
