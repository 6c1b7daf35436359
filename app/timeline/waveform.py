"""A recording's shape, a column for each pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage

from commentary_studio.app.timeline.geometry import WAVE_HEIGHT, Scale


class Wave(NamedTuple):
    start_ms: int
    end_ms: int
    ms_per_peak: float
    peaks: NDArray[np.uint8]
    full: float = 255  # The peak that fills the height.
    is_sound: bool = True  # Otherwise it is scores, drawn as bars.


def wave_image(waves: Sequence[Wave], scale: Scale, left: int, width: int, colour: str) -> QImage:
    edges_ms = scale.time(left) + np.arange(width + 1) * scale.ms_per_pixel
    heights, baseline = np.zeros(width), 0
    for wave in waves:
        shown = np.flatnonzero((edges_ms[1:] > wave.start_ms) & (edges_ms[:-1] < wave.end_ms))
        if len(shown) and len(wave.peaks):
            edges = (edges_ms[shown[0] : shown[-1] + 2] - wave.start_ms) / wave.ms_per_peak
            indices = edges.astype(int).clip(0, len(wave.peaks) - 1)
            tops = np.maximum.reduceat(wave.peaks[: indices[-1] + 1], indices[:-1]) / wave.full
            heights[shown] = np.maximum(0.6, tops**1.5 * (WAVE_HEIGHT / 2 - 2) if wave.is_sound else tops * WAVE_HEIGHT)
            baseline = WAVE_HEIGHT // 2 if wave.is_sound else WAVE_HEIGHT - 1
    reach = np.abs(np.arange(WAVE_HEIGHT) - baseline)
    pixels = np.where(reach[:, None] < heights, QColor(colour).rgba(), 0).astype(np.uint32)
    return QImage(pixels.data, width, WAVE_HEIGHT, QImage.Format.Format_ARGB32_Premultiplied).copy()
