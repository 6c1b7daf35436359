"""A track's takes as one sound on the video's clock."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    SOUND,
    Guard,
)
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.takes import Take, span_of
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.samples import RATE, Samples
from commentary_studio.core.project.sounds import FULL_SCALE, Sounds

_MARGIN_MS = 20  # The resampler needs this long to settle.
_BLOCK_MS = 3000  # The rate is taken as steady within one block.


def sound_between(sounds: Sounds, takes: Sequence[Take], start_ms: int, end_ms: int, rate: int = RATE) -> Samples:
    """Where takes overlap, the later one is heard."""
    per_ms = rate // 1000
    mix = np.zeros((end_ms - start_ms) * per_ms, np.float32)
    for take in takes:
        first_ms = max(start_ms, take.start_ms)
        last_ms = min(end_ms, take.end_ms)
        if first_ms < last_ms:
            place = slice((first_ms - start_ms) * per_ms, (last_ms - start_ms) * per_ms)
            mix[place] = _resampled(sounds, take, first_ms, last_ms, rate)
    return mix


def _resampled(sounds: Sounds, take: Take, start_ms: int, end_ms: int, rate: int) -> Samples:
    first = round(take.sample_at(start_ms - _MARGIN_MS))
    end = round(take.sample_at(end_ms + _MARGIN_MS))
    raw = sounds.samples(take.sound_id, first, end) / np.float32(FULL_SCALE)
    length_ms = end_ms - start_ms
    raw_rate = len(raw) * 1000 / (length_ms + 2 * _MARGIN_MS)
    resampled: Samples = soxr.resample(raw, raw_rate, rate)
    per_ms = rate // 1000
    return resampled[_MARGIN_MS * per_ms : (_MARGIN_MS + length_ms) * per_ms]


def sound_blocks(project: Path, takes: Sequence[Take], span: Span, rate: int = RATE) -> Iterator[Samples]:
    first_ms, end_ms = span
    with Sounds(project) as sounds:
        for start_ms in range(first_ms, end_ms, _BLOCK_MS):
            yield sound_between(sounds, takes, start_ms, min(end_ms, start_ms + _BLOCK_MS), rate)


def write_recording(
    project: Path, takes: Sequence[Take], path: Path, report: Report, guard: Guard = Guard(), main: Path | None = None
) -> None:
    """The sound is unprocessed, and starts at the video's first frame so that the lines' times hold in it."""
    _, end_ms = span_of(takes)
    with _mono_file(path, RATE, guard, main) as file:
        for number, block in enumerate(sound_blocks(project, takes, (0, end_ms))):
            report(Progress("store", f"Writing {path.name}", number * _BLOCK_MS, end_ms))
            file.write(block.clip(-1, 1))


def write_each_raw(project: Path, takes: Sequence[Take], path: Path, report: Report, guard: Guard = Guard()) -> None:
    """Writes each take sample for sample as it was captured. Those after the first go beside `path`, with numbers."""
    files = [(path, None), *((path.with_stem(f"{path.stem} {number}"), path) for number in range(2, len(takes) + 1))]
    for own, main in files:
        guard.check(own, SOUND, main)
    with Sounds(project) as sounds:
        for number, (take, (own, main)) in enumerate(zip(takes, files, strict=True)):
            report(Progress("store", f"Writing {own.name}", number, len(takes)))
            with _mono_file(own, next(sounds.whole(take.sound_id)).rate, guard, main) as file:
                for part in sounds.whole(take.sound_id):
                    file.write(part.samples)


@contextmanager
def _mono_file(path: Path, rate: int, guard: Guard, main: Path | None) -> Iterator[soundfile.SoundFile]:
    try:
        with (
            guard.replacing(path, SOUND, main) as temporary,
            soundfile.SoundFile(temporary, "w", samplerate=rate, channels=1, subtype="PCM_16") as file,
        ):
            yield file
    except soundfile.SoundFileError as error:
        raise StudioError(f"{path}: cannot be written: {error}") from error
