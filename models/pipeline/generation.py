"""The main job: features, timing and lines, streamed so that lines come out while the video is still being watched."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from commentary_studio.core.catalogue import find_model, has_seen
from commentary_studio.core.commentary import Utterance, count_words, words_that_fit
from commentary_studio.core.jobs import (
    GIVEN_SPANS,
    GenerateJob,
    LineMade,
    Notice,
    Progress,
    Report,
    Span,
    Started,
    TimingScored,
)
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.timecodes import short_clock
from commentary_studio.models.backends.base import Proposal, Request
from commentary_studio.models.features.base import VECTOR_STEP_MS
from commentary_studio.models.features.stream import CHUNK_MS, FeatureStream
from commentary_studio.models.pipeline.crew import Crew, said_before
from commentary_studio.models.pipeline.moments import Moment, find_moment
from commentary_studio.models.pipeline.narrator import Narrator
from commentary_studio.models.pipeline.verbatim import Verbatim
from commentary_studio.models.runtime.devices import Batches
from commentary_studio.models.runtime.loading import SHELF
from commentary_studio.models.runtime.stopwatch import timed

_FIRST_BATCHES = 1, 2  # Small ones show lines sooner; larger ones decode faster.
_CPU_BATCH, _GPU_BATCH = 4, 16
_NEAR_AN_END_MS = 5000  # So near an end, starting at the playhead would gain nothing.
_DRAFTS_ON_RETRY = 32
_SENTENCE_MS = 3000  # Time for nine words, which is a usual line.
_FAST_MS_PER_FRAME, _MOST_FAST_FRAMES, _BEST_FRAMES = 6500, 3, 4
_WATCHING_SHARE = 0.15  # Of the job's time.


def generate_lines(job: GenerateJob, report: Report) -> None:
    path = Path(job.video_path)
    # One reader goes steadily on while the other fetches frames behind it.
    with VideoReader(path) as watcher, VideoReader(path) as fetcher:
        _Generation(job, report, watcher, fetcher).run()


class _Generation:
    def __init__(self, job: GenerateJob, report: Report, watcher: VideoReader, fetcher: VideoReader) -> None:
        self._job, self._report, self._fetcher = job, report, fetcher
        self._duration_ms = fetcher.info.duration_ms
        crew = self._crew = Crew(job.settings, job.notes, fetcher, report)
        self._timing_row = find_model(job.settings.timing_model, "timing")
        self._timing = SHELF.get(self._timing_row, crew.device, report)
        self._stream = FeatureStream(watcher, crew.extractor, self._on_watched, self._warn)
        self._narrator = self._new_narrator()
        self._said = list(job.said if job.context == "own" else job.references)
        self._batches = Batches(
            1 if crew.model.takes_context else _CPU_BATCH if crew.device.type == "cpu" else _GPU_BATCH
        )
        is_inside = _NEAR_AN_END_MS <= job.start_ms <= self._duration_ms - _NEAR_AN_END_MS
        self._first_ms = job.start_ms // VECTOR_STEP_MS * VECTOR_STEP_MS if is_inside else 0
        self._watched = self._written = 0.0
        self._taken = self._made = 0
        self._scores: dict[int, float] = {}

    def run(self) -> None:
        self._report(Started(self._origin()))
        self._crew.warn_of_unclear_names()
        self._on_watched(self._first_ms)
        self._cover(self._first_ms, None)
        if self._first_ms:
            self._narrator = self._new_narrator(*self._said)
            self._cover(0, self._first_ms)
        if self._job.spans is None:
            pulls = (self._scores.get(time_ms, 0) for time_ms in range(0, self._duration_ms, 1000))
            self._report(TimingScored(tuple(round(100 * min(1, max(0, pull))) for pull in pulls)))
            if not self._made:
                self._warn(f"Nothing was found to say about {self._fetcher.path.name}.")

    def _origin(self) -> dict[str, Any]:
        origin, timing = self._crew.origin | {"start_ms": self._first_ms}, self._timing_row
        if self._job.spans is not None:
            return origin | {"timing_model": GIVEN_SPANS}
        title = origin["utterance_model_title"]
        return origin | {
            "utterance_model_title": f"{title} + {timing.title}" if timing.source else title,
            "trained_on_this_video": origin["trained_on_this_video"] or has_seen(timing, self._fetcher.path),
        }

    def _cover(self, start_ms: int, end_ms: int | None) -> None:
        """The lines that start in this stretch."""
        given = [span for span in sorted(self._job.spans or ()) if start_ms <= span[0] < (end_ms or math.inf)]
        moments = self._moments(self._found_spans(start_ms, end_ms) if self._job.spans is None else given, given)
        for size in itertools.chain(_FIRST_BATCHES, itertools.repeat(_GPU_BATCH)):
            if not (batch := list(itertools.islice(moments, min(size, self._batches.size)))):
                break
            self._write(batch)

    def _new_narrator(self, *made: Utterance) -> Narrator | Verbatim:
        return self._crew.narrator(made or self._job.said, must_speak=self._job.spans is not None)

    def _found_spans(self, first_ms: int, last_ms: int | None) -> Iterator[Span]:
        chunks = self._stream.within(first_ms, last_ms or self._duration_ms)
        for start_ms, end_ms in self._timing.spans(chunks, self._job.settings.talkativeness, self._scores):
            end_ms = min(end_ms, last_ms or self._duration_ms)
            if start_ms == 0 and end_ms == self._duration_ms < _SENTENCE_MS and not last_ms:
                self._warn(f"{self._fetcher.path.name} is shorter than a sentence, so its line runs on past its end.")
                end_ms = _SENTENCE_MS
            yield start_ms, end_ms

    def _moments(self, spans: Iterable[Span], given: list[Span]) -> Iterator[tuple[Moment, Request]]:
        before, unseen = self._recall(given[0][0]) if given else None, []
        for span in spans:
            self._taken += 1
            moment = find_moment(self._stream, span, self._frames_for(span), before)
            if moment and not moment.shows_change and self._job.spans is None:
                continue
            with timed("fetching"):
                request = moment and self._crew.request(moment, self._stream, self._said)
            if moment and request:
                yield (before := moment), request
            elif self._job.spans is not None:
                unseen.append(short_clock(span[0]))
        if unseen:
            which = f"or in {len(unseen) - 1} more, so those spans have" if unseen[1:] else "so that span has"
            self._warn(f"{self._fetcher.path.name} shows nothing at {unseen[0]}, {which} no line.")

    def _recall(self, first_ms: int) -> Moment | None:
        """Goes over the last few lines that are already there, so that the new ones follow on from them."""
        moment = None
        for line in [line for line in self._job.said if first_ms - 30_000 <= line.start_ms < first_ms]:
            if moment := find_moment(self._stream, (line.start_ms, min(line.end_ms, first_ms)), 1, moment):
                self._tell(line, moment)
        return moment

    def _tell(self, line: Utterance, moment: Moment) -> None:
        if isinstance(self._narrator, Narrator):
            self._narrator.recall(line, moment)

    def _frames_for(self, span: Span) -> int:
        fast = min(_MOST_FAST_FRAMES, math.ceil((span[1] - span[0]) / _FAST_MS_PER_FRAME))
        return fast if self._crew.preset == "fast" else _BEST_FRAMES

    def _write(self, batch: list[tuple[Moment, Request]]) -> None:
        began = self._written
        reach = self._taken / len(self._job.spans) if self._job.spans else self._share_at(batch[-1][0].span[1] - 1)
        label = f"Writing lines for {short_clock(batch[0][0].span[0], 0)} to {short_clock(batch[-1][0].span[1], 0)}"

        def on_step(share: float) -> None:
            self._written = began + (min(1, reach) - began) * share
            self._report(Progress("write", label, self._done(), 1))

        self._crew.ready()
        proposals = self._batches.map(
            partial(self._crew.model.propose, on_step=on_step), [request for _, request in batch]
        )
        for (moment, request), proposal in zip(batch, proposals, strict=True):
            if (
                not proposal.candidates and not proposal.whole_lines and self._job.spans is not None
            ):  # The user asked for a line here.
                again = replace(request, seed=request.seed + request.drafts, drafts=_DRAFTS_ON_RETRY)
                [proposal] = self._crew.model.propose([again], lambda share: on_step(1))
            if line := self._say(moment, proposal):
                self._made += 1
                previous = "".join(said_before(self._said, line.start_ms)[-1:])
                self._said += [line] * (self._job.context == "own")
                self._report(LineMade(replace(line, details=line.details | {"previous": previous})))
        on_step(1)

    def _say(self, moment: Moment, proposal: Proposal) -> Utterance | None:
        if self._job.context != "own":  # Then its own earlier lines must have no say in this one.
            self._narrator = self._new_narrator()
            for earlier in [line for line in self._said if line.start_ms < moment.span[0]][-1:]:
                if before := find_moment(self._stream, (earlier.start_ms, earlier.end_ms), 1, None):
                    self._tell(earlier, before)
        line, at = self._narrator.say(moment, proposal), short_clock(moment.span[0])
        if line is None and self._job.spans is not None:
            self._warn(f"The model made no usable sentence for the span at {at}; another seed may.")
        elif line and count_words(line.text) > words_that_fit(line.end_ms - line.start_ms):
            self._warn(f"The span at {at} is too short for any of its sentences; it has the shortest.")
        return line

    def _share_at(self, time_ms: int) -> float:
        return (time_ms - self._first_ms) % self._duration_ms / self._duration_ms

    def _done(self) -> float:
        return (
            self._written
            if self._job.spans
            else _WATCHING_SHARE * self._watched + (1 - _WATCHING_SHARE) * self._written
        )

    def _on_watched(self, time_ms: int) -> None:
        self._watched = max(
            self._watched, min(self._share_at(time_ms), self._written + 2 * CHUNK_MS / self._duration_ms)
        )
        label = f"Watching {short_clock(time_ms, 0)} of {short_clock(self._duration_ms, 0)}"
        self._report(Progress("watch", label, self._done(), 1))

    def _warn(self, text: str) -> None:
        self._report(Notice(text))
