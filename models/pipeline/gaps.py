"""Planning lines for a video that has speech of its own: each goes in a gap, and a long gap gets one."""

from collections import Counter
from dataclasses import replace

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.quiet import MOST_SHIFT_MS, Quiet
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.pipeline.planner import LONGEST_MS, SHORTEST_MS, Planner

_SENTENCE_MS = 3000  # With this much room, nothing is gained by moving.
_MOST_EARLY_MS = 1000  # An event may be told just before it happens, as audio description does.
_LEAST_GAP_MS = 2000  # For a look that nothing but the gap calls for.
_LOOKS_IN_A_GAP = 4
_BETWEEN_LOOKS_MS = 1000
_LEAST_TALKATIVENESS = 0.25  # Below this, only the main events are wanted.
_NO_END_MS = 2**40


def in_a_gap(span: Span, quiet: Quiet, earliest_ms: int) -> Span | None:
    """The nearest place for a line that wanted `span`, or None. It may be shorter, or a little earlier or later."""
    start_ms, end_ms = span
    length_ms = end_ms - start_ms
    places = []
    for first_ms, last_ms in quiet.gaps(earliest_ms, end_ms + MOST_SHIFT_MS):
        new_start_ms = max(first_ms, min(start_ms, last_ms - min(length_ms, _SENTENCE_MS)))
        new_end_ms = min(last_ms, max(end_ms, new_start_ms + min(length_ms, _SENTENCE_MS)))
        if new_start_ms <= start_ms + MOST_SHIFT_MS and new_end_ms - new_start_ms >= min(length_ms, SHORTEST_MS):
            places.append((new_start_ms, new_end_ms))
    return min(places, key=lambda own: (-min(_SENTENCE_MS, own[1] - own[0]), abs(own[0] - start_ms)), default=None)


class GapPlanner(Planner):
    def __init__(self, timeline: Timeline, talkativeness: float, first_ms: int, quiet: Quiet) -> None:
        super().__init__(timeline, talkativeness, first_ms)
        self._quiet = quiet
        self._fills_gaps = talkativeness >= _LEAST_TALKATIVENESS
        self._looks: Counter[int] = Counter()  # By the gap's end.
        self._given_ms = first_ms - _BETWEEN_LOOKS_MS  # The start of the latest cue that found a place.
        self._spoken_ms = -1  # The start of the latest line.

    def next_cue(self, ready_ms: int, end_ms: int) -> Cue | None:
        cue = None
        while cue is None and (wanted := super().next_cue(ready_ms, end_ms)):
            cue = self._placed(wanted, end_ms)
        cue = cue or self._look_in_gap(ready_ms, end_ms)
        if cue is None:
            return None
        self._given_ms = cue.span[0]
        return cue

    def spoke(self, end_ms: int) -> None:
        super().spoke(end_ms)
        self._spoken_ms = self._given_ms

    def _placed(self, cue: Cue, end_ms: int) -> Cue | None:
        start_ms = cue.span[0]
        # A description is of the frames at its start, which must not be those of the scene before.
        early_ms = _MOST_EARLY_MS if cue.reason == "event" else 0
        span = in_a_gap(cue.span, self._quiet, max(self._free_ms, start_ms - early_ms))
        if span is None or (span[0] > start_ms and span[0] + SHORTEST_MS > end_ms):
            return None
        if early_ms and span[0] > start_ms and self._timeline.scenes.has_moved_on(start_ms + 1, span[0] + 1):
            return None
        return replace(cue, span=(span[0], min(span[1], end_ms)))

    def _look_in_gap(self, ready_ms: int, end_ms: int) -> Cue | None:
        """Whatever happened under the speech has gone untold, so a gap is looked at even with no event in it."""
        if not self._fills_gaps:
            return None
        from_ms = max(self._free_ms, self._given_ms + _BETWEEN_LOOKS_MS, ready_ms - _BETWEEN_LOOKS_MS)
        for start_ms, last_ms in self._quiet.gaps(from_ms, end_ms):
            if start_ms > ready_ms:
                return None
            gap_end_ms = self._gap_end_ms(start_ms)
            least_ms = SHORTEST_MS if self._looks[gap_end_ms] else _LEAST_GAP_MS
            limit_ms = min(last_ms, start_ms + LONGEST_MS, self._room(start_ms, 0, self._marks(), end_ms))
            has_looks_left = self._looks[gap_end_ms] < _LOOKS_IN_A_GAP and self._is_unused(gap_end_ms)
            if has_looks_left and last_ms - start_ms >= least_ms and limit_ms - start_ms >= SHORTEST_MS:
                self._looks[gap_end_ms] += 1
                return Cue((start_ms, limit_ms), "motion")
        return None

    def _gap_end_ms(self, time_ms: int) -> int:
        following = self._quiet.next_span(time_ms)
        return following[0] if following else _NO_END_MS

    def _is_unused(self, gap_end_ms: int) -> bool:
        return self._spoken_ms < 0 or self._gap_end_ms(self._spoken_ms) != gap_end_ms
