"""What the observers note of one frame. Lengths are in picture heights, so that both axes have one scale."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

STEP_MS = 250  # A fall takes three or four observations.

Kind = Literal["person", "animal", "vehicle"]
Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width * self.height, 1e-9)

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def share_inside(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(0, width) * max(0, height) / self.area

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box that lies in the larger."""
        return max(self.share_inside(other), other.share_inside(self))

    def likeness(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.share_inside(other) * self.area
        return shared / (self.area + other.area - shared)


class Camera(NamedTuple):
    """How the scenery moved in the picture since the observation before."""

    right: float = 0
    down: float = 0
    zoom: float = 1

    @property
    def amount(self) -> float:
        return math.hypot(self.right, self.down) + abs(self.zoom - 1)

    def carry(self, box: Box, aspect: float) -> Box:
        """Where a box that is fixed to the scenery now lies."""
        across = self.right + aspect / 2 * (1 - self.zoom)
        down = self.down + (1 - self.zoom) / 2
        zoom = self.zoom
        return Box(box.left * zoom + across, box.top * zoom + down, box.right * zoom + across, box.bottom * zoom + down)


class Detection(NamedTuple):
    label: str
    score: float
    box: Box
    colours: tuple[float, ...] = ()  # Of a person's clothes, to know them again.

    @property
    def kind(self) -> Kind | None:
        return _KINDS.get(self.label)


class Joint(NamedTuple):
    x: float
    y: float
    visibility: float  # Joints that are out of view are guessed wildly.

    @property
    def point(self) -> Point:
        return self.x, self.y

    @property
    def is_seen(self) -> bool:
        return self.visibility >= 0.6


Pair = tuple[Joint, Joint]  # The person's own left, then right.


class Body(NamedTuple):
    box: Box
    nose: Joint
    shoulders: Pair
    hands: Pair
    hips: Pair
    knees: Pair
    ankles: Pair


class FrameObservation(msgspec.Struct, frozen=True, omit_defaults=True):
    time_ms: int
    motion: float = 0  # The share of the picture that changed.
    is_cut: bool = False  # Or a swing of the camera too fast to follow.
    is_blank: bool = False
    camera: Camera = Camera()
    moving: tuple[Box, ...] = ()  # What moved against the scenery.
    detections: tuple[Detection, ...] | None = None  # None where the detector did not look.
    body: Body | None = None  # Of the one person whose pose is followed.
    view: tuple[float, ...] = ()  # The picture's embedding, if it is unlike the last that had one.
    former_view: tuple[float, ...] = ()  # That one's, if it has not been given yet.


def middle(pair: Pair) -> Joint:
    left, right = pair
    return Joint((left.x + right.x) / 2, (left.y + right.y) / 2, max(left.visibility, right.visibility))


_KINDS: dict[str, Kind] = {
    "person": "person",
    **dict.fromkeys(["bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"], "animal"),
    **dict.fromkeys(["car", "bus", "truck", "train", "boat", "airplane"], "vehicle"),
}
