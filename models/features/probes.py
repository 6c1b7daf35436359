"""Cheap measures of how much the picture changed from one moment to the next."""

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture

_SIZE = (64, 48)
_NOISE_LEVELS = 12  # Of 255: compression noise and flicker stay under this at so small a size.


class Probe:
    def __init__(self, picture: Picture) -> None:
        self._small = cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA)
        histogram = cv2.calcHist([self._small], [0, 1, 2], None, [6, 6, 6], [0, 256] * 3)
        self._histogram = histogram / histogram.sum()

    def motion_since(self, earlier: "Probe") -> float:
        return float(np.mean(cv2.absdiff(self._small, earlier._small).max(axis=2) > _NOISE_LEVELS))

    def colour_change_since(self, earlier: "Probe") -> float:
        return float(np.abs(self._histogram - earlier._histogram).sum() / 2)
