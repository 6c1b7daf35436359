"""The crowd's roars and the referee's whistles."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from commentary_studio.core.listening.detector import RATE
from commentary_studio.core.media.samples import Samples, in_blocks

STEPS_PER_SECOND = 4
_STEP = RATE // STEPS_PER_SECOND
_CROWD_HZ = (300, 4000)
_WHISTLE_HZ = (2400, 4600)
_BAND_HZ = 100
_WHISTLE_OVER_CROWD = 12  # A whistle's band has so many times the power of the middle one near it.
_BEFORE_SECONDS = 6
_AFTER_SECONDS = 4
_SILENT_DB = -90


class Crowd:
    def __init__(self, blocks: Iterable[Samples]) -> None:
        levels: list[float] = []
        is_whistle: list[bool] = []
        for block in in_blocks(blocks, 40 * _STEP):
            steps = np.pad(block, (0, -len(block) % _STEP)).reshape(-1, _STEP)
            power = np.abs(np.fft.rfft(steps * np.hanning(_STEP))[:, :-1] / _STEP) ** 2
            bands = power.reshape(len(steps), RATE // 2 // _BAND_HZ, -1).sum(2)
            levels += (10 * np.log10(_within(bands, _CROWD_HZ).sum(1) + 10 ** (_SILENT_DB / 10))).tolist()
            high = _within(bands, _WHISTLE_HZ)
            is_whistle += (high.max(1) > _WHISTLE_OVER_CROWD * np.median(high, 1)).tolist()
        self._levels_db = np.array(levels)
        self.whistles: list[float] = (np.flatnonzero(np.diff([0, *is_whistle]) > 0) / STEPS_PER_SECOND).tolist()

    def rises_db(self, seconds: np.ndarray) -> np.ndarray:
        """How much louder it is after each moment than before. A roar lasts, so a kick counts for little."""
        if not len(self._levels_db):
            return np.zeros(len(seconds))
        before = _BEFORE_SECONDS * STEPS_PER_SECOND
        after = _AFTER_SECONDS * STEPS_PER_SECOND
        windows = sliding_window_view(np.pad(self._levels_db, (before, after), "edge"), before + after)
        own = windows[np.clip((seconds * STEPS_PER_SECOND).astype(int), 0, len(windows) - 1)]
        rises = own[:, before:].mean(1) - own[:, :before].mean(1)
        is_unbroken = own.min(1) > _SILENT_DB + 10  # Sound that starts after silence is an edit.
        return np.asarray(np.where(is_unbroken, rises, 0))

    def whistle_near(self, second: float, reach: float) -> float | None:
        near = (own for own in self.whistles if abs(own - second) <= reach)
        return min(near, key=lambda own: abs(own - second), default=None)


def _within(bands: np.ndarray, hertz: tuple[int, int]) -> np.ndarray:
    return bands[:, hertz[0] // _BAND_HZ : hertz[1] // _BAND_HZ]
