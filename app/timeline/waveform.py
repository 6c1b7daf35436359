"""Draws a recording's shape, or a timing model's scores, with one column for each pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage

from commentary_studio.app.timeline.geometry import WAVE_HEIGHT, Scale
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.project.sounds import SAMPLES_PER_PEAK, Sounds
from commentary_studio.core.recording.microphone import BLOCK_SECONDS
from commentary_studio.core.recording.tape import TapeWriter

_FULL_SCALE = 255
_QUIETEST_PEAK = 0.02  # A quieter take is not enlarged further, or its noise would look like speech.
_LEAST_HEIGHT = 0.6  # Silence still shows as a thin line.


class Wave(NamedTuple):
    start_ms: int
    end_ms: int
    ms_per_peak: float
    peaks: NDArray[np.uint8]
    full: float = _FULL_SCALE  # The peak that fills the height.
    is_sound: bool = True  # Scores are drawn as bars that stand on the bottom.
    is_averaged: bool = False  # In a mixed soundtrack, the highest peak of any stretch is much like any other's.


def take_waves(takes: Sequence[Take], sounds: Sounds) -> list[Wave]:
    """The loudest take fills the height. Peaks are stored as square roots."""
    loudest = max([_QUIETEST_PEAK, *(take.peak for take in takes)])
    return [
        Wave(
            start_ms=take.start_ms,
            end_ms=take.end_ms,
            ms_per_peak=SAMPLES_PER_PEAK / take.rate * 1000,
            peaks=sounds.peaks(take.sound_id),
            full=_FULL_SCALE * loudest**0.5,
        )
        for take in takes
    ]


def tape_wave(tape: TapeWriter) -> Wave:
    """What has been recorded so far."""
    peaks = np.frombuffer(bytes(tape.peaks), np.uint8)
    ms_per_peak = BLOCK_SECONDS * 1000
    return Wave(tape.start_ms, tape.start_ms + round(len(peaks) * ms_per_peak), ms_per_peak, peaks)


def score_wave(percentages: NDArray[np.uint8]) -> Wave:
    """There is one score for each second."""
    return Wave(0, 1000 * len(percentages), ms_per_peak=1000, peaks=percentages, full=100, is_sound=False)


def wave_image(waves: Sequence[Wave], scale: Scale, left: int, width: int, colour: str) -> QImage:
    """Where waves overlap, the later one is drawn."""
    edges_ms = scale.time(left) + np.arange(width + 1) * scale.ms_per_pixel
    heights = np.zeros(width)
    baseline = 0
    for wave in waves:
        columns = np.flatnonzero((edges_ms[1:] > wave.start_ms) & (edges_ms[:-1] < wave.end_ms))
        if len(columns) and len(wave.peaks):
            heights[columns] = _heights(wave, edges_ms[columns[0] : columns[-1] + 2])
            baseline = WAVE_HEIGHT // 2 if wave.is_sound else WAVE_HEIGHT - 1
    from_baseline = np.abs(np.arange(WAVE_HEIGHT) - baseline)
    pixels = np.where(from_baseline[:, None] < heights, QColor(colour).rgba(), 0).astype(np.uint32)
    return QImage(pixels.data, width, WAVE_HEIGHT, QImage.Format.Format_ARGB32_Premultiplied).copy()


def _heights(wave: Wave, edges_ms: np.ndarray) -> np.ndarray:
    """How far the highest peak between each pair of edges reaches from the baseline, in pixels."""
    indices = ((edges_ms - wave.start_ms) / wave.ms_per_peak).astype(int).clip(0, len(wave.peaks) - 1)
    peaks = wave.peaks[: indices[-1] + 1]
    if wave.is_averaged:
        counts = np.diff([*indices[:-1], len(peaks)]).clip(min=1)
        shares = (np.add.reduceat(peaks, indices[:-1], dtype=np.int64) / counts / wave.full).clip(max=1) ** 2
    else:
        shares = (np.maximum.reduceat(peaks, indices[:-1]) / wave.full) ** (1.5 if wave.is_sound else 1)
    heights: np.ndarray = shares * (WAVE_HEIGHT / 2 - 2 if wave.is_sound else WAVE_HEIGHT)
    return heights.clip(min=_LEAST_HEIGHT)
