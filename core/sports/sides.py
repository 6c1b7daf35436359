"""Which side wears which colour and attacks which way: as the user says, or as the goals and the broadcast show."""

import re

from commentary_studio.core.domain.actions import GOAL, SIDES, other_side
from commentary_studio.core.domain.scenes import DIRECTION, GOALMOUTH, REPLAY
from commentary_studio.core.sports.halves import Half

_OPPOSITE = {"left": "right", "right": "left"}
_BEFORE_A_GOAL_MS = 6000


class Sides:
    """Every answer is empty where the evidence is lacking, or is at odds with itself."""

    def __init__(self, half: Half) -> None:
        self._half = half
        match = half.match
        self._given_kits = {"home": match.home_kit.strip(), "away": match.away_kit.strip()}
        self._directions = [scene for scene in half.scenes if scene.kind == DIRECTION]
        given = {self._as_home_in_first_half("home", match.home_attacks, match.half)} - {""}
        ends = given or self._by_the_kits() or self._by_the_goals()
        self._home_end = ends.pop() if len(ends) == 1 else ""

    def end_attacked_by(self, side: str, half: int) -> str:
        return self._as_home_in_first_half(side, self._home_end, half)  # Turning it twice gives it back.

    def attacker(self, end: str, half: int) -> str:
        return next((side for side in SIDES if end and self.end_attacked_by(side, half) == end), "")

    def kit_attacking(self, end: str, half: int) -> str:
        return next((own.kit for own in self._directions if (own.end, own.half) == (end, half)), "")

    def kit(self, side: str) -> str:
        seen = {own.kit for own in self._directions if self.attacker(own.end, own.half) == side}
        return self._given_kits[side] or (seen.pop() if len(seen) == 1 else "")

    def wearer(self, colour: str) -> str:
        sides = [side for side in SIDES if _has_colour(self.kit(side), colour)]
        return sides[0] if len(sides) == 1 else ""

    @staticmethod
    def _as_home_in_first_half(side: str, end: str, half: int) -> str:
        if end not in _OPPOSITE or not side:
            return ""
        return end if (side == "home") == (half == 1) else _OPPOSITE[end]

    def _by_the_kits(self) -> set[str]:
        kits = self._given_kits
        return {
            self._as_home_in_first_half(side, scene.end, scene.half)
            for scene in self._directions
            for side in SIDES
            if _has_colour(kits[side], scene.kit) and not _has_colour(kits[other_side(side)], scene.kit)
        } - {""}

    def _by_the_goals(self) -> set[str]:
        """Without a clock, a video might pass into the other half unnoticed."""
        scenes = self._half.scenes
        return {
            self._as_home_in_first_half(goal.side, scene.end, scene.half)
            for goal in self._half.actions
            if goal.label == GOAL
            and not any(own.kind == REPLAY and own.start_ms <= goal.time_ms < own.end_ms for own in scenes)
            for scene in scenes
            if scene.kind == GOALMOUTH and scene.clock_ms is not None
            if scene.start_ms <= goal.time_ms <= scene.end_ms + _BEFORE_A_GOAL_MS
        } - {""}


def _has_colour(kit: str, seen: str) -> bool:
    words = re.findall(r"\w+", kit.lower().replace("gray", "grey").replace("navy", "blue"))
    return any(colour in words for colour in seen.split(" and "))
