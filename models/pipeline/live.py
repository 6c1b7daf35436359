"""Commentary on what is on show, from the frames already shown and no others."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.evidence import evidence_of, with_evidence
from commentary_studio.core.generation.writers import BUILT_IN, DIRECT
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.live.jobs import CaptureJob, LiveJob
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.backends.base import DESCRIBE, Question, Sampling
from commentary_studio.models.features.rolling import RollingFeatures
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.live import LiveObservations, warm_up
from commentary_studio.models.observers.movement.events import MAJOR
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.pipeline.planner import Planner
from commentary_studio.models.pipeline.preloading import load_word_lists
from commentary_studio.models.pipeline.windows import EagerPlanner, WindowPlanner
from commentary_studio.models.writers.trained import FEATURES_BEFORE_MS

_VOICE_LEAD_MS = 300  # For the voice to render a line before it is due.
_ROOM_MS = 4500  # Time for the longest line: nobody knows yet when the next will come.
_LATE_MS = 3000  # An event is known only once it is over, so live lines may come later than a file's.
_LEAST_SHOWN_MS = 1000
_KEEP_UP_MS = 8000  # After so long the observers wait, or on a slow computer a line would never be finished.
_STALE_MS = 15_000
_NO_END_MS = 2**40
_POLL_SECONDS = 0.02


class _FeedEnded(Exception):
    """There will be no more frames."""


class _Overtaken(BaseException):
    """The line in hand is given up for a greater one. Like `Cancelled`, it must pass the models' own handlers."""


class Feed(Protocol):
    """A playing file, or a source that is being recorded."""

    @property
    def watched(self) -> FrameSource:
        """Read steadily onwards."""

    @property
    def fetched(self) -> FrameSource:
        """The same frames, for looking back."""

    def shown_ms(self) -> int | None:
        """The time of the newest frame, or None once there will be no more."""

    def now_ms(self) -> int:
        """The time at which a line would start if it were said at once."""

    def progress(self, label: str) -> Progress: ...


def comment_live(job: LiveJob, report: Report, playhead: Callable[[], int]) -> None:
    """`playhead` is the time of the frame on show. It is first asked for after `Started`."""
    path = Path(job.video_path)
    with VideoReader(path) as watcher, VideoReader(path) as fetcher:
        models = ready_models(job, report)
        report(started(job, models))
        LiveCommentary(job, report, models, _PlayingFile(watcher, fetcher, playhead)).run()


def ready_models(job: LiveJob | CaptureJob, report: Report) -> ModelSet:
    """The first pass through a model is the slowest, so it comes before the clock."""
    models = ModelSet(job.settings, job.notes, report)
    blank = np.zeros((480, 640, 3), np.uint8)
    warm_up(models.detectors, blank)
    if models.recognisers:
        models.recognisers.image.prepare_for_text(report)
    load_word_lists()
    if models.judge and models.writer != DIRECT:
        models.judge.describe(blank[:64, :64], [Question(DESCRIBE)], Sampling(1), lambda: None)
    models.warn_of_unclear_names()
    return models


def started(job: LiveJob | CaptureJob, models: ModelSet) -> Started:
    origin = models.origin(Path(job.video_path))
    title = f"{origin.utterance_model_title}, live"
    return Started(msgspec.structs.replace(origin, title=title, timing_model="live", wait_ms=job.wait_ms).as_mapping())


class _PlayingFile:
    def __init__(self, watched: VideoReader, fetched: VideoReader, playhead: Callable[[], int]) -> None:
        self.watched = watched
        self.fetched = fetched
        self.now_ms = playhead
        self._shown_ms = 0

    def shown_ms(self) -> int | None:
        self._shown_ms = self.now_ms()
        return self._shown_ms if self._shown_ms < self.watched.info.duration_ms else None

    def progress(self, label: str) -> Progress:
        return Progress("live", label, self._shown_ms // 1000, self.watched.info.duration_ms / 1000)


class LiveCommentary:
    def __init__(self, job: LiveJob | CaptureJob, report: Report, models: ModelSet, feed: Feed) -> None:
        self._job = job
        self._report = report
        self._models = models
        self._feed = feed
        self._observations = LiveObservations(feed.watched, models.detectors)
        self._timeline = Timeline(feed.watched.info.width / feed.watched.info.height, is_live=True)
        self._features: RollingFeatures | None = None
        self._loop = models.loop(feed.fetched, self._timeline, self._between_steps, self._roll_features)
        pace = self._timeline, job.settings.talkativeness, 0
        if models.writer == BUILT_IN:
            self._planner: Planner = EagerPlanner(*pace)
        else:
            self._planner = WindowPlanner(*pace) if self._loop.writer.places_lines else Planner(*pace, _LATE_MS)
        self._last: Utterance | None = None
        self._writing_ms: int | None = None  # How far the timeline had got when the line in hand was begun.
        self._shown_ms = 0

    def run(self) -> None:
        with suppress(_FeedEnded):
            while True:
                self._take_turn()
        if not (self._models.warn_of_lost_answers() or self._last):
            self._report(Notice(f"Nothing was said about {Path(self._job.video_path).name} before it ended."))

    def _take_turn(self) -> None:
        ready_ms = self._timeline.reached_ms - self._job.wait_ms
        if cue := self._planner.next_cue(ready_ms, _NO_END_MS):
            self._speak(cue)
            self._catch_up()
        else:
            while not self._catch_up():
                time.sleep(_POLL_SECONDS)

    def _roll_features(self) -> RollingFeatures:
        self._features = RollingFeatures(self._feed.fetched, self._models.detectors.extractor(), FEATURES_BEFORE_MS)
        return self._features

    def _catch_up(self) -> bool:
        shown_ms = self._feed.shown_ms()
        self._shown_ms = shown_ms or self._shown_ms
        self._show_progress()
        if shown_ms is None:
            raise _FeedEnded
        observations = self._observations.until(shown_ms)
        for observation in observations:
            self._timeline.add(observation)
        if self._features:
            self._features.catch_up(shown_ms)
        return bool(observations)

    def _speak(self, cue: Cue) -> None:
        seen_ms = self._timeline.reached_ms
        # What had to wait for the voice is old by now, so the line is about the newest frames.
        since_ms = max(cue.span[0], seen_ms - max(self._job.wait_ms, _LEAST_SHOWN_MS))
        line = self._write(replace(cue, span=(since_ms, since_ms + _ROOM_MS)))
        if line is None:
            return
        frames_ms = details_of(line).frames_ms or ()
        seen_ms = max(seen_ms, since_ms, *frames_ms)
        start_ms = max(self._feed.now_ms() + _VOICE_LEAD_MS, self._last.end_ms if self._last else 0, seen_ms)
        if start_ms - seen_ms > _STALE_MS:
            self._report(Notice("A line came too late to say. If this goes on, choose the smaller model."))
            return
        changed_ms = min([since_ms, *frames_ms]) if cue.changed_ms is None else cue.changed_ms
        timing = Details(
            delay_ms=start_ms - seen_ms, waited_ms=seen_ms - changed_ms, previous=self._last.text if self._last else ""
        )
        self._last = _moved(with_details(line, timing), start_ms)
        # The next may be begun while this one is being said, by as long as this one took to make.
        self._planner.spoke(since_ms + line.end_ms - line.start_ms)
        self._report(LineMade(self._last))

    def _write(self, cue: Cue) -> Utterance | None:
        self._models.prepare()
        self._writing_ms = self._timeline.reached_ms
        try:
            return next(iter(self._loop.lines_for(cue)), None)
        except _Overtaken:
            return None
        finally:
            self._writing_ms = None

    def _between_steps(self) -> None:
        """The observers keep up while the small model drafts, so that a fall need not wait for it."""
        self._show_progress()
        timeline = self._timeline
        since_ms = self._writing_ms
        if since_ms is None or self._models.writer != BUILT_IN or self._has_news(since_ms - _LATE_MS, since_ms):
            return
        now_ms = timeline.reached_ms
        # Under a moving camera the observers cost most and find few events, so the line comes first.
        if now_ms < since_ms + _KEEP_UP_MS and timeline.is_steady(now_ms, now_ms + 1):
            with suppress(_FeedEnded):
                self._catch_up()
        if self._has_news(since_ms, _NO_END_MS) or timeline.scenes.has_moved_on(since_ms + 1, _NO_END_MS):
            raise _Overtaken

    def _has_news(self, start_ms: int, end_ms: int) -> bool:
        events = self._timeline.events
        return any(own.tracked.kind and own.weight >= MAJOR and start_ms < own.confirmed_ms <= end_ms for own in events)

    def _show_progress(self) -> None:
        delay_ms = details_of(self._last).delay_ms if self._last else None
        delay = "" if delay_ms is None else f" · delay {delay_ms / 1000:.1f} s"
        self._report(self._feed.progress(f"Live at {short_clock(self._shown_ms, 0)}{delay}"))


def _moved(line: Utterance, start_ms: int) -> Utterance:
    evidence = evidence_of(line)
    span = start_ms, start_ms + line.end_ms - line.start_ms
    moved = replace(line, start_ms=span[0], end_ms=span[1])
    return with_evidence(moved, msgspec.structs.replace(evidence, span=span)) if evidence else moved
