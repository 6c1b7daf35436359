"""Making lines' takes of what was read aloud."""

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.domain.commentary import Utterance, new_id
from commentary_studio.core.domain.details import Excerpt, LineTake
from commentary_studio.core.media.samples import PER_MS, RATE, Samples
from commentary_studio.core.project.sounds import Sounds, as_pcm

Levels = NDArray[np.float64]  # In dB, one for each `_FRAME_MS`.

_FRAME_MS = 10
_ABOVE_NOISE_DB = 6
_BELOW_VOICE_DB = 45  # A breath, or an f, is about 30 dB below a vowel.
_LEAD_IN_MS = 30
_TAIL_MS = 60
_FADE_MS = 10
_LEAST_PAUSE_MS = 50
_PAUSE_DB = 30  # Below the voice.


def store_take(sounds: Sounds, line: Utterance, speech: Samples, start_ms: int) -> LineTake:
    """Stores one reading of the line without the silence around it. `start_ms` is where `speech` lies on the video."""
    levels = _levels(speech)
    heard = np.flatnonzero(levels >= _audible_from(levels))
    first_ms = max(0, int(heard[0]) * _FRAME_MS - _LEAD_IN_MS)
    last_ms = min(len(speech) // PER_MS, (int(heard[-1]) + 1) * _FRAME_MS + _TAIL_MS)
    kept = speech[first_ms * PER_MS : last_ms * PER_MS]
    places = np.arange(len(kept))
    fades = (np.minimum(places, len(kept) - places) / (_FADE_MS * PER_MS)).clip(max=1)
    sound_id = new_id()
    sounds.store(sound_id, [as_pcm((kept * fades).astype(np.float32))], RATE)
    at_ms = start_ms + first_ms - line.start_ms
    return LineTake(line.text, (Excerpt(sound_id, at_ms, last_ms - first_ms, pauses_ms=_pauses_ms(_levels(kept))),))


def _levels(sound: Samples) -> Levels:
    size = _FRAME_MS * PER_MS
    frames = np.pad(sound, (0, -len(sound) % size)).reshape(-1, size)
    return np.asarray(10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-12))


def _audible_from(levels: Levels) -> float:
    voice_db = float(levels.max())
    noise_db = float(np.quantile(levels, 0.05))
    return min(voice_db - 20, max(noise_db + _ABOVE_NOISE_DB, voice_db - _BELOW_VOICE_DB))


def _runs(is_set: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end, in milliseconds, of each run of frames."""
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)) * _FRAME_MS
    return [(int(start), int(end)) for start, end in edges.reshape(-1, 2)]


def _pauses_ms(levels: Levels) -> tuple[int, ...]:
    end_ms = len(levels) * _FRAME_MS
    quiet = _runs(levels < levels.max() - _PAUSE_DB)
    return tuple(
        (start + end) // 2 for start, end in quiet if start and end < end_ms and end - start >= _LEAST_PAUSE_MS
    )
