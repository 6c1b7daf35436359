"""Commentary on a playing video, from the frames already shown and no others."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from commentary_studio.core.commentary import Utterance, time_to_say_ms
from commentary_studio.core.jobs import LineMade, LiveJob, Notice, Progress, Report, Started
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.timecodes import short_clock
from commentary_studio.models.backends.base import Request
from commentary_studio.models.features.rolling import RollingFeatures
from commentary_studio.models.pipeline.crew import FEATURES_BEFORE_MS, Crew
from commentary_studio.models.pipeline.moments import Moment, find_moment
from commentary_studio.models.timing.live import WaitOrSpeak

_VOICE_LEAD_MS = 300  # For the voice to render a line before it is due.
_ROOM_MS = 4500  # Time for the longest line: nobody knows yet when the next will come.
_WAIT_PER_FRAME_MS, _MOST_FRAMES = 2000, 4
_STALE_MS = 15_000
_POLL_SECONDS = 0.02


def comment_live(job: LiveJob, report: Report, playhead: Callable[[], int]) -> None:
    """`playhead` is the time of the frame on show. It is first asked for after `Started`."""
    with VideoReader(Path(job.video_path)) as reader:
        _Live(job, report, playhead, reader).run()


class _Live:
    def __init__(self, job: LiveJob, report: Report, playhead: Callable[[], int], reader: VideoReader) -> None:
        self._job, self._report, self._playhead, self._reader = job, report, playhead, reader
        self._crew = Crew(job.settings, job.notes, reader, report)
        self._narrator = self._crew.narrator((), must_speak=False)
        self._features = RollingFeatures(reader, self._crew.extractor, FEATURES_BEFORE_MS)
        self._policy = WaitOrSpeak(job.settings.talkativeness, job.wait_ms)
        self._end_ms, self._said = reader.info.duration_ms, list[Utterance]()
        self._before: Moment | None = None

    def run(self) -> None:
        crew = self._crew
        if (
            size := crew.model.picture_size
        ):  # The first pass through a model is the slowest, so it comes before the clock.
            crew.model.propose(
                [Request([np.zeros((*size[::-1], 3), np.uint8)], self._job.notes, 0, 1)], lambda share: None
            )
        title = f"{crew.origin['utterance_model_title']}, live"
        self._report(Started(crew.origin | {"title": title, "timing_model": "live", "wait_ms": self._job.wait_ms}))
        crew.warn_of_unclear_names()
        while (now_ms := self._playhead()) < self._end_ms:
            self._tell(now_ms)
            if not self._features.catch_up(now_ms):
                time.sleep(_POLL_SECONDS)
            elif (since_ms := self._policy.decide(self._features, now_ms)) is not None:
                self._speak(since_ms, now_ms)
        if not self._said:
            self._report(Notice(f"Nothing was said about {self._reader.path.name} before it ended."))

    def _speak(self, since_ms: int, now_ms: int) -> None:
        frames = min(_MOST_FRAMES, 1 + self._job.wait_ms // _WAIT_PER_FRAME_MS)
        moment = find_moment(self._features, (since_ms, now_ms + 1), frames, self._before)
        if not moment or not moment.shows_change:
            return
        moment = replace(moment, frames_ms=[*moment.frames_ms[:-1], now_ms])
        if not (request := self._crew.request(moment, self._features, self._said)):
            return
        self._crew.ready()
        request = replace(request, previous=tuple(line.text for line in self._said[-8:]))
        [proposal] = self._crew.model.propose([request], lambda share: self._tell(now_ms))
        start_ms = max(self._playhead() + _VOICE_LEAD_MS, self._said[-1].end_ms if self._said else 0, now_ms)
        self._before = moment
        if start_ms - now_ms > _STALE_MS:
            self._report(Notice("A line came too late to say. If this goes on, choose the smaller model."))
        elif line := self._narrator.say(replace(moment, span=(start_ms, start_ms + _ROOM_MS)), proposal):
            facts = {
                "delay_ms": start_ms - now_ms,
                "waited_ms": now_ms - since_ms,
                "previous": "".join(request.previous[-1:]),
            }
            line = replace(line, end_ms=start_ms + time_to_say_ms(line.text), details=line.details | facts)
            self._said = [*self._said[-7:], line]
            self._policy.spoke(now_ms, (line.start_ms, line.end_ms))
            self._report(LineMade(line))

    def _tell(self, now_ms: int) -> None:
        delay = f" · delay {self._said[-1].details['delay_ms'] / 1000:.1f} s" if self._said else ""
        self._report(Progress("live", f"Live at {short_clock(now_ms, 0)}{delay}", now_ms // 1000, self._end_ms / 1000))
