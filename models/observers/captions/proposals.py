"""Claims from the detector and the pose. The model seldom names a small thing, or a plain fact, unprompted."""

import math

from commentary_studio.models.language.grammar import Clause, Noun, Phrase
from commentary_studio.models.observers.glance import middle
from commentary_studio.models.observers.movement.events import Event, Gait
from commentary_studio.models.observers.movement.figures import Figure
from commentary_studio.models.observers.movement.posture import POSTURE_VERBS, stance_of, torso_of
from commentary_studio.models.observers.timeline import Timeline

_NEAR_MS = 2000
_FURNITURE_MS = 10_000
_LEAST_STEP = 0.08  # Picture heights.
_FASTEST_WALK = 3.5  # Torsos a second, which is about 1.8 metres.
_DRIVEN = ("car", "bus", "truck")
_HAND_HELD = {
    "cell phone": "phone",
    "wine glass": "glass",
    "sports ball": "ball",
    "handbag": "bag",
    **{name: name for name in ("bottle", "cup", "book", "bowl", "sandwich", "banana", "apple", "umbrella", "laptop")},
}
_SEATS = {name: name for name in ("bed", "couch", "chair", "bench")}
_LANDMARKS = _SEATS | {"dining table": "table", "refrigerator": "fridge", "sink": "sink", "oven": "stove", "car": "car"}


def held_things(timeline: Timeline, figure: Figure, time_ms: int) -> list[Clause]:
    held = []
    for seen_ms, found in timeline.detections(time_ms - _NEAR_MS, time_ms + _NEAR_MS):
        bodies = [own.body for own in figure.between(seen_ms - 250, seen_ms + 250) if own.body]
        is_in_hand = any(found.box.grown(0.03).holds(hand.point) for body in bodies for hand in body.hands)
        if is_in_hand and found.label in _HAND_HELD:
            held.append(Clause("hold", (Phrase("", Noun("a", _HAND_HELD[found.label])),)))
    return list(dict.fromkeys(held))


def posture(timeline: Timeline, figure: Figure, time_ms: int, setting: Phrase | None) -> list[Clause]:
    """Such as "stand by a bed". There is none unless the legs are in view."""
    body = figure.body_at(time_ms)
    verb = POSTURE_VERBS.get(stance_of(body)) if body else None
    if body is None or verb is None:
        return []
    names, preposition, least = (_LANDMARKS, "by", 0.25) if verb == "stand" else (_SEATS, "on", 0.6)
    since_ms = time_ms - _FURNITURE_MS if timeline.is_steady(time_ms - _FURNITURE_MS, time_ms) else time_ms - 500
    things = [found for _, found in timeline.detections(since_ms, time_ms + 500) if found.label in names]
    near = [found for found in things if found.box.overlap(body.box) >= least]
    phrase = Phrase(preposition, Noun("a", names[near[-1].label])) if near else setting
    return [Clause(verb, (phrase,) if phrase else ())]


def is_walking(figure: Figure, start_ms: int, end_ms: int) -> bool:
    """By the hips where they are known, since a box also shifts when someone reaches out."""
    bodies = [body for time_ms in (start_ms, end_ms) if (body := figure.body_at(time_ms))]
    if len(bodies) == 2:
        return math.dist(*(middle(body.hips).point for body in bodies)) > _LEAST_STEP
    return math.dist(figure.box_at(start_ms).centre, figure.box_at(end_ms).centre) > _LEAST_STEP


def gait_of(event: Event) -> Gait:
    """How a figure travelled. It is empty unless the observers can tell."""
    if event.figure.kind == "vehicle":
        return "drive" if event.figure.label in _DRIVEN else ""
    posed = [(own.time_ms, own.body) for own in event.figure.between(event.start_ms, event.end_ms + 1000) if own.body]
    upright = [(time_ms, body) for time_ms, body in posed if stance_of(body) == "standing"]
    if len(upright) < max(2, len(posed) / 2):
        return ""
    first_ms, first = upright[0]
    last_ms, last = upright[-1]
    torsos = math.dist(middle(first.hips).point, middle(last.hips).point) / torso_of(last)
    return "walk" if torsos * 1000 / (last_ms - first_ms) < _FASTEST_WALK else ""
