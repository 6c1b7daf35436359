"""One person's joints, by MediaPipe's BlazePose: a finder of the body, then landmarks within an upright square."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers.observation import Body, Box, Joint, Point
from commentary_studio.resources import FOLDER

_FINDER_SIZE = 224
_LANDMARK_SIZE = 256
_MARGIN = 1.25  # Around the body, as the model was trained.
_LEAST_PRESENCE = 0.7
_JOINTS = 33  # After them come the two points that frame the next observation.
_NOSE = 0
_SHOULDERS = 11
_HANDS = 19
_HIPS = 23
_KNEES = 25
_ANKLES = 27
_ANCHORS = np.array(
    [
        ((column + 0.5) / cells, (row + 0.5) / cells)
        for cells, repeats in ((28, 2), (14, 2), (7, 6))
        for row in range(cells)
        for column in range(cells)
        for _ in range(repeats)
    ]
)


class Region(NamedTuple):
    """A body's hips, and the point above its head on the circle that holds it."""

    centre: Point
    crown: Point

    @classmethod
    def upright(cls, box: Box) -> "Region":
        x, y = box.centre
        return cls((x, y), (x, y - max(box.width, box.height) / 2))

    def transform(self, size: int, margin: float) -> np.ndarray:
        """From the pixels of a square of `size` to picture heights, (2, 3)."""
        up = (np.array(self.crown) - self.centre) * 2 * margin / size
        axes = np.array([[-up[1], -up[0]], [up[0], -up[1]]])
        return np.column_stack([axes, self.centre - axes @ [size / 2, size / 2]])


class Posed(NamedTuple):
    body: Body
    region: Region  # Where to look in the next observation.


class PoseModel:
    def __init__(self) -> None:
        self._finder = _Network("pose_detection")
        self._landmarks = _Network("pose_landmark_full")

    def find(self, picture: Picture, near: Box) -> Posed | None:
        """The body in or around a box."""
        transform = Region.upright(near).transform(_FINDER_SIZE, 1.4)
        shapes, logits = self._finder.run(_cut_out(picture, transform, _FINDER_SIZE) / np.float32(127.5) - 1)
        best = int(logits.argmax())
        if logits[0, best, 0] < 0:
            return None
        centre, crown = _placed(shapes[0, best, 4:8].reshape(2, 2) + _ANCHORS[best] * _FINDER_SIZE, transform)
        return self.follow(picture, Region(centre, crown))

    def follow(self, picture: Picture, region: Region) -> Posed | None:
        if math.dist(*region) < 0.03:
            return None
        transform = region.transform(_LANDMARK_SIZE, _MARGIN)
        marks, presence, *_ = self._landmarks.run(_cut_out(picture, transform, _LANDMARK_SIZE) / np.float32(255))
        if presence[0, 0] < _LEAST_PRESENCE:
            return None
        marks = marks.reshape(-1, 5)  # x, y, depth, and the logits of being unhidden and of being in the square.
        points = _placed(marks[:, :2], transform)
        frame = Box(0, 0, picture.shape[1] / picture.shape[0], 1)
        odds = torch.from_numpy(marks[:, 3:].min(1)).sigmoid().tolist()
        joints = [Joint(*point, own if frame.holds(point) else 0) for point, own in zip(points, odds, strict=True)]
        seen = [Box(*joint.point, *joint.point) for joint in joints[:_JOINTS] if joint.visibility > 0.3]
        if len(seen) < 6:
            return None
        pairs = [(joints[left], joints[left + 1]) for left in (_SHOULDERS, _HANDS, _HIPS, _KNEES, _ANKLES)]
        following = Region(points[_JOINTS], points[_JOINTS + 1])
        return Posed(Body(Box.around(seen).grown(0.1 * math.dist(*following)), joints[_NOSE], *pairs), following)


@cache
def pose_model() -> PoseModel:
    return PoseModel()


class _Network:
    def __init__(self, name: str) -> None:
        content = (FOLDER / "pose" / f"{name}.tflite").read_bytes()
        with _without_native_logging():
            self._interpreter = Interpreter(model_content=content, num_threads=min(4, torch.get_num_threads()))
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()[:2]]

    def run(self, pixels: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, pixels[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def _cut_out(picture: Picture, transform: np.ndarray, size: int) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, transform * len(picture), (size, size), flags=flags)


def _placed(points: np.ndarray, transform: np.ndarray) -> list[Point]:
    return [(x, y) for x, y in (points @ transform[:, :2].T + transform[:, 2]).tolist()]


@contextmanager
def _without_native_logging() -> Iterator[None]:
    """LiteRT announces itself on stderr, and has no setting against it."""
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
