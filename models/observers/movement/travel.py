"""Coming, going and crossing. None is believed unless the camera stood still meanwhile."""

import math

from commentary_studio.models.observers.movement.events import Direction, Event
from commentary_studio.models.observers.movement.objects import Sighting, TrackedObject
from commentary_studio.models.observers.movement.posture import lean_of, stance_of, torso_of
from commentary_studio.models.observers.movement.shot import Shot
from commentary_studio.models.observers.movement.tracking import edges_touched
from commentary_studio.models.observers.observation import Box, middle

_ARRIVAL_MS = 4000  # What has not come properly in by then is loitering at the edge.
_WINDOW_MS = 3000
_REST_MS = 1500
_REST_REACH = 0.05
_LEAST_STEP = 0.1  # Picture heights.
_LEAST_CROSSING = 0.3
_FASTEST_WALK = 3.5  # Torsos a second, which is about 1.8 metres.
# An unnamed thing may be a shadow or a hand, so more is asked of it.
_UNNAMED_AREA = 0.04
_UNNAMED_TRAVEL = 0.3
_SIDE_BONUS = 0.1  # People come and go by the sides more often than by the top or the bottom.
_CROWD = 4
_CLOSE_UP = 0.7  # Of the picture. What fills more comes and goes by a fade or a wipe.
_INWARD = {"left": (1, 0), "right": (-1, 0), "top": (0, 1), "bottom": (0, -1)}
_SIDES: dict[str, Direction] = {"left": "left", "right": "right"}


class TravelWatch:
    """Watches one object."""

    def __init__(self, tracked: TrackedObject, shot: Shot) -> None:
        self._tracked = tracked
        self._shot = shot
        self._has_arrived = False
        self._is_travelling = False
        self._settled_ms = tracked.first.time_ms  # What came before this has been accounted for.
        self._heading: Direction = ""

    def update(self, now_ms: int, *, is_down: bool) -> Event | None:
        if (self._shot.people_before(now_ms + 1) or 0) >= _CROWD:
            return None
        if not self._has_arrived and now_ms - self._tracked.first.time_ms <= _ARRIVAL_MS:
            event = self._arrival(now_ms)
            if event:
                self._has_arrived = True
                self._is_travelling = True
                self._settled_ms = now_ms + _WINDOW_MS // 2
                return event
        if not self._tracked.kind or is_down:
            return None
        self._note_rest(now_ms)
        return self._crossing(now_ms)

    def departure(self, now_ms: int, *, is_down: bool) -> Event | None:
        """For an object that has gone. Someone who has gone down is more likely hidden than away."""
        tracked = self._tracked
        shot = self._shot
        last = self._last_sight()
        is_known = self._has_arrived or tracked.detections > 1 or any(own.body for own in tracked.sightings)
        if is_down or not is_known or not shot.is_steady(last.time_ms - 2000, last.time_ms + 500):
            return None
        if (shot.people_before(now_ms + 1) or 0) >= _CROWD - 1:
            return None
        earlier = tracked.between(last.time_ms - 2000, last.time_ms)[0]
        if earlier.box.area > _CLOSE_UP * shot.aspect:
            return None
        start_ms = max(earlier.time_ms, last.time_ms - 1250)
        outward = {edge: _inward(last.box, earlier.box, edge) for edge in edges_touched(last.box, shot.aspect, 0.08)}
        if outward:
            edge = _likeliest_edge(outward)
            if outward[edge] >= _LEAST_STEP:
                return Event("leaves", tracked, start_ms, last.time_ms, now_ms, _SIDES.get(edge, ""))
        was_walking = math.dist(earlier.box.centre, last.box.centre) >= _LEAST_STEP
        if any(own.body for own in tracked.sightings) and was_walking and not shot.people_before(now_ms + 1):
            return Event("vanishes", tracked, start_ms, last.time_ms, now_ms)
        return None

    def _last_sight(self) -> Sighting:
        """A shadow lingers after its owner, so motion counts only just after they were last recognised."""
        sightings = self._tracked.sightings
        recognised = [own for own in sightings if own.source != "motion"][-1:]
        if recognised and edges_touched(recognised[0].box, self._shot.aspect, 0.01) in (["left"], ["right"]):
            return recognised[0]
        is_person = bool(recognised and recognised[0].body)
        return self._tracked.between(0, recognised[0].time_ms + 750)[-1] if is_person else sightings[-1]

    def _arrival(self, now_ms: int) -> Event | None:
        tracked = self._tracked
        shot = self._shot
        first = tracked.first
        last = tracked.sightings[-1]
        # Until the detector has looked at a shot, whoever stirs in it was probably there all along.
        if shot.people_before(first.time_ms) is None or not shot.is_steady(first.time_ms - 750, now_ms):
            return None
        if last.box.area > _CLOSE_UP * shot.aspect:
            return None
        inward = {edge: _inward(first.box, last.box, edge) for edge in edges_touched(first.box, shot.aspect)}
        edge = _likeliest_edge(inward)
        if not tracked.kind:
            is_real = last.box.area >= _UNNAMED_AREA and now_ms - first.time_ms >= 750
            has_come = is_real and inward.get(edge, 0) >= _UNNAMED_TRAVEL
        else:
            has_come = self._is_whole(last) and inward.get(edge, 0) >= _LEAST_STEP
        if has_come:
            return Event("enters", tracked, first.time_ms, now_ms, now_ms, _SIDES.get(edge, ""))
        is_newcomer = tracked.kind == "person" and shot.people_before(first.time_ms) == 0 and self._is_whole(last)
        if is_newcomer and now_ms - first.time_ms >= 1500:
            return Event("appears", tracked, first.time_ms, now_ms, now_ms)
        return None

    def _is_whole(self, sighting: Sighting) -> bool:
        """The detector calls an arm a person."""
        if sighting.body:
            return middle(sighting.body.shoulders).is_seen
        is_clear = not edges_touched(sighting.box, self._shot.aspect)
        return self._tracked.kind != "person" or (sighting.source == "detector" and is_clear)

    def _path(self, start_ms: int, end_ms: int) -> list[Sighting]:
        recognised = [own for own in self._tracked.between(start_ms, end_ms) if own.source != "motion"]
        return [own for own in recognised if own.body] or recognised

    def _crossing(self, now_ms: int) -> Event | None:
        path = self._path(max(self._settled_ms, now_ms - _WINDOW_MS), now_ms)
        if len(path) < 3 or path[-1].time_ms != now_ms or not self._shot.is_steady(path[0].time_ms, now_ms):
            return None
        if any(own.body and (stance_of(own.body) == "seated" or lean_of(own.body) > 30) for own in path):
            return None
        # The last two must agree, so that one bad pose makes no event.
        direction = _direction(path[0], path[-1])
        if not direction or direction != _direction(path[0], path[-2]):
            return None
        start = [own for own in path if math.dist(_ground(own), _ground(path[0])) < _REST_REACH][-1]
        self._settled_ms = now_ms
        if self._is_travelling and direction == self._heading:
            return None
        self._is_travelling = True
        self._heading = direction
        return Event("crosses", self._tracked, min(start.time_ms, now_ms - 750), now_ms, now_ms, direction)

    def _note_rest(self, now_ms: int) -> None:
        path = self._path(now_ms - _REST_MS, now_ms)
        is_long = len(path) >= 3 and path[-1].time_ms - path[0].time_ms >= _REST_MS - 500
        if (
            self._is_travelling
            and is_long
            and all(math.dist(_ground(own), _ground(path[0])) <= _REST_REACH for own in path)
        ):
            self._is_travelling = False
            self._settled_ms = now_ms


def gait_of(event: Event) -> str:
    """The verb for how it travelled. It is empty unless the observers can tell."""
    if event.tracked.kind == "vehicle":
        return "drive" if event.tracked.label in ("car", "bus", "truck") else ""
    posed = [(own.time_ms, own.body) for own in event.tracked.between(event.start_ms, event.end_ms + 1000) if own.body]
    upright = [(time_ms, body) for time_ms, body in posed if stance_of(body) == "standing"]
    if len(upright) < max(2, len(posed) / 2):
        return ""
    (first_ms, first), (last_ms, last) = upright[0], upright[-1]
    torsos = math.dist(middle(first.hips).point, middle(last.hips).point) / torso_of(last)
    return "walk" if torsos * 1000 / (last_ms - first_ms) < _FASTEST_WALK else ""


def _inward(start: Box, end: Box, edge: str) -> float:
    right, down = _INWARD[edge]
    return (end.centre[0] - start.centre[0]) * right + (end.centre[1] - start.centre[1]) * down


def _ground(sighting: Sighting) -> tuple[float, float]:
    """A point that arms do not move."""
    return middle(sighting.body.hips).point if sighting.body else sighting.box.centre


def _likeliest_edge(travel: dict[str, float]) -> str:
    """`travel` is how far an object moved to or from each edge that it touched."""
    return max(travel, key=lambda edge: travel[edge] + (_SIDE_BONUS if edge in _SIDES else 0), default="")


def _direction(start: Sighting, end: Sighting) -> Direction:
    across = _ground(end)[0] - _ground(start)[0]
    lengths = [math.dist(middle(own.body.shoulders).point, _ground(own)) for own in (start, end) if own.body]
    if abs(across) >= max(_LEAST_CROSSING, 1.2 * max(lengths, default=0)):
        return "right" if across > 0 else "left"
    return ""
