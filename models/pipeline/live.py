"""Commentary on a playing video, from the frames already shown and no others."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.evidence import evidence_of, with_evidence
from commentary_studio.core.generation.jobs import LiveJob
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.backends.base import DESCRIBE, Question, Sampling
from commentary_studio.models.features.rolling import RollingFeatures
from commentary_studio.models.observers.live import LiveGlances
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.pipeline.see.cues import Cue, Planner
from commentary_studio.models.pipeline.see.record import Record
from commentary_studio.models.pipeline.trained import FEATURES_BEFORE_MS
from commentary_studio.models.pipeline.writers import writer_for

_VOICE_LEAD_MS = 300  # For the voice to render a line before it is due.
_ROOM_MS = 4500  # Time for the longest line: nobody knows yet when the next will come.
_LATE_MS = 3000  # An event is known only once it is over, so live lines may come later than a file's.
_STALE_MS = 15_000
_NO_END_MS = 2**40
_POLL_SECONDS = 0.02


def comment_live(job: LiveJob, report: Report, playhead: Callable[[], int]) -> None:
    """`playhead` is the time of the frame on show. It is first asked for after `Started`."""
    with VideoReader(Path(job.video_path)) as watcher, VideoReader(Path(job.video_path)) as fetcher:
        _Live(job, report, playhead, watcher, fetcher).run()


class _Live:
    def __init__(
        self, job: LiveJob, report: Report, playhead: Callable[[], int], watcher: VideoReader, fetcher: VideoReader
    ) -> None:
        self._job = job
        self._report = report
        self._playhead = playhead
        self._fetcher = fetcher
        self._end_ms = fetcher.info.duration_ms
        self._models = ModelSet(job.settings, job.notes, report)
        self._extractor = self._models.observers.extractor()  # There will be no time to load it later.
        self._glances = LiveGlances(watcher, self._models.observers)
        self._record = Record(fetcher.info.width / fetcher.info.height)
        self._features: RollingFeatures | None = None
        self._writer = writer_for(self._models, fetcher, self._record, self._roll_features, self._show_progress)
        self._planner = Planner(self._record, job.settings.talkativeness, 0, _LATE_MS)
        self._last: Utterance | None = None
        self._now_ms = 0

    def run(self) -> None:
        self._warm_up()
        origin = self._models.origin(self._fetcher.path)
        title = f"{origin.utterance_model_title}, live"
        origin = msgspec.structs.replace(origin, title=title, timing_model="live", wait_ms=self._job.wait_ms)
        self._report(Started(origin.as_mapping()))
        self._models.warn_of_unclear_names()
        while (now_ms := self._playhead()) < self._end_ms:
            self._now_ms = now_ms
            self._show_progress()
            if not self._catch_up():
                time.sleep(_POLL_SECONDS)
            elif cue := self._planner.next_cue(self._record.reached_ms - self._job.wait_ms, _NO_END_MS):
                self._speak(cue)
        if not self._last:
            self._report(Notice(f"Nothing was said about {self._fetcher.path.name} before it ended."))

    def _warm_up(self) -> None:
        """The first pass through a model is the slowest, so it comes before the clock."""
        if self._models.backend:
            self._models.backend.describe(
                np.zeros((64, 64, 3), np.uint8), [Question(DESCRIBE)], Sampling(1), lambda: None
            )

    def _roll_features(self) -> RollingFeatures:
        self._features = RollingFeatures(self._fetcher, self._extractor, FEATURES_BEFORE_MS)
        return self._features

    def _catch_up(self) -> bool:
        glances = self._glances.until(self._now_ms)
        for glance in glances:
            self._record.add(glance)
        if self._features:
            self._features.catch_up(self._now_ms)
        return bool(glances)

    def _speak(self, cue: Cue) -> None:
        seen_ms = self._record.reached_ms
        # What had to wait for the voice is old by now, and the line is about what followed it.
        since_ms = cue.span[0] if cue.events else max(cue.span[0], seen_ms - max(self._job.wait_ms, 1000))
        self._models.prepare()
        line = self._writer.line_for(replace(cue, span=(since_ms, since_ms + _ROOM_MS)))
        if line is None:
            return
        start_ms = max(self._playhead() + _VOICE_LEAD_MS, self._last.end_ms if self._last else 0, seen_ms)
        if start_ms - seen_ms > _STALE_MS:
            self._report(Notice("A line came too late to say. If this goes on, choose the smaller model."))
            return
        timing = Details(
            delay_ms=start_ms - seen_ms, waited_ms=seen_ms - since_ms, previous=self._last.text if self._last else ""
        )
        self._last = _moved(with_details(line, timing), start_ms)
        # The next may be begun while this one is being said, by as long as this one took to make.
        self._planner.spoke(since_ms + line.end_ms - line.start_ms)
        self._report(LineMade(self._last))

    def _show_progress(self) -> None:
        delay_ms = details_of(self._last).delay_ms if self._last else None
        delay = "" if delay_ms is None else f" · delay {delay_ms / 1000:.1f} s"
        label = f"Live at {short_clock(self._now_ms, 0)}{delay}"
        self._report(Progress("live", label, self._now_ms // 1000, self._end_ms / 1000))


def _moved(line: Utterance, start_ms: int) -> Utterance:
    evidence = evidence_of(line)
    span = start_ms, start_ms + line.end_ms - line.start_ms
    moved = replace(line, start_ms=span[0], end_ms=span[1])
    return with_evidence(moved, msgspec.structs.replace(evidence, span=span)) if evidence else moved
