"""From one frame to the next: how the camera moved, what moved against the scenery, and whether there was a cut."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.probes import Probe
from commentary_studio.models.observers.observation import Box, Camera

_PIXELS = 200 * 150
_GRID_STEP = 12
_STILL_PIXELS = 0.3
_LEAST_POINTS = 10
_STILL_SHARE = 0.35  # If this much of the textured picture stands still, so does the camera.
_LEAST_SPREAD = 0.3  # Of the picture. What moves together over less is a subject, if anything else stands still.
_NOISE_LEVELS = 18  # Of 255.
_LEAST_AREA = 0.004  # Of the picture.
_BLANK_CONTRAST = 3.0
_FASTEST_ZOOM = 0.18  # From one observation to the next.


class Change(NamedTuple):
    motion: float = 0
    is_cut: bool = False
    camera: Camera = Camera()
    moving: tuple[Box, ...] = ()


class Thumbnail:
    def __init__(self, picture: Picture) -> None:
        scale = math.sqrt(_PIXELS / (picture.shape[0] * picture.shape[1]))
        halved = cv2.pyrDown(picture) if scale < 0.5 else picture
        size = max(16, round(picture.shape[1] * scale)), max(16, round(picture.shape[0] * scale))
        small: Any = cv2.resize(halved, size)
        self.probe = Probe(small)
        self.is_blank = bool(cv2.meanStdDev(small)[1].max() < _BLANK_CONTRAST)
        self._colour = cv2.GaussianBlur(small, (5, 5), 0)
        self._grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)

    def change_since(self, earlier: "Thumbnail", subjects: Sequence[Box], movers: Sequence[Box]) -> Change:
        """`subjects` are left out of the scenery, and so are `movers`, which have just moved before a still camera."""
        motion = self.probe.motion_since(earlier.probe)
        if not motion:
            return Change()
        shift = self._scenery_shift(earlier, [*subjects, *(box.grown(0.12) for box in movers)], bool(movers))
        height, width = self._grey.shape
        before = earlier._colour
        if shift is not None:
            # Where the earlier frame has nothing to compare with, this one stands in for it.
            before = cv2.warpAffine(
                before, shift, (width, height), self._colour.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
        camera = _camera_of(shift, width, height)
        if self._is_cut(earlier, before, motion, camera):
            return Change(motion, is_cut=True)
        return Change(motion, False, camera, self._moving_boxes(before))

    def _scenery_shift(self, earlier: "Thumbnail", subjects: Sequence[Box], was_still: bool) -> np.ndarray | None:
        """None if the camera stood still. Points on a grid vote, so that a detailed subject cannot outvote a wall."""
        height, width = self._grey.shape
        grid = np.mgrid[_GRID_STEP // 2 : width : _GRID_STEP, _GRID_STEP // 2 : height : _GRID_STEP].reshape(2, -1).T
        is_clear = np.ones(len(grid), bool)
        for box in subjects:
            is_clear &= ((grid / height < box[:2]) | (grid / height > box[2:])).any(1)
        starts = (grid[is_clear] if is_clear.mean() > 0.2 else grid).astype(np.float32)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            earlier._grey, self._grey, starts, starts.copy(), winSize=(11, 11), maxLevel=3, minEigThreshold=3e-4
        )
        is_followed = found.ravel() == 1
        starts = starts[is_followed]
        ends = ends[is_followed]
        if len(starts) < _LEAST_POINTS:
            return None
        is_still = np.linalg.norm(ends - starts, axis=1) < _STILL_PIXELS
        if is_still.mean() >= _STILL_SHARE:
            return None
        shift, agrees = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.5, maxIters=200)
        if shift is None:
            return None
        spread = cv2.contourArea(cv2.convexHull(starts[agrees.ravel() == 1])) / (width * height)
        return None if spread < _LEAST_SPREAD and (was_still or is_still.sum() >= 2) else shift

    def _is_cut(self, earlier: "Thumbnail", aligned: np.ndarray, motion: float, camera: Camera) -> bool:
        if motion < 0.3:
            return False
        if self.is_blank or earlier.is_blank:
            return self.is_blank != earlier.is_blank
        # No lens zooms so fast: such a fit is chance, and its borrowed border would pass for likeness.
        candidates = [earlier._colour] if abs(camera.zoom - 1) > _FASTEST_ZOOM else [earlier._colour, aligned]
        likeness = max(float(cv2.matchTemplate(self._colour, own, cv2.TM_CCOEFF_NORMED)[0, 0]) for own in candidates)
        colour_change = self.probe.colour_change_since(earlier.probe)
        return likeness < 0.3 or (colour_change > 0.25 and likeness < 0.62)

    def _moving_boxes(self, aligned: np.ndarray) -> tuple[Box, ...]:
        height, width = self._grey.shape
        difference = self._colour.astype(np.int16) - aligned
        drift = np.median(difference[::8, ::8], axis=(0, 1))  # Of the camera's exposure.
        changed = (cv2.inRange(difference, drift - _NOISE_LEVELS, drift + _NOISE_LEVELS) == 0).astype(np.uint8)
        cleaned = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        joined = cv2.dilate(cleaned, np.ones((11, 11), np.uint8))
        count, labels = cv2.connectedComponents(joined)
        boxes = []
        for label in range(1, count):
            own = cleaned * (labels == label)
            if own.sum() >= _LEAST_AREA * width * height:
                x, y, across, down = cv2.boundingRect(own)
                boxes.append(Box(x / height, y / height, (x + across) / height, (y + down) / height))
        return tuple(sorted(boxes, key=lambda box: -box.area))


def _camera_of(shift: np.ndarray | None, width: int, height: int) -> Camera:
    if shift is None:
        return Camera()
    centre = np.array([width / 2, height / 2])
    right, down = ((shift @ [*centre, 1] - centre) / height).tolist()
    return Camera(right, down, math.hypot(shift[0, 0], shift[1, 0]))
