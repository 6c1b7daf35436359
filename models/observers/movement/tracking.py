"""Keeping track of objects. Pose, detections and motion each come at their own rate, and each moves an object on."""

from commentary_studio.models.observers.movement.objects import Sighting, TrackedObject
from commentary_studio.models.observers.observation import Body, Box, Detection, FrameObservation

_SAME_PLACE = 0.3  # Overlap.
_NAMED_BONUS = 0.3  # Moving pixels are likelier to belong to an object that has been recognised.
_SAME_CLOTHES = 0.45
_UNNAMED_PATIENCE_MS = 2000  # Long enough for the detector to look at something that has come to rest.
_QUIET_MS = 500
_MOST_MISSES = 2
_LEAST_SIZE = 0.12  # Of the picture's height.


class Tracker:
    """For one shot."""

    def __init__(self, aspect: float) -> None:
        self._aspect = aspect
        self.objects: list[TrackedObject] = []

    def update(self, observation: FrameObservation) -> list[TrackedObject]:
        """Returns the objects that are now known to have gone."""
        for tracked in self.objects:
            tracked.box = observation.camera.carry(tracked.box, self._aspect)
        self._take_motion(observation)
        if observation.detections is not None:
            self._take_detections(observation.time_ms, observation.detections)
        if observation.body:
            self._take_body(observation.time_ms, observation.body)
        gone = [tracked for tracked in self.objects if self._has_gone(tracked, observation.time_ms)]
        for tracked in gone:
            tracked.gone_ms = tracked.sightings[-1].time_ms
            self.objects.remove(tracked)
        return gone

    def end(self, time_ms: int) -> None:
        for tracked in self.objects:
            tracked.gone_ms = time_ms

    def _take_motion(self, observation: FrameObservation) -> None:
        claimed: dict[TrackedObject, list[Box]] = {}
        for box in observation.moving:
            near = [tracked for tracked in self.objects if box.overlap(tracked.box.grown(0.03)) > _SAME_PLACE]
            if near:
                owner = max(near, key=lambda tracked: box.likeness(tracked.box) + (_NAMED_BONUS if tracked.kind else 0))
                claimed.setdefault(owner, []).append(box)
            elif observation.camera.amount < 0.02:  # Under a moving camera, near scenery slides against far.
                self._add(Sighting(observation.time_ms, box, "motion"))
        for tracked, boxes in claimed.items():
            tracked.moved_ms = observation.time_ms
            box = Box.around(boxes)
            # A waving hand is not the whole person, and a shadow over the room is not the person either.
            is_partly_out = bool(edges_touched(tracked.box, self._aspect)) and not tracked.sightings[-1].body
            if not tracked.kind or 0.35 < box.area / tracked.box.area < (10 if is_partly_out else 2.5):
                tracked.note(Sighting(observation.time_ms, box, "motion"))

    def _take_detections(self, time_ms: int, detections: tuple[Detection, ...]) -> None:
        waiting = [own for own in detections if own.kind and max(own.box.width, own.box.height) >= _LEAST_SIZE]
        unseen = list(self.objects)
        pairs = [(_fit(tracked, found), tracked, found) for tracked in unseen for found in waiting]
        for fit, tracked, found in sorted(pairs, key=lambda pair: -pair[0]):
            if fit > 0 and tracked in unseen and found in waiting:
                unseen.remove(tracked)
                waiting.remove(found)
                _recognise(tracked, time_ms, found)
        for found in waiting:
            _recognise(self._add(Sighting(time_ms, found.box, "detector")), time_ms, found)
        for tracked in unseen:
            tracked.misses += 1

    def _take_body(self, time_ms: int, body: Body) -> None:
        people = [tracked for tracked in self.objects if tracked.kind == "person"]
        nearest = max(people, key=lambda tracked: tracked.box.likeness(body.box), default=None)
        if nearest and (len(people) == 1 or nearest.box.overlap(body.box) > _SAME_PLACE):
            nearest.note(Sighting(time_ms, body.box, "pose", body))

    def _add(self, sighting: Sighting) -> TrackedObject:
        tracked = TrackedObject(sighting, sighting.box, moved_ms=sighting.time_ms)
        tracked.note(sighting)
        self.objects.append(tracked)
        return tracked

    def _has_gone(self, tracked: TrackedObject, time_ms: int) -> bool:
        quiet_ms = time_ms - tracked.sightings[-1].time_ms
        if not tracked.kind:
            is_at_edge = bool(edges_touched(tracked.box, self._aspect))
            return time_ms - tracked.moved_ms >= (_QUIET_MS if is_at_edge else _UNNAMED_PATIENCE_MS)
        enough = 1 if edges_touched(tracked.box, self._aspect) else _MOST_MISSES
        return tracked.misses >= enough and quiet_ms >= _QUIET_MS


def edges_touched(box: Box, aspect: float, margin: float = 0.04) -> list[str]:
    gaps = {"left": box.left, "right": aspect - box.right, "top": box.top, "bottom": 1 - box.bottom}
    return [edge for edge, gap in gaps.items() if gap < margin]


def _fit(tracked: TrackedObject, found: Detection) -> float:
    """0 if they cannot be the same."""
    if tracked.kind not in (None, found.kind):
        return 0
    if tracked.box.overlap(found.box) > _SAME_PLACE:
        return 1 + tracked.box.likeness(found.box) + bool(tracked.kind)
    # The detector looks seldom, and the camera may have followed someone a long way since.
    clothes = tracked.looks_like(found.colours)
    return clothes if clothes > _SAME_CLOTHES else 0


def _recognise(tracked: TrackedObject, time_ms: int, found: Detection) -> None:
    tracked.kind = found.kind
    tracked.label = found.label
    tracked.detections += 1
    if found.colours:
        known = tracked.colours or found.colours
        tracked.colours = tuple(0.7 * old + 0.3 * new for old, new in zip(known, found.colours, strict=True))
    tracked.note(Sighting(time_ms, found.box, "detector"))
