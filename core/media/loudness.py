"""Even loudness, by ITU-R BS.1770."""

from collections.abc import Iterable

import numpy as np

from commentary_studio.core.media.samples import RATE, Samples, filtered

SPEECH_LUFS = -21.0  # This is for one channel. On two it comes to -18, which leaves room for the peaks of speech.
BACKGROUND_LUFS = -24.0
_SILENT_LUFS = -60.0
_MOST_BOOST_DB = 10.0  # A nearly silent video's hiss is not brought up to full level.
_KNEE = 0.7  # Samples below this are left alone.
_CEILING = 0.95
_SHORTEST_MEASURED = RATE // 2  # The measure needs 400 ms, so a shorter sound is repeated.


def loudness(samples: Samples) -> float:
    repeats = _SHORTEST_MEASURED // max(1, len(samples)) + 1
    return integrated_loudness(samples for _ in range(repeats))


def integrated_loudness(blocks: Iterable[Samples]) -> float:
    """In LUFS, which is -70 for silence."""
    level = _SILENT_LUFS
    for frame in filtered(blocks, ("ebur128", "metadata=1")):
        level = float(frame.metadata.get("lavfi.r128.I", level))
    return level


def levelled_speech(speech: Samples) -> Samples:
    boost_db = SPEECH_LUFS - max(loudness(speech), _SILENT_LUFS)
    return limited(speech * np.float32(_as_gain(boost_db)))


def background_gain(blocks: Iterable[Samples]) -> float:
    """One factor for a whole sound track, so that its own loud and soft parts are kept."""
    powers = [10 ** (level / 10) for level in map(loudness, blocks) if level > _SILENT_LUFS]
    if not powers:
        return 1.0
    mean_lufs = 10 * np.log10(np.mean(powers))
    return _as_gain(min(BACKGROUND_LUFS - mean_lufs, _MOST_BOOST_DB))


def _as_gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def limited(samples: Samples) -> Samples:
    """Rounds off peaks that would clip."""
    size = np.abs(samples)
    room = _CEILING - _KNEE
    rounded = np.sign(samples) * (_KNEE + room * np.tanh((size - _KNEE) / room))
    return np.where(size > _KNEE, rounded, samples).astype(np.float32)
