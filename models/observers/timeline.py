"""All that the observers have seen lately. It takes observations in time order, so it serves a file and live alike."""

from collections import deque
from dataclasses import dataclass

from commentary_studio.models.observers.movement.events import MAJOR, Event
from commentary_studio.models.observers.movement.objects import TrackedObject
from commentary_studio.models.observers.movement.posture import PostureWatch
from commentary_studio.models.observers.movement.shot import Shot
from commentary_studio.models.observers.movement.tracking import Tracker
from commentary_studio.models.observers.movement.travel import TravelWatch
from commentary_studio.models.observers.observation import STEP_MS, FrameObservation
from commentary_studio.models.observers.scenes import Scenes

_REMEMBERED_MS = 120_000
_JUMP_MS = 2500  # Over a longer gap between observations, nobody can be followed.
_LEAST_SUBJECT = 0.25  # Of the picture's height. Anyone smaller is part of the scenery.
_LEAST_COMPANY = 0.15  # Of the subject's area.


@dataclass(frozen=True)
class _Watches:
    travel: TravelWatch
    posture: PostureWatch


class Timeline:
    def __init__(self, aspect: float, *, is_live: bool = False) -> None:
        self.aspect = aspect
        self.is_live = is_live
        self.scenes = Scenes()
        self.events: list[Event] = []  # In the order that they became known.
        self._observations: deque[FrameObservation] = deque(maxlen=_REMEMBERED_MS // STEP_MS)
        self._objects: list[TrackedObject] = []
        self._watches: dict[TrackedObject, _Watches] = {}
        self._shot = Shot(0, aspect)
        self._tracker = Tracker(aspect)

    @property
    def reached_ms(self) -> int:
        """The time of the latest observation."""
        return self._observations[-1].time_ms if self._observations else -STEP_MS

    def add(self, observation: FrameObservation) -> None:
        now_ms = observation.time_ms
        if not self._observations or observation.is_cut or now_ms - self.reached_ms > _JUMP_MS:
            self.end_shot()
            self._shot = Shot(now_ms, self.aspect)
        self._observations.append(observation)
        self.scenes.note(observation)
        self._shot.note(observation)
        for tracked in self._tracker.update(observation):
            self._see_off(tracked, now_ms)
        for tracked in self._tracker.objects:
            if tracked not in self._watches:
                self._watches[tracked] = _Watches(TravelWatch(tracked, self._shot), PostureWatch(tracked, self._shot))
                self._objects.append(tracked)
            watches = self._watches[tracked]
            self._note_postures(watches.posture.update(now_ms))
            self.events += filter(None, [watches.travel.update(now_ms, is_down=watches.posture.is_down)])
        oldest_ms = now_ms - _REMEMBERED_MS
        self.events = [event for event in self.events if event.start_ms >= oldest_ms]
        self._objects = [own for own in self._objects if own.gone_ms is None or own.gone_ms >= oldest_ms]

    def end_shot(self) -> None:
        """Settles the movements that were still under way."""
        for watches in self._watches.values():
            self._note_postures(watches.posture.update(self.reached_ms + 1, is_last=True))
        self._tracker.end(self.reached_ms)
        self._tracker = Tracker(self.aspect)
        self._watches = {}

    def observations(self, start_ms: int, end_ms: int) -> list[FrameObservation]:
        """The end is excluded."""
        return [observation for observation in self._observations if start_ms <= observation.time_ms < end_ms]

    def shot_end_ms(self, time_ms: int) -> int:
        """The last observation so far of the shot that is on show then."""
        cuts = (
            observation.time_ms - STEP_MS
            for observation in self._observations
            if observation.is_cut and observation.time_ms > time_ms
        )
        return next(cuts, self.reached_ms)

    def is_steady(self, start_ms: int, end_ms: int) -> bool:
        return not any(own.is_cut or own.camera.amount > 0.01 for own in self.observations(start_ms, end_ms))

    def objects_at(self, time_ms: int) -> list[TrackedObject]:
        """The recognised ones, largest first."""
        present = [tracked for tracked in self._objects if tracked.kind and tracked.is_present(time_ms)]
        return sorted(present, key=lambda tracked: -tracked.box_at(time_ms).area)

    def headcount(self, time_ms: int) -> int:
        """How many people the detector saw, not counting specks."""
        areas = [tracked.box_at(time_ms).area for tracked in self.objects_at(time_ms) if tracked.kind == "person"]
        return sum(area >= _LEAST_COMPANY * max(areas) for area in areas)

    def lone_subject(self, start_ms: int, end_ms: int) -> TrackedObject | None:
        """The one person in view throughout, or else the one animal or vehicle."""
        present = self.objects_at(start_ms)
        people = [tracked for tracked in present if tracked.kind == "person"]
        tracked = next(iter(people or present), None)
        if tracked is None or self.headcount(start_ms) > 1 or (not people and present[1:]):
            return None
        box = tracked.box_at(start_ms)
        return tracked if max(box.width, box.height) >= _LEAST_SUBJECT and tracked.is_present(end_ms) else None

    def leads_to_more(self, event: Event) -> bool:
        """The steps towards a door are part of leaving."""
        return event.weight < MAJOR and any(
            other.tracked is event.tracked
            and other.weight >= MAJOR
            and event.start_ms <= other.start_ms <= event.end_ms + 750
            for other in self.events
        )

    def _note_postures(self, events: list[Event]) -> None:
        for event in events:
            former = next((own for own in self.events if event.goes_on_from(own)), None)
            if former:
                self.events.remove(former)
            self.events.append(event.joined_to(former) if former else event)

    def _see_off(self, tracked: TrackedObject, now_ms: int) -> None:
        watches = self._watches.pop(tracked, None)
        if watches:
            self._note_postures(watches.posture.update(now_ms, is_last=True))
            self.events += filter(None, [watches.travel.departure(now_ms, is_down=watches.posture.is_down)])
