"""A track's takes as one sound on the video's clock."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import replacing
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.takes import Take, span_of
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.samples import RATE, Samples
from commentary_studio.core.project.sounds import FULL_SCALE, Sounds

_MARGIN_MS = 20  # For the resampler to settle in.
_BLOCK_MS = 3000  # The rate is taken as steady within one.


def sound_between(sounds: Sounds, takes: Sequence[Take], start_ms: int, end_ms: int, rate: int = RATE) -> Samples:
    per_ms = rate // 1000
    mix = np.zeros((end_ms - start_ms) * per_ms, np.float32)
    for take in takes:
        first_ms, last_ms = max(start_ms, take.start_ms), min(end_ms, take.end_ms)
        if first_ms < last_ms:
            first, last = (round(take.sample_at(ms)) for ms in (first_ms - _MARGIN_MS, last_ms + _MARGIN_MS))
            raw = sounds.samples(take.sound_id, first, last) / np.float32(FULL_SCALE)
            pace = len(raw) * 1000 / (last_ms - first_ms + 2 * _MARGIN_MS)
            heard = soxr.resample(raw, pace, rate)[_MARGIN_MS * per_ms :]
            mix[(first_ms - start_ms) * per_ms : (last_ms - start_ms) * per_ms] = heard[: (last_ms - first_ms) * per_ms]
    return mix


def sound_blocks(project: Path, takes: Sequence[Take], span: Span, rate: int = RATE) -> Iterator[Samples]:
    with Sounds(project) as sounds:
        for start_ms in range(*span, _BLOCK_MS):
            yield sound_between(sounds, takes, start_ms, min(span[1], start_ms + _BLOCK_MS), rate)


def write_recording(project: Path, takes: Sequence[Take], path: Path, report: Report) -> None:
    """Unprocessed, and from the video's first frame, so that the lines' times hold in it."""
    end_ms = span_of(takes)[1]
    try:
        with replacing(path) as temporary, soundfile.SoundFile(temporary, "w", RATE, 1, "PCM_16") as file:
            for number, block in enumerate(sound_blocks(project, takes, (0, end_ms))):
                report(Progress("store", f"Writing {path.name}", number * _BLOCK_MS, end_ms))
                file.write(block.clip(-1, 1))
    except soundfile.SoundFileError as error:
        raise StudioError(f"{path}: cannot be written: {error}") from error


def write_raw(project: Path, take: Take, path: Path) -> None:
    """Sample for sample as it was captured, with any part that a later take covers."""
    try:
        with Sounds(project) as sounds, replacing(path) as temporary:
            _, rate = next(sounds.whole(take.sound_id))
            with soundfile.SoundFile(temporary, "w", rate, 1, "PCM_16") as file:
                for part, _ in sounds.whole(take.sound_id):
                    file.write(part)
    except soundfile.SoundFileError as error:
        raise StudioError(f"{path}: cannot be written: {error}") from error
