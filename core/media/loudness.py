"""Even loudness, by ITU-R BS.1770."""

from collections.abc import Iterable

import numpy as np

from commentary_studio.core.media.samples import RATE, Samples

SPEECH_LUFS = -21.0  # Of one channel; on two it is -18, with room for speech's peaks.
BACKGROUND_LUFS = -24.0
_SILENT_LUFS = -60.0
_MOST_BOOST_DB = 10.0  # A nearly silent video's hiss is not brought up to full level.
_KNEE, _CEILING = 0.7, 0.95


def loudness(samples: Samples) -> float:
    import pyloudnorm  # It brings SciPy, which the window need not wait for.

    repeats = RATE // 2 // max(1, len(samples)) + 1  # The measure needs 400 ms.
    with np.errstate(divide="ignore"):
        return float(pyloudnorm.Meter(RATE).integrated_loudness(np.concatenate([samples] * repeats)))


def levelled_speech(speech: Samples) -> Samples:
    return limited(speech * np.float32(10 ** ((SPEECH_LUFS - max(loudness(speech), _SILENT_LUFS)) / 20)))


def background_gain(blocks: Iterable[Samples]) -> float:
    """One factor for a whole sound track, so that its own louds and softs are kept."""
    heard = [10 ** (level / 10) for block in blocks if (level := loudness(block)) > _SILENT_LUFS]
    return float(10 ** (min(BACKGROUND_LUFS - 10 * np.log10(np.mean(heard)), _MOST_BOOST_DB) / 20)) if heard else 1.0


def limited(samples: Samples) -> Samples:
    """Rounds off peaks that would clip."""
    size, room = np.abs(samples), _CEILING - _KNEE
    return np.where(size > _KNEE, np.sign(samples) * (_KNEE + room * np.tanh((size - _KNEE) / room)), samples).astype(
        np.float32
    )
