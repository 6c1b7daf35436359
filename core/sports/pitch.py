"""Telling a soccer pitch by its grass."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.media.reader import Picture, VideoReader

THUMBNAIL = (96, 54)
WIDE_VIEW = 0.5  # The main camera's picture is at least this much grass.
_FRAMES = 8
_LEAST_WIDE_VIEWS = 3
_MOST_ROUGHNESS = 7  # Of 255, between neighbouring pixels. Leaves and rough fields have more.


def is_grass(thumbnail: Picture) -> NDArray[np.bool_]:
    red, green, blue = thumbnail.astype(np.int16).transpose(2, 0, 1)
    is_green = (green > red) & (green > 1.15 * blue + 5) & (green > 50)
    return np.asarray(is_green & (np.abs(np.diff(green, append=green[:, -1:])) <= _MOST_ROUGHNESS))


def grass_share(thumbnail: Picture) -> float:
    return float(is_grass(thumbnail).mean())


def looks_like_a_match(path: Path) -> bool:
    with VideoReader(path) as reader:
        times_ms = (reader.info.duration_ms * (2 * number + 1) // (2 * _FRAMES) for number in range(_FRAMES))
        pictures = (reader.picture_at(time_ms, THUMBNAIL) for time_ms in times_ms)
        return sum(grass_share(own) >= WIDE_VIEW for own in pictures if own is not None) >= _LEAST_WIDE_VIEWS
