"""Keeping the timeline of a video as far on as it is needed, and no further."""

from collections.abc import Generator, Iterator
from types import TracebackType

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.observation import STEP_MS, FrameObservation
from commentary_studio.models.observers.stream import ObservationStream
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.pipeline.planner import LOOK_AHEAD_MS, Planner

_RUN_UP_MS = 4000  # Before a span, for the observers to find who is there.
_RUN_OUT_MS = 1500  # After it, for its last event to be confirmed.
_LONGEST_MS = 60_000  # Of a span. The timeline forgets the start of a longer one.
_STRIDE_MS = 1000
_SKIP_MS = 30_000


class Watching:
    def __init__(self, stream: ObservationStream, aspect: float) -> None:
        self.timeline = Timeline(aspect)
        self.pulls: dict[int, float] = {}  # How strongly each second called for a line.
        self.has_ended = False
        self._stream = stream
        self._observations: Generator[FrameObservation] | None = None

    def __enter__(self) -> "Watching":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._stop()

    def cover(self, span: Span) -> None:
        """Spans come in the order of their starts."""
        if self._observations is None or span[0] > self.timeline.reached_ms + _SKIP_MS:
            self._start(max(0, span[0] - _RUN_UP_MS))
        self._watch_until(min(span[1], span[0] + _LONGEST_MS) + _RUN_OUT_MS)

    def cues(self, planner: Planner, first_ms: int, end_ms: int) -> Iterator[Cue]:
        """The planner must hear of each line before the next cue is asked for."""
        self._start(first_ms)
        for ready_ms in range(first_ms, end_ms + _STRIDE_MS, _STRIDE_MS):
            self._watch_until(ready_ms + LOOK_AHEAD_MS)
            last_ms = min(end_ms, self.timeline.reached_ms + STEP_MS) if self.has_ended else end_ms
            self.pulls |= planner.pulls(ready_ms // 1000 * 1000, ready_ms // 1000 * 1000 + 1000)
            while cue := planner.next_cue(min(ready_ms, last_ms - 1), last_ms):
                yield cue
            if ready_ms >= last_ms:
                return

    def _start(self, first_ms: int) -> None:
        self._stop()
        self._observations = self._stream.starting_at(first_ms)
        self.has_ended = False

    def _stop(self) -> None:
        if self._observations is not None:
            self._observations.close()

    def _watch_until(self, time_ms: int) -> None:
        assert self._observations is not None
        while not self.has_ended and self.timeline.reached_ms < time_ms:
            if observation := next(self._observations, None):
                self.timeline.add(observation)
            else:
                self.has_ended = True
                self.timeline.end_shot()
