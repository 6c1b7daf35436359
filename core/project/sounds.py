"""Raw sound inside a project, in parts of FLAC, so that any moment is read without the rest."""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import Self, cast

import numpy as np
import soundfile
import sqlalchemy as sql
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.samples import in_blocks
from commentary_studio.core.project.connection import connect, database_errors
from commentary_studio.core.project.records import upsert
from commentary_studio.core.project.schema import sounds

Pcm = NDArray[np.int16]

FULL_SCALE = 32_768
SAMPLES_PER_PEAK = 512
_PART = 512 * SAMPLES_PER_PEAK  # 5.5 s at 48 kHz.


class Sounds:
    """A connection of its own, for one thread. Each part is one short transaction, so edits never wait for long."""

    def __init__(self, project: Path) -> None:
        self._path, self._connection = project, connect(project)
        self.peaks = lru_cache(maxsize=256)(self._read_peaks)
        self._decoded = lru_cache(maxsize=4)(self._decode)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def store(self, sound_id: str, blocks: Iterable[Pcm], rate: int) -> tuple[int, float]:
        """Returns the number of samples and their peak."""
        count, peak = 0, 0.0
        for number, part in enumerate(in_blocks(blocks, _PART)):
            soundfile.write(flac := io.BytesIO(), part, rate, "PCM_16", format="FLAC")
            self._write({"id": sound_id, "part": number, "peaks": peaks_of(part).tobytes(), "flac": flac.getvalue()})
            count, peak = count + len(part), max(peak, peak_of(part))
        return count, peak

    def copy_from(self, other: "Sounds", sound_id: str) -> Iterator[None]:
        """Yields after each part."""
        for number in range(len(other._select(sounds.c.part, sound_id))):
            peaks, flac = (other._select(column, sound_id, number)[0] for column in (sounds.c.peaks, sounds.c.flac))
            self._write({"id": sound_id, "part": number, "peaks": peaks, "flac": flac})
            yield

    def samples(self, sound_id: str, first: int, end: int) -> Pcm:
        """Silence stands for whatever lies outside the sound."""
        found = np.zeros(end - first, np.int16)
        for number in range(max(0, first) // _PART, (end - 1) // _PART + 1):
            offset = number * _PART - first
            part = self._decoded(sound_id, number)[0][max(0, -offset) : len(found) - offset]
            found[max(0, offset) :][: len(part)] = part
        return found

    def whole(self, sound_id: str) -> Iterator[tuple[Pcm, int]]:
        """Every part, with its nominal rate."""
        for number in range(len(self._select(sounds.c.part, sound_id))):
            yield self._decode(sound_id, number)

    def _read_peaks(self, sound_id: str) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join(self._select(sounds.c.peaks, sound_id)), np.uint8)

    def _write(self, record: dict[str, object]) -> None:
        with database_errors(self._path, "saved"), self._connection.begin():
            upsert(self._connection, sounds, [record])

    def _select(self, column: sql.Column[bytes], sound_id: str, part: int | None = None) -> list[bytes]:
        query = sql.select(column).where(sounds.c.id == sound_id).order_by(sounds.c.part)
        with database_errors(self._path, "read"), self._connection.begin():
            return list(self._connection.scalars(query if part is None else query.where(sounds.c.part == part)))

    def _decode(self, sound_id: str, part: int) -> tuple[Pcm, int]:
        try:
            for flac in self._select(sounds.c.flac, sound_id, part):
                return cast(tuple[Pcm, int], soundfile.read(io.BytesIO(flac), dtype="int16"))
        except soundfile.SoundFileError as error:
            raise StudioError(f"{self._path}: a recording in it is damaged") from error
        return np.zeros(0, np.int16), 0


def peak_of(samples: Pcm) -> float:
    return float(np.abs(samples, dtype=np.int32).max(initial=0)) / FULL_SCALE


def peaks_of(samples: Pcm) -> NDArray[np.uint8]:
    """The waveform. Square roots, so that a quiet voice still has a shape in eight bits."""
    tops = np.maximum.reduceat(np.abs(samples, dtype=np.int32), np.arange(0, len(samples), SAMPLES_PER_PEAK))
    return cast(NDArray[np.uint8], (255 * np.sqrt(tops / FULL_SCALE)).astype(np.uint8))
