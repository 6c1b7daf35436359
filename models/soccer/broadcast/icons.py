"""The small card or arrow that a caption puts beside a player's name."""

from typing import Literal

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.soccer.broadcast.rows import Row

Icon = Literal["yellow card", "red card", "on", "off"]

_HUES = {"yellow": (20, 34), "green": (45, 85), "red": (-10, 8)}  # OpenCV counts them to 180.
_VIVID = 150  # The least saturation and brightness, of 255.
_CARDS: dict[str, Icon] = {"yellow": "yellow card", "red": "red card"}
_ARROWS: dict[str, Icon] = {"green": "on", "red": "off"}
_CARD_FILL = 0.82  # Of its bounding box.
_ARROW_FILL = (0.4, 0.75)


def icon_beside(picture: Picture, row: Row) -> Icon | None:
    size = row.box.height
    near = row.box.grown(2.5 * size, 0.3 * size).of(picture)
    hue, saturation, brightness = cv2.cvtColor(near, cv2.COLOR_RGB2HSV).transpose(2, 0, 1).astype(np.int16)
    for colour, (lowest, highest) in _HUES.items():
        is_colour = ((hue - lowest) % 180 <= highest - lowest) & (saturation > _VIVID) & (brightness > _VIVID)
        _, _, patches, _ = cv2.connectedComponentsWithStats(is_colour.astype(np.uint8))
        if len(patches[patches[:, cv2.CC_STAT_HEIGHT] > 0.4 * size]) != 2:
            continue  # There is none besides the background, or they are coloured letters.
        _, top, width, height, area = max(patches[1:].tolist(), key=lambda patch: patch[-1])
        if top == 0 or top + height == len(near):
            continue
        fill = area / (width * height)
        if colour in _CARDS and fill > _CARD_FILL and 1.1 < height / width < 1.8:
            return _CARDS[colour]
        if colour in _ARROWS and _ARROW_FILL[0] < fill < _ARROW_FILL[1] and 0.6 < height / width < 1.7:
            return _ARROWS[colour]
    return None
