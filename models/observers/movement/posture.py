"""A body going down or up. Distances are in lengths of the person's own torso."""

import math
from typing import Literal, NamedTuple

from commentary_studio.core.generation.playbooks import Pose
from commentary_studio.models.observers.movement.events import Event, Move, Stance
from commentary_studio.models.observers.movement.objects import TrackedObject
from commentary_studio.models.observers.movement.shot import Shot
from commentary_studio.models.observers.observation import Body, Point, middle

_WINDOW_MS = 3500
_SETTLE_MS = 750  # A movement is over once it has gone no further for so long.
_SLACK = 0.1  # Jitter of the shoulders.
_LEAST_DROP = 0.5
_LEAST_BOW = 0.14
_STILL_HIPS = 0.3
# Leaning back from sitting lowers the shoulders by one torso at most, so lying down on purpose stays under this.
_PLUNGE = 1.2
_PLUNGE_MS = 1000
# Nor does anyone get from standing to flat so soon on purpose.
_TOPPLE = 1.0
_TOPPLE_MS = 1750
_LEANING_DEGREES = 24
_BENT_DEGREES = 35
_FLAT_DEGREES = 60
_INVERTED_DEGREES = 120
_SAME_SIZE = 1.4
_SHOULDER_BAND = 0.4
_LONGEST_TORSO = 0.7  # Of the picture's height: in a close-up the hips are a guess.
_SHORTEST_TORSO = 0.04  # A pose that has lost its person shrinks onto the furniture.
_MOST_WANDER = 0.25  # Of the camera. Its tilt is taken out, but a wider swing changes the perspective too.

_Motion = Move | Literal["sways"] | None  # Leaning or straightening is no event, but the next is measured from it.


class _Sample(NamedTuple):
    time_ms: int
    shoulders: float  # Downwards, against the scenery.
    hips: float
    torso: float
    lean: float
    stance: Stance


def lean_of(body: Body) -> float:
    """Degrees from upright."""
    shoulders = middle(body.shoulders)
    hips = middle(body.hips)
    return abs(math.degrees(math.atan2(shoulders.x - hips.x, hips.y - shoulders.y)))


def torso_of(body: Body) -> float:
    return max(1e-6, math.dist(middle(body.shoulders).point, middle(body.hips).point))


def stance_of(body: Body) -> Stance:
    """Empty unless the legs are in view."""
    hips = middle(body.hips)
    knees = middle(body.knees)
    if not (hips.is_seen and knees.is_seen):
        return ""
    thigh = (knees.y - hips.y) / torso_of(body)
    lean = lean_of(body)
    if thigh > 0.55:
        return "standing" if lean < _BENT_DEGREES else "bent"
    if thigh < 0.35 and lean < _BENT_DEGREES:
        return "seated"
    if thigh < 0.35 and lean > _FLAT_DEGREES:
        return "lying"
    return ""


def poses_of(body: Body) -> dict[Pose, bool]:
    """The poses that a body plainly has or plainly lacks. The rest cannot be told."""
    shoulders, hips = middle(body.shoulders), middle(body.hips)
    torso = torso_of(body)
    if not (shoulders.is_seen and hips.is_seen and _SHORTEST_TORSO < torso < _LONGEST_TORSO):
        return {}
    lean = lean_of(body)
    known: dict[Pose, bool] = {"upside down": lean > _INVERTED_DEGREES}
    if stance := stance_of(body):
        known |= {"standing": stance == "standing", "bent": stance == "bent", "lying": stance == "lying"}
        known["crouched"] = stance == "seated"
    heights = [(shoulders.y - hand.y) / torso for hand in body.hands if hand.is_seen]
    if heights and lean < _FLAT_DEGREES:
        known["hands low"] = max(heights) < -_SHOULDER_BAND
        known["hands at shoulders"] = all(abs(own) <= _SHOULDER_BAND for own in heights)
        known["hands overhead"] = min(heights) > _SHOULDER_BAND
        known["a hand overhead"] = max(heights) > _SHOULDER_BAND
    return known


def sweep_of(before: Body, after: Body) -> float | None:
    """How many torsos a hand has moved round the shoulders, if that can be told. Left and right may be swapped."""
    if not (poses_of(before) and poses_of(after) and 1 / _SAME_SIZE < torso_of(after) / torso_of(before) < _SAME_SIZE):
        return None

    def reaches(body: Body) -> list[Point]:
        shoulders = middle(body.shoulders)
        return [(hand.x - shoulders.x, hand.y - shoulders.y) for hand in body.hands]

    seen = (reach for reach, hand in zip(reaches(after), after.hands, strict=True) if hand.is_seen)
    sweeps = (min(math.dist(reach, old) for old in reaches(before)) / torso_of(after) for reach in seen)
    return max(sweeps, default=None)


class PostureWatch:
    """Watches one person."""

    def __init__(self, tracked: TrackedObject, shot: Shot) -> None:
        self._tracked = tracked
        self._shot = shot
        self._samples: list[_Sample] = []
        self._last_move: Move | None = None

    @property
    def is_down(self) -> bool:
        return self._last_move in ("sinks", "plunges")

    def update(self, now_ms: int, *, is_last: bool = False) -> list[Event]:
        sighting = self._tracked.sightings[-1]
        body = sighting.body if sighting.time_ms == now_ms else None
        if body and not (middle(body.shoulders).is_seen and _SHORTEST_TORSO < torso_of(body) < _LONGEST_TORSO):
            body = None
        if body:
            levels = (middle(pair).y - self._shot.tilt for pair in (body.shoulders, body.hips))
            self._samples.append(
                _Sample(now_ms, next(levels), next(levels), torso_of(body), lean_of(body), stance_of(body))
            )
        self._samples = [own for own in self._samples if own.time_ms >= self._samples[-1].time_ms - _WINDOW_MS]
        event = self._level_change(now_ms, is_last)
        return [event] if event else []

    def _level_change(self, now_ms: int, is_last: bool) -> Event | None:
        samples = self._samples
        if len(samples) < 3:
            return None
        high = min(samples, key=_level)
        low = max(samples, key=_level)
        torso = high.torso  # Lower down, it may be foreshortened.
        first, last = sorted((high, low))
        start = [own for own in samples if own < last and abs(own.shoulders - first.shoulders) <= _SLACK * torso][-1:]
        ends = [
            own for own in samples if start and own > start[0] and abs(own.shoulders - last.shoulders) <= _SLACK * torso
        ]
        if not ends or (now_ms - ends[0].time_ms < _SETTLE_MS and not is_last):
            return None
        during = [own for own in samples if start[0] <= own <= ends[0]]
        move = self._going_down(during, last, torso) if last is low else self._going_up(first, last, torso)
        if not move or self._shot.wander(start[0].time_ms, last.time_ms) > _MOST_WANDER:
            return None
        is_glitch = len(during) < 3 and len(ends) < 2
        if is_glitch:
            self._samples = [own for own in samples if own > last]
            return None
        self._samples = [own for own in samples if own >= last]
        if move == "sways":
            return None
        self._last_move = move
        times = start[0].time_ms, ends[0].time_ms, now_ms
        return Event(
            move, self._tracked, *times, before=_usual_stance(samples, first), after=_usual_stance(samples, last)
        )

    def _going_down(self, during: list[_Sample], end: _Sample, torso: float) -> _Motion:
        start = during[0]
        drop = (end.shoulders - start.shoulders) / torso
        if _is_bow(start, end, torso):
            return "bends" if end.lean >= _BENT_DEGREES else "sways"
        if drop < _LEAST_DROP or _is_perspective(start, end):
            return None
        quickest = max(
            later.shoulders - own.shoulders
            for own in during
            for later in during
            if 0 <= later.time_ms - own.time_ms <= _PLUNGE_MS
        )
        has_toppled = drop >= _TOPPLE and end.lean >= _FLAT_DEGREES and during[-1].time_ms - start.time_ms <= _TOPPLE_MS
        return "plunges" if quickest / torso >= _PLUNGE or (has_toppled and start.stance != "seated") else "sinks"

    def _going_up(self, start: _Sample, end: _Sample, torso: float) -> _Motion:
        if _is_bow(end, start, torso):
            return "sways" if start.lean >= _BENT_DEGREES else None
        first = self._tracked.first
        if first.time_ms > self._shot.start_ms and start.time_ms - first.time_ms < 2000 and first.box.bottom > 0.95:
            return None  # Walking in from under the camera.
        has_risen = (start.shoulders - end.shoulders) / torso >= _LEAST_DROP and end.lean < _BENT_DEGREES
        return "rises" if has_risen and not _is_perspective(end, start) else None


def _level(sample: _Sample) -> float:
    return sample.shoulders


def _usual_stance(samples: list[_Sample], around: _Sample) -> Stance:
    stances = [own.stance for own in samples if abs(own.time_ms - around.time_ms) <= 250]
    return max([around.stance, *stances], key=stances.count)


def _is_bow(upright: _Sample, low: _Sample, torso: float) -> bool:
    has_leant = low.lean >= _LEANING_DEGREES and low.lean - upright.lean >= 17
    has_dropped = (low.shoulders - upright.shoulders) / torso >= _LEAST_BOW
    may_be_standing = low.stance == "" and upright.stance != "seated" and _BENT_DEGREES <= low.lean < 100
    is_on_feet = low.stance in ("standing", "bent") or may_be_standing
    return has_leant and has_dropped and is_on_feet and abs(low.hips - upright.hips) / torso < _STILL_HIPS


def _is_perspective(upright: _Sample, low: _Sample) -> bool:
    """Walking towards a high camera, or away from a low one, also lowers the shoulders."""
    if low.lean >= _BENT_DEGREES or low.stance == "seated":
        return False
    return low.stance == "standing" or low.torso / upright.torso > 1.3
