"""Live commentary on a camera, a screen or a stream, while it is being recorded."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.jobs.lines import LineMade
from commentary_studio.core.jobs.messages import Event, Progress, Report
from commentary_studio.core.live.capture import Capture
from commentary_studio.core.live.jobs import CaptureJob
from commentary_studio.core.live.monitor import Monitor
from commentary_studio.core.live.recent_frames import RecentFrames
from commentary_studio.models.pipeline.live import LiveCommentary, ready_models, started

_POLL_SECONDS = 0.02


def comment_on_source(job: CaptureJob, report: Report, should_stop: Callable[[], bool]) -> None:
    """Once it has reported `Started`, there is a recording, and that is finished however this ends."""
    models = ready_models(job, report)
    with closing(Capture(job.source, Path(job.video_path), job.limit_ms, job.sound_stream)) as capture:
        feed = _CapturedFeed(capture, _first_frames(capture, job, report), job)
        report(started(job, models))
        monitor = Monitor(capture, report, should_stop, is_shown=job.is_shown)
        monitor.start()
        try:
            LiveCommentary(job, partial(_while_recording, capture, report), models, feed).run()
        finally:
            capture.close()
            monitor.join()


def _while_recording(capture: Capture, report: Report, event: Event) -> None:
    """A line that is finished after the recording has no place in it."""
    if not (isinstance(event, LineMade) and capture.has_ended):
        report(event)


def _first_frames(capture: Capture, job: CaptureJob, report: Report) -> RecentFrames:
    while not (capture.frames or capture.has_ended):
        report(Progress("load", f"Opening {job.source.title}"))
        time.sleep(_POLL_SECONDS)
    if capture.frames is None:
        raise StudioError(capture.failure)
    return capture.frames


class _CapturedFeed:
    def __init__(self, capture: Capture, frames: RecentFrames, job: CaptureJob) -> None:
        self.watched = frames
        self.fetched = frames
        self._capture = capture
        self._job = job

    def shown_ms(self) -> int | None:
        return None if self._capture.has_ended else self._capture.reached_ms

    def now_ms(self) -> int:
        return self._capture.now_ms

    def progress(self, label: str) -> Progress:
        reached_ms = self._capture.reached_ms
        if self._capture.is_stalled:
            label = f"Waiting for {self._job.source.title}, which stopped at {short_clock(reached_ms, 0)}"
        return Progress("live", label, reached_ms // 1000, (self._job.limit_ms or 0) / 1000)
