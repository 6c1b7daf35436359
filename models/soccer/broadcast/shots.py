"""What each second of a broadcast shows, by SigLIP 2 and by the shape of the pitch."""

import tomllib
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.base import Floats, softmax
from commentary_studio.models.features.recognisers import SIDE, ImageTextModel
from commentary_studio.models.soccer.broadcast.pitch_view import PitchView, pitch_view
from commentary_studio.resources import FOLDER

# As the main camera shows a shirt of each colour, in red, green and blue.
SHIRTS = {
    "white": (225, 225, 225),
    "black": (25, 25, 25),
    "grey": (135, 135, 135),
    "red": (150, 30, 30),
    "orange": (225, 115, 30),
    "yellow": (215, 200, 45),
    "green": (35, 135, 60),
    "blue": (45, 85, 175),
    "purple": (95, 45, 135),
    "pink": (225, 115, 165),
}
_BATCH = 16
_LEAST_WIDE = 0.28  # Many other kinds take a share of a wide view.


class Shot(NamedTuple):
    view: PitchView | None  # Only from the main camera.
    kinds: dict[str, float]  # The probability of each.
    shirt: str  # The likeliest colour of a player in it, if one stands out.


@cache
def _looks() -> dict[str, list[str]]:
    return tomllib.loads((FOLDER / "soccer/looks.toml").read_text("utf-8"))


def _shirt_looks(colour: str) -> list[str]:
    return [f"a soccer player wearing a {colour} shirt", f"a footballer in a {colour} jersey"]


def shot_phrases() -> list[str]:
    return [text for looks in (*_looks().values(), *map(_shirt_looks, SHIRTS)) for text in looks]


class ShotReader:
    def __init__(self, model: ImageTextModel) -> None:
        self._model = model
        self._kinds = np.array([model.phrases.mean(looks) for looks in _looks().values()])
        self._shirts = np.array([model.phrases.mean(_shirt_looks(colour)) for colour in SHIRTS])
        self._waiting: list[tuple[Picture, PitchView | None]] = []
        self._shots: list[Shot] = []

    def see(self, picture: Picture) -> None:
        small = np.asarray(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
        self._waiting.append((small, pitch_view(picture)))
        if len(self._waiting) == _BATCH:
            self.shots()

    def shots(self) -> list[Shot]:
        """One for each picture so far."""
        if self._waiting:
            vectors = self._model.embed([picture for picture, _ in self._waiting])
            kinds, shirts = (softmax(self._model.logits(vectors, own)) for own in (self._kinds, self._shirts))
            self._shots += map(_shot, [view for _, view in self._waiting], kinds, shirts)
            self._waiting = []
        return self._shots


def _shot(view: PitchView | None, odds: Floats, shirts: Floats) -> Shot:
    """Any wide view looks somewhat like a free kick, so that kind has no say in whether it is one."""
    kinds = dict(zip(_looks(), odds.tolist(), strict=True))
    is_wide = kinds["play"] > _LEAST_WIDE * (1 - kinds["free kick"])
    return Shot(view if is_wide else None, kinds, list(SHIRTS)[int(shirts.argmax())] if shirts.max() > 0.6 else "")
