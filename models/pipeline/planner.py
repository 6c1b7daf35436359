"""Planning for a writer that is given its moments: at a new scene, at an event, and now and then while things move."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.movement.events import MAJOR, Event
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.scenes import ELSEWHERE
from commentary_studio.models.observers.timeline import Timeline

LOOK_AHEAD_MS = 7000  # A line's longest, and the time that an event takes to be confirmed.
LONGEST_MS = 6000
_BREATH_MS = 300
SHORTEST_MS = 1500  # Time for four words.
_LATE_MS = 1750  # A line any later than this no longer seems to be about its event.
_GREATER_WAIT_MS = 500  # A greater event waits no longer than this for a lesser one's line to end.
_FOLLOW_ON_MS = 3500  # A minor event this soon after another shares its line.
_OPENING_WEIGHT = 0.6
_SECOND_TRY = 0.35  # Of the usual gap, if the opening look found nothing to say.


@dataclass(frozen=True)
class Pace:
    gap_ms: float  # Between looks at things that merely keep moving.
    least_weight: float
    least_novelty: float

    @classmethod
    def of(cls, talkativeness: float) -> "Pace":
        def scaled(quiet: float, usual: float, chatty: float) -> float:
            return float(np.interp(talkativeness, [0, 0.5, 1], [quiet, usual, chatty]))

        return cls(scaled(24_000, 8000, 3500), scaled(MAJOR, 0.35, 0.3), scaled(ELSEWHERE, 0.25, 0.15))


class _Mark(NamedTuple):
    time_ms: int
    weight: float
    event: Event | None = None  # None for a scene.


class Planner:
    """It reads the timeline as far as that has got: some seconds ahead for a file, and not at all when live."""

    def __init__(self, timeline: Timeline, talkativeness: float, first_ms: int, late_ms: int = _LATE_MS) -> None:
        self._timeline = timeline
        self._pace = Pace.of(talkativeness)
        self._late_ms = late_ms
        self._free_ms = first_ms
        self._looked_ms = first_ms
        self._scene_ms = first_ms - 1  # Scenes up to here have been dealt with.
        self._has_opened = False
        self._has_spoken = False
        self._fruitless = 0
        self._used: list[Event] = []

    def next_cue(self, ready_ms: int, end_ms: int) -> Cue | None:
        """The first that starts by `ready_ms`. Each is given once."""
        # A stir may be the beginning of an event, which a look would hold up. Live, that takes a while to tell.
        calm_ms = min(ready_ms, self._timeline.reached_ms - 2 * SHORTEST_MS) if self._timeline.is_live else ready_ms
        while True:
            marks = self._marks()
            stir_ms = self._stir(min(calm_ms, marks[0].time_ms - 2 * SHORTEST_MS) if marks else calm_ms)
            if stir_ms is not None and stir_ms <= end_ms - SHORTEST_MS:
                self._looked_ms = stir_ms
                self._fruitless += 1
                return Cue((stir_ms, self._room(stir_ms, 0, marks, end_ms)), "motion")
            if not marks or max(marks[0].time_ms, self._free_ms) > ready_ms:
                return None
            if cue := self._take(marks, end_ms):
                self._looked_ms = cue.span[0]
                return cue

    def spoke(self, end_ms: int) -> None:
        self._free_ms = end_ms + _BREATH_MS
        self._has_spoken = True
        self._fruitless = 0

    def pulls(self, start_ms: int, end_ms: int) -> dict[int, float]:
        """How strongly each second of a stretch called for a line."""
        pulls = {
            observation.time_ms // 1000: min(0.25, observation.motion)
            for observation in self._timeline.observations(start_ms, end_ms)
        }
        marks = [(own.time_ms, own.novelty) for own in self._timeline.scenes.changes(start_ms, end_ms)]
        events = (own for own in self._timeline.events if own.tracked.kind)  # The rest may be scenery going by.
        marks += [(own.start_ms, own.weight) for own in events if start_ms <= own.start_ms < end_ms]
        for time_ms, weight in marks:
            pulls[time_ms // 1000] = max(weight, pulls.get(time_ms // 1000, 0))
        return pulls

    def _take(self, marks: list[_Mark], end_ms: int) -> Cue | None:
        """Uses up the first mark, and those that share its line."""
        first = marks[0]
        later = marks[1:]
        start_ms = max(first.time_ms, self._free_ms)
        events = [first.event] if first.event else []
        for mark in later:
            delay_ms = mark.time_ms - start_ms
            is_soon = delay_ms <= (_FOLLOW_ON_MS if events and mark.weight < MAJOR else _LATE_MS)
            if not (mark.event and is_soon and len(events) < 2):
                break
            if not events or mark.event.tracked is events[0].tracked:
                events.append(mark.event)
        self._used = [*self._used[-50:], *events]
        if not first.event:
            self._scene_ms = first.time_ms
            self._has_opened = True
        weight = max([first.weight, *(event.weight for event in events)])
        limit_ms = self._room(start_ms, weight, [mark for mark in later if mark.event not in events], end_ms)
        if limit_ms - start_ms < SHORTEST_MS and (start_ms or limit_ms < end_ms):
            return None
        return Cue((start_ms, limit_ms), "event" if first.event else "scene", first.time_ms)

    def _room(self, start_ms: int, weight: float, marks: list[_Mark], end_ms: int) -> int:
        limits = [start_ms + LONGEST_MS, end_ms]
        for mark in marks:
            # A lesser mark can wait longer than a greater, and nothing should run on into another scene.
            if not mark.event:
                patience_ms = 0
            elif mark.weight > weight:
                patience_ms = _GREATER_WAIT_MS
            else:
                patience_ms = self._late_ms - _BREATH_MS
            least_ms = 2 * SHORTEST_MS if mark.weight <= weight else 0
            limits.append(max(mark.time_ms + patience_ms, start_ms + least_ms))
        return min(limits)

    def _marks(self) -> list[_Mark]:
        events = [_Mark(event.start_ms, event.weight, event) for event in self._timeline.events if self._is_news(event)]
        return sorted([*self._scene_marks(), *events], key=lambda mark: (mark.time_ms, mark.event is not None))

    def _is_news(self, event: Event) -> bool:
        late_ms = self._late_ms * (2 if event.weight >= MAJOR else 1)
        if event in self._used or event.start_ms < self._free_ms - late_ms or event.weight < self._pace.least_weight:
            return False
        return not self._timeline.leads_to_more(event)

    def _scene_marks(self) -> list[_Mark]:
        timeline = self._timeline
        changes = timeline.scenes.changes(
            max(self._scene_ms + 1, self._free_ms - 2 * self._late_ms), timeline.reached_ms + 1
        )
        marks = []
        for change in changes:
            is_due = change.is_cut and change.time_ms >= self._looked_ms + 0.7 * self._pace.gap_ms
            if change.novelty >= (self._pace.least_novelty if is_due else ELSEWHERE):
                marks.append(_Mark(change.time_ms, min(0.95, 0.4 + 0.6 * change.novelty)))
        if not self._has_opened:
            shown = (
                own.time_ms for own in timeline.observations(self._free_ms, timeline.reached_ms + 1) if not own.is_blank
            )
            marks += [_Mark(time_ms, _OPENING_WEIGHT) for time_ms in islice(shown, 1)]
        return [
            mark
            for mark in marks
            if not any(
                other.weight > mark.weight and 0 <= other.time_ms - mark.time_ms < 2 * SHORTEST_MS
                for other in marks
                if other.time_ms + SHORTEST_MS <= timeline.reached_ms + STEP_MS
            )
        ]

    def _stir(self, latest_ms: int) -> int | None:
        """When something is next moving, once a look is due. Looks that found nothing new come ever more seldom."""
        if not self._has_opened:
            return None
        is_second_try = not self._has_spoken and not self._fruitless
        gaps = _SECOND_TRY if is_second_try else min(3, 1 + 0.75 * self._fruitless)
        due_ms = max(self._looked_ms + gaps * self._pace.gap_ms, self._free_ms + 500)
        run = 0
        for observation in self._timeline.observations(round(due_ms) - STEP_MS, latest_ms + 1):
            run = run + 1 if observation.moving or observation.is_cut or observation.camera.amount > 0.02 else 0
            if run >= 2:
                return observation.time_ms
        return None
