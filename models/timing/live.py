"""When to speak with only the past to go on: notice a change, wait for it to show what it is, then speak."""

from commentary_studio.core.jobs import Span
from commentary_studio.models.features.base import Recall
from commentary_studio.models.timing.changes import PAUSE_MS, Pace

_RECENT_MS = 10_000
_SLACK_MS = 250  # The playhead is read a little after each second's frame.
_RETRY_MS = 3000  # After a look that gave no line.


class WaitOrSpeak:
    def __init__(self, talkativeness: float, wait_ms: int) -> None:
        self._pace, self._wait_ms = Pace.of(talkativeness), wait_ms
        self._weighed_ms = self._looked_ms = -1
        self._free_ms = 0
        self._changed_ms: int | None = None

    def decide(self, features: Recall, now_ms: int) -> int | None:
        """None to wait; else to speak of what has been seen since the time returned."""
        if not (seen := features.between(self._weighed_ms - _RECENT_MS, now_ms + 1)):
            return None
        for index, time_ms in enumerate(seen.times_ms.tolist()):
            if time_ms > self._weighed_ms:
                self._weighed_ms, past = time_ms, seen.between(time_ms - _RECENT_MS, time_ms).vectors
                is_new = 1 - (past @ seen.vectors[index]).max(initial=0) >= self._pace.least_novelty
                is_due = time_ms + self._wait_ms >= self._looked_ms + self._pace.usual_gap_ms
                if self._changed_ms is None and (is_new or (is_due and seen.motion[index] >= self._pace.least_motion)):
                    self._changed_ms = time_ms
        if self._changed_ms is None or now_ms + _SLACK_MS < max(self._changed_ms + self._wait_ms, self._free_ms):
            return None
        # A change that had to wait for the voice is old by now, and the line is about what followed it.
        since_ms = max(self._changed_ms, self._weighed_ms - self._wait_ms)
        self._changed_ms, self._looked_ms, self._free_ms = None, now_ms, now_ms + _RETRY_MS
        return since_ms

    def spoke(self, looked_ms: int, span: Span) -> None:
        """The next line may be begun while this one is still being said, by as long as this one took to make."""
        self._free_ms = max(looked_ms + span[1] - span[0] + PAUSE_MS, looked_ms + round(self._pace.least_gap_ms))
