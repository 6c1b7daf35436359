"""All that the observers have seen lately. It takes glances in time order, so it serves a file and live alike."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from commentary_studio.models.observers.glance import STEP_MS, Detection, Glance
from commentary_studio.models.observers.movement.events import Event
from commentary_studio.models.observers.movement.figures import Figure
from commentary_studio.models.observers.movement.posture import PostureWatch
from commentary_studio.models.observers.movement.shot import Shot
from commentary_studio.models.observers.movement.tracking import Tracker
from commentary_studio.models.observers.movement.travel import TravelWatch
from commentary_studio.models.observers.scenes import Scenes

_REMEMBERED_MS = 120_000
_JUMP_MS = 2500  # Over a longer gap between glances, nobody can be followed.


@dataclass(frozen=True)
class _Watches:
    travel: TravelWatch
    posture: PostureWatch


@dataclass(frozen=True)
class Upcoming:
    """Live: a look may count on a frame that is still to come, and be drafted meanwhile."""

    time_ms: int
    wait: Callable[[], None]  # Returns once the timeline has reached it.


class Timeline:
    def __init__(self, aspect: float, *, is_live: bool = False) -> None:
        self.aspect = aspect
        self.is_live = is_live
        self.upcoming: Upcoming | None = None
        self.scenes = Scenes()
        self.events: list[Event] = []  # In the order that they became known.
        self._glances: deque[Glance] = deque(maxlen=_REMEMBERED_MS // STEP_MS)
        self._figures: list[Figure] = []
        self._watches: dict[Figure, _Watches] = {}
        self._shot = Shot(0, aspect)
        self._tracker = Tracker(aspect)

    @property
    def reached_ms(self) -> int:
        """The time of the latest glance."""
        return self._glances[-1].time_ms if self._glances else -STEP_MS

    def add(self, glance: Glance) -> None:
        now_ms = glance.time_ms
        if not self._glances or glance.is_cut or now_ms - self.reached_ms > _JUMP_MS:
            self.end_shot()
            self._shot = Shot(now_ms, self.aspect)
        self._glances.append(glance)
        self.scenes.note(glance)
        self._shot.note(glance)
        for figure in self._tracker.update(glance):
            self._see_off(figure, now_ms)
        for figure in self._tracker.figures:
            if figure not in self._watches:
                self._watches[figure] = _Watches(TravelWatch(figure, self._shot), PostureWatch(figure, self._shot))
                self._figures.append(figure)
            watches = self._watches[figure]
            self._note_postures(watches.posture.update(now_ms))
            self.events += filter(None, [watches.travel.update(now_ms, is_down=watches.posture.is_down)])
        oldest_ms = now_ms - _REMEMBERED_MS
        self.events = [event for event in self.events if event.start_ms >= oldest_ms]
        self._figures = [own for own in self._figures if own.gone_ms is None or own.gone_ms >= oldest_ms]

    def end_shot(self) -> None:
        """Settles the movements that were still under way."""
        for watches in self._watches.values():
            self._note_postures(watches.posture.update(self.reached_ms + 1, is_last=True))
        self._tracker.end(self.reached_ms)
        self._tracker = Tracker(self.aspect)
        self._watches = {}

    def glances(self, start_ms: int, end_ms: int) -> list[Glance]:
        """The end is excluded."""
        return [glance for glance in self._glances if start_ms <= glance.time_ms < end_ms]

    def shot_end_ms(self, time_ms: int) -> int:
        """The last glance so far of the shot that is on show then."""
        cuts = (glance.time_ms - STEP_MS for glance in self._glances if glance.is_cut and glance.time_ms > time_ms)
        return next(cuts, self.reached_ms)

    def is_steady(self, start_ms: int, end_ms: int) -> bool:
        return not any(own.is_cut or own.camera.amount > 0.01 for own in self.glances(start_ms, end_ms))

    def figures_at(self, time_ms: int) -> list[Figure]:
        """The recognised ones, largest first."""
        present = [figure for figure in self._figures if figure.kind and figure.is_present(time_ms)]
        return sorted(present, key=lambda figure: -figure.box_at(time_ms).area)

    def detections(self, start_ms: int, end_ms: int) -> list[tuple[int, Detection]]:
        return [(own.time_ms, found) for own in self.glances(start_ms, end_ms) for found in own.detections or ()]

    def _note_postures(self, events: list[Event]) -> None:
        for event in events:
            former = next((own for own in self.events if event.goes_on_from(own)), None)
            if former:
                self.events.remove(former)
            self.events.append(event.joined_to(former) if former else event)

    def _see_off(self, figure: Figure, now_ms: int) -> None:
        watches = self._watches.pop(figure, None)
        if watches:
            self._note_postures(watches.posture.update(now_ms, is_last=True))
            self.events += filter(None, [watches.travel.departure(now_ms, is_down=watches.posture.is_down)])
