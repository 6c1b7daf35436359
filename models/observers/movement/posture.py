"""A body going down or up, and hands going up. Distances are in lengths of the person's own torso."""

import math
from typing import NamedTuple

from commentary_studio.models.observers.glance import Body, middle
from commentary_studio.models.observers.movement.events import Event, Move, Stance
from commentary_studio.models.observers.movement.figures import Figure
from commentary_studio.models.observers.movement.shot import Shot

POSTURE_VERBS: dict[Stance, str] = {"standing": "stand", "seated": "sit", "lying": "lie"}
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
_LONGEST_TORSO = 0.7  # Of the picture's height: in a close-up the hips are a guess.
_SHORTEST_TORSO = 0.04  # A pose that has lost its person shrinks onto the furniture.
_MOST_WANDER = 0.25  # Of the camera. Its tilt is taken out, but a wider swing changes the perspective too.
_GESTURE_MS = 750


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


class PostureWatch:
    """Watches one person."""

    def __init__(self, figure: Figure, shot: Shot) -> None:
        self._figure = figure
        self._shot = shot
        self._samples: list[_Sample] = []
        self._last_move: Move | None = None
        self._gesture: tuple[Move | None, int] = None, 0  # The present one, and since when.
        self._is_gesture_told = True

    @property
    def is_down(self) -> bool:
        return self._last_move in ("sinks", "plunges")

    def update(self, now_ms: int, *, is_last: bool = False) -> list[Event]:
        sighting = self._figure.sightings[-1]
        body = sighting.body if sighting.time_ms == now_ms else None
        if body and not (middle(body.shoulders).is_seen and _SHORTEST_TORSO < torso_of(body) < _LONGEST_TORSO):
            body = None
        if body:
            levels = (middle(pair).y - self._shot.tilt for pair in (body.shoulders, body.hips))
            self._samples.append(
                _Sample(now_ms, next(levels), next(levels), torso_of(body), lean_of(body), stance_of(body))
            )
        self._samples = [own for own in self._samples if own.time_ms >= self._samples[-1].time_ms - _WINDOW_MS]
        events = self._level_change(now_ms, is_last), body and self._hands(now_ms, body)
        return [event for event in events if event]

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
        self._last_move = move
        times = start[0].time_ms, ends[0].time_ms, now_ms
        return Event(
            move, self._figure, *times, before=_usual_stance(samples, first), after=_usual_stance(samples, last)
        )

    def _going_down(self, during: list[_Sample], end: _Sample, torso: float) -> Move | None:
        start = during[0]
        drop = (end.shoulders - start.shoulders) / torso
        if _is_bow(start, end, torso):
            return "bends" if end.lean >= _BENT_DEGREES else "leans"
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

    def _going_up(self, start: _Sample, end: _Sample, torso: float) -> Move | None:
        if _is_bow(end, start, torso):
            return "straightens" if start.lean >= _BENT_DEGREES else None
        first = self._figure.first
        if first.time_ms > self._shot.start_ms and start.time_ms - first.time_ms < 2000 and first.box.bottom > 0.95:
            return None  # Walking in from under the camera.
        has_risen = (start.shoulders - end.shoulders) / torso >= _LEAST_DROP and end.lean < _BENT_DEGREES
        return "rises" if has_risen and not _is_perspective(end, start) else None

    def _hands(self, now_ms: int, body: Body) -> Event | None:
        gesture = gesture_of(body)
        former, since_ms = self._gesture
        if gesture != former:
            self._gesture = gesture, now_ms
            # Hands that were up already, or were only just lowered, are no news.
            was_long_down = former is None and now_ms - since_ms >= 1000 and len(self._samples) > 2
            self._is_gesture_told = not (was_long_down or (former and not self._is_gesture_told))
        elif gesture and not self._is_gesture_told and now_ms - since_ms >= _GESTURE_MS:
            self._is_gesture_told = True
            return Event(gesture, self._figure, max(0, since_ms - 250), since_ms + 250, now_ms)
        return None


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


def gesture_of(body: Body) -> Move | None:
    if lean_of(body) >= _BENT_DEGREES:
        return None
    torso = torso_of(body)
    shoulders = middle(body.shoulders)
    raised = [hand for hand in body.hands if hand.visibility > 0.4 and hand.y < shoulders.y]
    if len(raised) == 2 and all(hand.is_seen and hand.y < body.nose.y for hand in raised):
        return "lifts hands"
    is_near_face = any(math.dist(hand.point, body.nose.point) < 0.75 * torso for hand in raised)
    return "lifts hand" if is_near_face else None
