"""Planning for a writer that places its own lines: every stretch in which something moves is put to it."""

from commentary_studio.core.domain.quiet import NOWHERE, Quiet
from commentary_studio.core.generation.writers import WINDOW_MS, WINDOW_SLACK_MS, count_windows
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.stream import LEAST_MOTION
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.pipeline.planner import LOOK_AHEAD_MS, SHORTEST_MS, Planner

_OVERRUN_MS = 1500  # A line about a window's last moment may run so far into the next.
_CATCH_UP_MS = 4000
_LIVE_TURN_MS = 4000  # Each turn costs two requests.
_LIVE_FIRST_MS = 1500


class WindowPlanner(Planner):
    def __init__(self, timeline: Timeline, talkativeness: float, first_ms: int, quiet: Quiet = NOWHERE) -> None:
        super().__init__(timeline, talkativeness, first_ms)
        self._quiet = quiet
        self._next_ms = first_ms
        self._voiced_ms = first_ms  # The end of the latest window in which the voice was free.
        self._has_news = True  # Something has moved that the writer has not been shown.

    def next_cue(self, ready_ms: int, end_ms: int) -> Cue | None:
        if self._timeline.is_live:
            return self._live_cue()
        while (start_ms := self._next_ms) < end_ms:
            if ready_ms < min(end_ms - 1, start_ms + WINDOW_MS + 2 * WINDOW_SLACK_MS - LOOK_AHEAD_MS):
                return None
            self._next_ms += (end_ms - start_ms) // count_windows(end_ms - start_ms)
            self._note_motion(start_ms, self._next_ms)
            # A video that is shorter than a sentence still gets one.
            last_ms = max(min(self._next_ms + _OVERRUN_MS, end_ms), 2 * SHORTEST_MS)
            gaps = self._quiet.gaps(max(start_ms, self._free_ms), last_ms)
            slots = tuple(gap for gap in gaps if gap[1] - gap[0] >= SHORTEST_MS and gap[0] < self._next_ms)
            if slots and self._has_news and self._shows_something(start_ms, self._next_ms):
                # What happened under speech has gone untold, so the writer is shown some of that too.
                first_ms = max(start_ms - _CATCH_UP_MS, self._voiced_ms)
                self._has_news, self._voiced_ms = False, self._next_ms
                return Cue((first_ms, self._next_ms), "window", slots=slots)
            if slots:
                self._voiced_ms = self._next_ms
        return None

    def _live_cue(self) -> Cue | None:
        """The writer is shown the last seconds as soon as the voice will be free for another line."""
        now_ms = self._timeline.reached_ms
        turn_ms = _LIVE_FIRST_MS if not self._next_ms else max(_LIVE_TURN_MS, self._pace.gap_ms / 2)
        if now_ms < max(self._free_ms, self._next_ms + turn_ms):
            return None
        start_ms, self._next_ms = self._next_ms, now_ms
        self._note_motion(start_ms, now_ms)
        if not (self._has_news and self._shows_something(start_ms, now_ms)):
            return None
        self._has_news = False
        return Cue((now_ms, now_ms + _LIVE_TURN_MS), "motion")

    def _note_motion(self, start_ms: int, end_ms: int) -> None:
        self._has_news |= any(
            own.is_cut or own.motion > LEAST_MOTION for own in self._timeline.observations(start_ms, end_ms)
        )

    def _shows_something(self, start_ms: int, end_ms: int) -> bool:
        return any(not observation.is_blank for observation in self._timeline.observations(start_ms, end_ms))


class EagerPlanner(Planner):
    """Live, for a writer whose turns cost nothing: it is asked whenever the voice is free."""

    def next_cue(self, ready_ms: int, end_ms: int) -> Cue | None:
        if ready_ms < max(self._free_ms, self._looked_ms + STEP_MS):
            return None
        self._looked_ms = ready_ms
        return Cue((ready_ms, ready_ms + _LIVE_TURN_MS), "motion")
