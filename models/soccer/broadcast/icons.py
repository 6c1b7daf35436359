"""The small card or arrow that a caption puts beside a player's name."""

from typing import Literal

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers.ocr import TextBox
from commentary_studio.models.soccer.broadcast.rows import Row

Icon = Literal["yellow card", "red card", "on", "off"]

_HUES = {"yellow": (20, 34), "green": (45, 85), "red": (-10, 8)}  # OpenCV counts them to 180.
_VIVID = 150  # The least saturation and brightness, of 255.
_CARDS: dict[str, Icon] = {"yellow": "yellow card", "red": "red card"}
_ARROWS: dict[str, Icon] = {"green": "on", "red": "off"}
_LONGEST_BAR = 16  # In heights of the text.
_NEW_GROUND = 60
_CARD_FILL = 0.82  # Of its bounding box.
_ARROW_FILL = (0.4, 0.75)


def icon_beside(picture: Picture, row: Row) -> Icon | None:
    """It stands next to the text, or at the far end of the bar that the text is on."""
    size = row.box.height
    if icon := _icon_in(row.box.grown(2.5 * size, 0.3 * size).of(picture), size):
        return icon
    end = _end_of_bar(picture, row.box)
    if end < row.box.right + 1.5 * size:
        return None
    return _icon_in(
        row.box._replace(left=end, right=end + size).grown(0.6 * size, 0.9 * size).of(picture), size, is_alone=False
    )


def _end_of_bar(picture: Picture, box: TextBox) -> int:
    strip = box._replace(left=box.right, right=box.right + _LONGEST_BAR * box.height).grown(0, -0.3 * box.height)
    columns = strip.of(picture).astype(np.float32).mean(0)
    if len(columns) < box.height:
        return box.right
    ground = np.median(columns[: box.height], 0)
    is_plain = ground.max() - ground.min() < _VIVID / 2  # Otherwise it may be the grass.
    changes = np.flatnonzero(np.abs(columns[box.height :] - ground).max(1) > _NEW_GROUND)
    return box.right + box.height + int(changes[0]) if is_plain and len(changes) else box.right


def _icon_in(near: Picture, size: int, *, is_alone: bool = True) -> Icon | None:
    """Unless it must be alone, a patch of the same colour may be above or below it, as on the next row."""
    hue, saturation, brightness = cv2.cvtColor(near, cv2.COLOR_RGB2HSV).transpose(2, 0, 1).astype(np.int16)
    for colour, (lowest, highest) in _HUES.items():
        is_colour = ((hue - lowest) % 180 <= highest - lowest) & (saturation > _VIVID) & (brightness > _VIVID)
        _, _, patches, _ = cv2.connectedComponentsWithStats(is_colour.astype(np.uint8))
        tall = [
            own
            for own in patches[1:].tolist()
            if own[3] > 0.4 * size and (is_alone or own[1] < len(near) / 2 < own[1] + own[3])
        ]
        if len(tall) != 1:
            continue  # There is none, or they are coloured letters.
        left, top, width, height, area = tall[0]
        if top == 0 or top + height == len(near) or not is_colour[top + height // 2, left + width // 2]:
            continue  # It runs on beyond the caption, or has another colour in its middle, as a flag may.
        fill = area / (width * height)
        if colour in _CARDS and fill > _CARD_FILL and 1.1 < height / width < 1.8:
            return _CARDS[colour]
        if colour in _ARROWS and _ARROW_FILL[0] < fill < _ARROW_FILL[1] and 0.4 < height / width < 1.7:
            return _ARROWS[colour]
    return None
