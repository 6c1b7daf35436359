"""Keeping track of figures. Pose, detections and motion each come at their own rate, and each moves a figure on."""

from commentary_studio.models.observers.glance import Body, Box, Detection, Glance
from commentary_studio.models.observers.movement.figures import Figure, Sighting

_SAME_PLACE = 0.3  # Overlap.
_NAMED_BONUS = 0.3  # Moving pixels are likelier to belong to a figure that has been recognised.
_SAME_CLOTHES = 0.45
_UNNAMED_PATIENCE_MS = 2000  # Long enough for the detector to look at something that has come to rest.
_QUIET_MS = 500
_MOST_MISSES = 2
_LEAST_SIZE = 0.12  # Of the picture's height.


class Tracker:
    """For one shot."""

    def __init__(self, aspect: float) -> None:
        self._aspect = aspect
        self.figures: list[Figure] = []

    def update(self, glance: Glance) -> list[Figure]:
        """Returns the figures that are now known to have gone."""
        for figure in self.figures:
            figure.box = glance.camera.carry(figure.box, self._aspect)
        self._take_motion(glance)
        if glance.detections is not None:
            self._take_detections(glance.time_ms, glance.detections)
        if glance.body:
            self._take_body(glance.time_ms, glance.body)
        gone = [figure for figure in self.figures if self._has_gone(figure, glance.time_ms)]
        for figure in gone:
            figure.gone_ms = figure.sightings[-1].time_ms
            self.figures.remove(figure)
        return gone

    def end(self, time_ms: int) -> None:
        for figure in self.figures:
            figure.gone_ms = time_ms

    def _take_motion(self, glance: Glance) -> None:
        claimed: dict[Figure, list[Box]] = {}
        for box in glance.moving:
            near = [figure for figure in self.figures if box.overlap(figure.box.grown(0.03)) > _SAME_PLACE]
            if near:
                owner = max(near, key=lambda figure: box.likeness(figure.box) + (_NAMED_BONUS if figure.kind else 0))
                claimed.setdefault(owner, []).append(box)
            elif glance.camera.amount < 0.02:  # Under a moving camera, near scenery slides against far.
                self._add(Sighting(glance.time_ms, box, "motion"))
        for figure, boxes in claimed.items():
            figure.moved_ms = glance.time_ms
            box = Box.around(boxes)
            # A waving hand is not the whole person, and a shadow over the room is not the person either.
            is_partly_out = bool(edges_touched(figure.box, self._aspect)) and not figure.sightings[-1].body
            if not figure.kind or 0.35 < box.area / figure.box.area < (10 if is_partly_out else 2.5):
                figure.note(Sighting(glance.time_ms, box, "motion"))

    def _take_detections(self, time_ms: int, detections: tuple[Detection, ...]) -> None:
        waiting = [own for own in detections if own.kind and max(own.box.width, own.box.height) >= _LEAST_SIZE]
        unseen = list(self.figures)
        pairs = [(_fit(figure, found), figure, found) for figure in unseen for found in waiting]
        for fit, figure, found in sorted(pairs, key=lambda pair: -pair[0]):
            if fit > 0 and figure in unseen and found in waiting:
                unseen.remove(figure)
                waiting.remove(found)
                _recognise(figure, time_ms, found)
        for found in waiting:
            _recognise(self._add(Sighting(time_ms, found.box, "detector")), time_ms, found)
        for figure in unseen:
            figure.misses += 1

    def _take_body(self, time_ms: int, body: Body) -> None:
        people = [figure for figure in self.figures if figure.kind == "person"]
        nearest = max(people, key=lambda figure: figure.box.likeness(body.box), default=None)
        if nearest and (len(people) == 1 or nearest.box.overlap(body.box) > _SAME_PLACE):
            nearest.note(Sighting(time_ms, body.box, "pose", body))

    def _add(self, sighting: Sighting) -> Figure:
        figure = Figure(sighting, sighting.box, moved_ms=sighting.time_ms)
        figure.note(sighting)
        self.figures.append(figure)
        return figure

    def _has_gone(self, figure: Figure, time_ms: int) -> bool:
        quiet_ms = time_ms - figure.sightings[-1].time_ms
        if not figure.kind:
            is_at_edge = bool(edges_touched(figure.box, self._aspect))
            return time_ms - figure.moved_ms >= (_QUIET_MS if is_at_edge else _UNNAMED_PATIENCE_MS)
        enough = 1 if edges_touched(figure.box, self._aspect) else _MOST_MISSES
        return figure.misses >= enough and quiet_ms >= _QUIET_MS


def edges_touched(box: Box, aspect: float, margin: float = 0.04) -> list[str]:
    gaps = {"left": box.left, "right": aspect - box.right, "top": box.top, "bottom": 1 - box.bottom}
    return [edge for edge, gap in gaps.items() if gap < margin]


def _fit(figure: Figure, found: Detection) -> float:
    """0 if they cannot be the same."""
    if figure.kind not in (None, found.kind):
        return 0
    if figure.box.overlap(found.box) > _SAME_PLACE:
        return 1 + figure.box.likeness(found.box) + bool(figure.kind)
    # The detector looks seldom, and the camera may have followed someone a long way since.
    clothes = figure.looks_like(found.colours)
    return clothes if clothes > _SAME_CLOTHES else 0


def _recognise(figure: Figure, time_ms: int, found: Detection) -> None:
    figure.kind = found.kind
    figure.label = found.label
    figure.detections += 1
    if found.colours:
        known = figure.colours or found.colours
        figure.colours = tuple(0.7 * old + 0.3 * new for old, new in zip(known, found.colours, strict=True))
    figure.note(Sighting(time_ms, found.box, "detector"))
