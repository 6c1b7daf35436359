"""The two sides' colours, and which way each attacks. A side's players stand nearer their own goal than the other's."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from commentary_studio.models.soccer.broadcast.shots import SHIRTS, Shot

_OF_PLAYERS = ("(player)", "(players)", "(duel)", "celebration", "player down", "free kick", "corner", "(throw-in)")
_LEAST_CLOSE_UPS = 25
_LEAST_SHARE = 0.13  # Of the close-ups, for a colour to be a side's and not a goalkeeper's.
_LEAST_PLAYERS = 500
_BLUR = 0.3  # So much of a small player's colour is that of the grass.
_GRASS = (85, 125, 50)
_VIEWS_IN_A_SPELL = 40
_LEAST_SPELLS = 3
_LEAST_AGREEMENT = 0.75
_LEAST_OFFSET = 0.015  # Of the picture's width, between the two sides' middles.


class Kits(NamedTuple):
    colours: tuple[tuple[str, ...], tuple[str, ...]]  # Each side's, the plainest first.
    centres: np.ndarray  # Of each side's shirts as the main camera sees them, and then of all else on the grass.

    def name(self, index: int) -> str:
        return " and ".join(self.colours[index])

    def name_of(self, colour: str) -> str:
        return next((self.name(index) for index in (0, 1) if colour in self.colours[index]), "")

    def attacking_left(self, shots: Sequence[Shot]) -> int | None:
        """Which of the two does so in these shots, if they agree."""
        offsets = []
        for players in (shot.view.players for shot in shots if shot.view and shot.view.players):
            shirts = np.array([player.shirt for player in players])
            sides = np.linalg.norm(shirts[:, None] - self.centres, axis=2).argmin(1)
            first, second = (np.array([player.x for player in players])[sides == index] for index in (0, 1))
            if min(len(first), len(second)) >= 3:
                offsets.append(first.mean() - second.mean())
        count = len(offsets) // _VIEWS_IN_A_SPELL
        if count < _LEAST_SPELLS or abs(offset := float(np.mean(offsets))) < _LEAST_OFFSET:
            return None
        agreement = np.mean([spell.mean() * offset > 0 for spell in np.array_split(np.array(offsets), count)])
        return int(offset < 0) if agreement >= _LEAST_AGREEMENT else None


def kits_in(shots: Sequence[Shot]) -> Kits | None:
    """Close-ups name the colours, and the wide views say which belong together. None if the two do not agree."""
    of_players = (own for own in shots if not own.view and max(own.kinds, key=own.kinds.__getitem__) in _OF_PLAYERS)
    counts = Counter(shot.shirt for shot in of_players if shot.shirt)
    shirts = np.array([player.shirt for shot in shots if shot.view for player in shot.view.players], np.float32)
    if counts.total() < _LEAST_CLOSE_UPS or len(shirts) < _LEAST_PLAYERS:
        return None
    cv2.setRNGSeed(0)
    until = cv2.TERM_CRITERIA_MAX_ITER, 30, 0.0
    _, labels, centres = cv2.kmeans(shirts, 3, np.zeros((len(shirts), 1), np.int32), until, 3, cv2.KMEANS_PP_CENTERS)
    centres = centres[np.argsort(-np.bincount(labels.ravel(), minlength=3))]
    colours: tuple[list[str], list[str]] = [], []
    for colour, count in counts.most_common():
        if count >= _LEAST_SHARE * counts.total():
            seen = (1 - _BLUR) * np.array(SHIRTS[colour]) + _BLUR * np.array(_GRASS)
            colours[int(np.linalg.norm(centres[:2] - seen, axis=1).argmin())].append(colour)
    return Kits((tuple(colours[0][:2]), tuple(colours[1][:2])), centres) if all(colours) else None
