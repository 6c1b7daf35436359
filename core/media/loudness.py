"""Even loudness, by ITU-R BS.1770."""

from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from commentary_studio.core.media.samples import RATE, Samples, filtered

SPEECH_LUFS = -21.0  # This is for one channel. On two it comes to -18, which leaves room for the peaks of speech.
BACKGROUND_LUFS = -24.0
SILENT_LUFS = -60.0
_MOST_BOOST_DB = 10.0  # A nearly silent video's hiss is not brought up to full level.
_KNEE = 0.7  # Samples below this are left alone.
_CEILING = 0.95


def integrated_loudness(blocks: Iterable[Samples]) -> float:
    """In LUFS. Silence is at or below `SILENT_LUFS`."""
    level = SILENT_LUFS
    for frame in filtered(blocks, ("ebur128", "metadata=1")):
        level = float(frame.metadata.get("lavfi.r128.I", level))
    return level


def levelled_speech(speech: Samples, louder_db: float = 0) -> Samples:
    """It is measured between silences, as it is heard. Measured bare, a short line comes out too quiet."""
    level = integrated_loudness([np.pad(speech, RATE // 2)])
    boost_db = SPEECH_LUFS + louder_db - max(level, SILENT_LUFS)
    return limited(speech * np.float32(as_gain(boost_db)))


def background_gain(blocks: Iterable[Samples]) -> float:
    """One factor for a whole sound track, so that its own loud and soft parts are kept."""
    level = integrated_loudness(blocks)
    return as_gain(min(BACKGROUND_LUFS - level, _MOST_BOOST_DB)) if level > SILENT_LUFS else 1.0


def as_gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


class Limiter:
    """Keeps a mix's peaks below -1.5 dB, and measures the loudness of what it lets through."""

    def __init__(self) -> None:
        self.loudness = SILENT_LUFS

    def __call__(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        limiter = "alimiter", "limit=0.84:level=0:latency=1"
        for frame in filtered(blocks, limiter, ("ebur128", "metadata=1"), ("aformat", "sample_fmts=fltp")):
            self.loudness = float(frame.metadata.get("lavfi.r128.I", self.loudness))
            yield cast(Samples, frame.to_ndarray().T)


def limited(samples: Samples) -> Samples:
    """Rounds off peaks that would clip."""
    size = np.abs(samples)
    room = _CEILING - _KNEE
    rounded = np.sign(samples) * (_KNEE + room * np.tanh((size - _KNEE) / room))
    return np.where(size > _KNEE, rounded, samples).astype(np.float32)
