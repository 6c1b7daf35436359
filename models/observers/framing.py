"""The pictures that the model is shown: at their true shape, and cropped to the subject where that helps."""

import math
from dataclasses import dataclass

from commentary_studio.core.media.frames import FrameSource
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers.observation import Box
from commentary_studio.models.runtime.stopwatch import timed

_MOST_PIXELS = 1280 * 960
_MARGIN = 1.25
_LEAST_SIDE = 0.55  # Of the picture's shorter side: the surroundings say what someone is doing.
_CLOSE_SIDE = 0.3
_LEAST_PIXELS = 180
_BLANK_CONTRAST = 2.0  # Of 255. Shown a blank frame, the model makes a scene up.


@dataclass(frozen=True, eq=False)
class Crop:
    time_ms: int
    picture: Picture
    box: tuple[float, float, float, float] | None  # The subject, as shares of the whole picture.


class Framer:
    def __init__(self, reader: FrameSource) -> None:
        self._reader = reader
        scale = min(1, math.sqrt(_MOST_PIXELS / (reader.info.width * reader.info.height)))
        self._size = max(1, round(reader.info.width * scale)), max(1, round(reader.info.height * scale))
        self.aspect = reader.info.width / reader.info.height

    def crop(self, time_ms: int, subject: Box | None = None, *, is_close: bool = False) -> Crop | None:
        """None where there is nothing to see."""
        with timed("decoding"):
            picture = self._reader.picture_at(time_ms, self._size)
        if picture is None or is_blank(picture):
            return None
        if subject is None:
            return Crop(time_ms, picture, None)
        width, height = self._size
        side = max(
            _MARGIN * height * max(subject.width, subject.height),
            (_CLOSE_SIDE if is_close else _LEAST_SIDE) * min(self._size),
            _LEAST_PIXELS,
        )
        x, y = (round(height * own) for own in subject.centre)
        return Crop(time_ms, picture[_around(y, side, height), _around(x, side, width)], self.shares(subject))

    def shares(self, box: Box) -> tuple[float, float, float, float]:
        sides = box.left / self.aspect, box.top, box.right / self.aspect, box.bottom
        left, top, right, bottom = (round(min(1, max(0, side)), 3) for side in sides)
        return left, top, right, bottom


def is_blank(picture: Picture) -> bool:
    return bool(picture[::4, ::4].std((0, 1)).max() <= _BLANK_CONTRAST)


def _around(centre: int, side: float, limit: int) -> slice:
    length = min(limit, round(side))
    start = min(max(0, centre - length // 2), limit - length)
    return slice(start, start + length)
