"""What the main camera's picture says by its geometry: which end it looks at, and where the players stand."""

from typing import NamedTuple

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.core.sports.pitch import is_grass

_WIDTH = 640
_COARSE = 4
_LEAST_PITCH = 0.3  # Of the picture.
_NOT_GRASS = 42  # Levels of 255 from the colour of the grass nearby.
_PLAYER_HEIGHTS = (0.025, 0.17)  # Of the picture's height.
_LEAST_EDGE = 0.2  # Of the picture's width.
_LEAST_SLOPE = 0.02
_STEEPEST_LINE = 1.2  # Any steeper edge of the grass is the side of the picture.


class Player(NamedTuple):
    x: float  # From 0 to 1.
    shirt: tuple[float, float, float]  # Red, green and blue.


class PitchView(NamedTuple):
    """A goal line runs down towards its own end of the picture, and is steeper than the far touchline beside it."""

    slope: float  # Of the steepest long edge at the top of the grass. It is positive towards the right.
    reach: float  # How much of the picture's width that edge takes.
    has_corner: bool  # Another edge slopes the other way, so this one is surely a goal line.
    players: tuple[Player, ...]


def pitch_view(picture: Picture) -> PitchView | None:
    """None unless much of the picture is a pitch."""
    height = max(_COARSE, round(picture.shape[0] * _WIDTH / picture.shape[1]))
    picture = np.asarray(cv2.resize(picture, (_WIDTH, height), interpolation=cv2.INTER_AREA), np.uint8)
    coarse = np.asarray(
        cv2.resize(picture, None, fx=1 / _COARSE, fy=1 / _COARSE, interpolation=cv2.INTER_AREA), np.uint8
    )
    grass = cv2.morphologyEx(is_grass(coarse).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 5), np.uint8))
    grass = cv2.morphologyEx(grass, cv2.MORPH_CLOSE, np.ones((3, 5), np.uint8))
    outlines, _ = cv2.findContours(grass, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < _LEAST_PITCH * grass.size:
        return None
    hull = cv2.approxPolyDP(cv2.convexHull(largest), 1.5, True)[:, 0] * _COARSE
    return PitchView(*_steepest_top_edge(hull), _players_on(picture, hull))


def _steepest_top_edge(hull: np.ndarray) -> tuple[float, float, bool]:
    """OpenCV's hull goes clockwise on the screen, so its top edges are those that run to the right."""
    across, down = (np.roll(hull, -1, 0) - hull).T
    long = across >= _LEAST_EDGE * _WIDTH
    edges = [
        own
        for own in zip(down[long] / across[long], across[long] / _WIDTH, strict=True)
        if abs(own[0]) < _STEEPEST_LINE
    ]
    slope, reach = max(edges, key=lambda edge: abs(edge[0]), default=(0, 0))
    return float(slope), float(reach), any(other * np.sign(slope) < -_LEAST_SLOPE for other, _ in edges)


def _players_on(picture: Picture, hull: np.ndarray) -> tuple[Player, ...]:
    pitch = cv2.fillConvexPoly(np.zeros(picture.shape[:2], np.uint8), hull, (1,))
    small = cv2.resize(picture, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_NEAREST)
    grass = cv2.resize(cv2.medianBlur(small, 7), picture.shape[1::-1])
    red, green, blue = cv2.split(cv2.absdiff(picture, grass))
    others = ((pitch > 0) & (np.maximum(np.maximum(red, green), blue) > _NOT_GRASS)).astype(np.uint8)
    upright = cv2.morphologyEx(others, cv2.MORPH_OPEN, np.ones((3, 2), np.uint8))  # The lines are thinner than this.
    upright = cv2.morphologyEx(upright, cv2.MORPH_CLOSE, np.ones((5, 1), np.uint8))
    _, labels, patches, _ = cv2.connectedComponentsWithStats(upright)
    shortest, tallest = (share * len(picture) for share in _PLAYER_HEIGHTS)
    players = []
    for label, (left, top, width, height, _) in enumerate(patches[1:].tolist(), 1):
        if shortest <= height <= tallest and 1.2 * width <= height <= 6 * width:
            torso = np.s_[top + height // 8 : top + height // 2, left : left + width]
            shirt = picture[torso][labels[torso] == label].mean(0)
            players.append(Player((left + width / 2) / _WIDTH, tuple(shirt.tolist())))
    return tuple(players)
