"""The main job, streamed so that lines come out while the video is still being watched."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Utterance, words_that_fit
from commentary_studio.core.domain.details import Details, with_details
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.domain.pace import spoken_length
from commentary_studio.core.domain.quiet import NOWHERE, Quiet
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.settings import AUDIO_DESCRIPTION, GIVEN_SPANS
from commentary_studio.core.generation.writers import BUILT_IN
from commentary_studio.core.jobs.lines import LineMade, Started, TimingScored
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.listening.soundtrack import find_quiet, listen
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.recording.checks import other_streams_advice
from commentary_studio.core.runs.models import find_model, has_seen
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.features.base import VECTOR_STEP_MS
from commentary_studio.models.features.stream import FeatureStream
from commentary_studio.models.observers.base import Observer
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.stream import ObservationStream, WatchedFrames
from commentary_studio.models.pipeline.gaps import GapPlanner, in_a_gap
from commentary_studio.models.pipeline.loop import Loop
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.pipeline.planner import Planner
from commentary_studio.models.pipeline.silence import advice_if_little_was_recognised, why_so_quiet
from commentary_studio.models.pipeline.watching import Watching
from commentary_studio.models.pipeline.windows import WindowPlanner
from commentary_studio.models.runtime.loading import model_cache

_NEAR_AN_END_MS = 5000  # So near an end, starting at the playhead would gain nothing.
_SENTENCE_MS = 3000  # Time for nine words, which is a usual line.


def generate_lines(job: GenerateJob, report: Report, observers: Sequence[Observer] = ()) -> None:
    """`observers` add to the usual ones."""
    path = Path(job.video_path)
    # One reader goes steadily on while the other fetches frames behind it.
    with VideoReader(path) as watcher, VideoReader(path) as fetcher:
        _Generation(job, report, watcher, fetcher, observers).run()


class _Generation:
    def __init__(
        self,
        job: GenerateJob,
        report: Report,
        watcher: VideoReader,
        fetcher: VideoReader,
        observers: Sequence[Observer],
    ) -> None:
        self._observers = observers
        self._job = job
        self._report = report
        self._watcher = watcher
        self._fetcher = fetcher
        self._name = fetcher.path.name
        self._duration_ms = fetcher.info.duration_ms
        self._quiet = self._find_quiet()
        self._models = ModelSet(job.settings, job.notes, report)
        self._timing_row = find_model(job.settings.timing_model, "timing")
        self._timing = (
            model_cache.get(self._timing_row, self._models.device, report) if self._timing_row.loader else None
        )
        self._observations = ObservationStream(watcher, self._models.detectors, self._on_watched, self._warn)
        is_inside = _NEAR_AN_END_MS <= job.start_ms <= self._duration_ms - _NEAR_AN_END_MS
        self._first_ms = job.start_ms // VECTOR_STEP_MS * VECTOR_STEP_MS if is_inside else 0
        self._made: list[Utterance] = []
        self._unseen: list[int] = []
        self._without_room = 0
        self._warned: set[str] = set()
        self._pulls: dict[int, float] = {}  # By time.
        self._done = 0.0
        self._writing_ms = 0

    def run(self) -> None:
        self._report(Started(self._origin().as_mapping()))
        self._models.warn_of_unclear_names()
        self._on_watched(self._first_ms)
        self._cover(self._first_ms, None)
        if self._first_ms:
            self._cover(0, self._first_ms)
        has_lost_answers = self._models.warn_of_lost_answers()
        if self._without_room:
            lines = counted(self._without_room, "line")
            self._warn(f"Left out {lines} that the writer made too long to say, or timed outside their windows.")
        if self._unseen:
            more = len(self._unseen) - 1
            which = f"or in {more} more, so those spans have" if more else "so that span has"
            self._warn(f"{self._name} shows nothing at {short_clock(self._unseen[0])}, {which} no line.")
        if self._job.spans is None:
            pulls = (self._pulls.get(time_ms, 0) for time_ms in range(0, self._duration_ms, 1000))
            self._report(TimingScored(tuple(round(100 * min(1, max(0, pull))) for pull in pulls)))
            gaps = self._quiet.gaps(0, self._duration_ms)
            self._models.warn_of_unused_names(self._made)
            reason = why_so_quiet(self._name, self._observations.tally, len(self._made), gaps, self._quiet)
            if reason and not (has_lost_answers or self._without_room):
                self._warn(reason)
            is_recognising = (
                self._models.recognisers and self._models.writer == BUILT_IN and not self._job.settings.playbook
            )
            is_recognising = is_recognising and self._job.settings.talkativeness >= 0.5 and not self._quiet.spans
            if is_recognising and (
                advice := advice_if_little_was_recognised(self._name, self._observations.tally, self._made)
            ):
                self._warn(advice)

    def _find_quiet(self) -> Quiet:
        """Spans that the user gave are kept as they are."""
        job = self._job
        if job.spans is not None:
            return NOWHERE
        quiet = find_quiet(self._fetcher, job.notes, job.settings.dialogue, self._report)
        is_expected = job.settings.dialogue == "avoid" or job.settings.style == AUDIO_DESCRIPTION
        has_listened = job.settings.dialogue != "ignore" and self._fetcher.info.has_audio
        if is_expected and has_listened and not listen(self._fetcher.path, job.notes.sound_stream, self._report).speech:
            advice = other_streams_advice(Sound(self._fetcher.path, job.notes.sound_stream))
            self._report(Notice(advice or f"No speech was found in {self._name}, so its lines may come at any time."))
        return quiet

    def _origin(self) -> Origin:
        origin = msgspec.structs.replace(self._models.origin(self._fetcher.path), start_ms=self._first_ms)
        if self._job.spans is not None:
            return msgspec.structs.replace(origin, timing_model=GIVEN_SPANS)
        title = origin.utterance_model_title
        timing = self._timing_row
        return msgspec.structs.replace(
            origin,
            utterance_model_title=f"{title} + {timing.title}" if timing.loader else title,
            trained_on_this_video=origin.trained_on_this_video or has_seen(timing, self._fetcher.path),
        )

    @cached_property
    def _features(self) -> FeatureStream:
        """Only trained models need them."""
        return FeatureStream(self._fetcher, self._models.detectors.extractor(), self._on_watched, self._warn)

    def _cover(self, start_ms: int, end_ms: int | None) -> None:
        """The lines that start in this stretch."""
        with Watching(self._observations, self._fetcher.info.width / self._fetcher.info.height) as watching:
            loop = self._models.loop(
                WatchedFrames(self._fetcher, self._observations),
                watching.timeline,
                self._on_step,
                lambda: self._features,
                self._job.dialogue,
                self._observers,
                must_speak=self._job.spans is not None,
            )
            if self._job.spans is not None:
                given = [span for span in sorted(self._job.spans) if start_ms <= span[0] < (end_ms or math.inf)]
                self._fill(given, watching, loop)
            elif self._timing:
                self._fill(self._learned_spans(start_ms, end_ms or self._duration_ms), watching, loop)
            else:
                self._plan(start_ms, end_ms or self._duration_ms, watching, loop)
            self._without_room += loop.without_room

    def _plan(self, start_ms: int, end_ms: int, watching: Watching, loop: Loop) -> None:
        loop.start_from(self._job.said)
        pace = watching.timeline, self._job.settings.talkativeness, start_ms
        planner = GapPlanner(*pace, self._quiet) if self._quiet.spans else Planner(*pace)
        if loop.writer.places_lines:
            planner = WindowPlanner(*pace, self._quiet)
        for cue in watching.cues(planner, start_ms, end_ms):
            is_too_short = self._duration_ms < _SENTENCE_MS and not self._made
            lines = self._write(replace(cue, span=(cue.span[0], _SENTENCE_MS)) if is_too_short else cue, loop)
            if lines:
                planner.spoke(lines[-1].end_ms)
            if lines and lines[-1].end_ms > self._duration_ms and is_too_short:
                self._warn(f"{self._name} is shorter than a sentence, so its line runs on past its end.")
        self._pulls |= {1000 * second: pull for second, pull in watching.pulls.items()}

    def _learned_spans(self, start_ms: int, end_ms: int) -> Iterator[Span]:
        assert self._timing
        chunks = self._features.within(start_ms, end_ms)
        free_ms = start_ms
        for first_ms, last_ms in self._timing.spans(chunks, self._job.settings.talkativeness, self._pulls):
            span = in_a_gap((first_ms, last_ms), self._quiet, max(first_ms, free_ms))
            if span and span[0] < end_ms:
                free_ms = span[1]
                yield span[0], min(span[1], end_ms)

    def _fill(self, spans: Iterable[Span], watching: Watching, loop: Loop) -> None:
        job = self._job
        for index, span in enumerate(spans):
            if job.context != "own":  # Then its own earlier lines must have no say in this one.
                loop.start_from(own for own in job.references if own.start_ms < span[0])
            elif index == 0:
                loop.start_from(job.said)
            if self._models.judge:
                watching.cover(span)
            lines = self._write(Cue(span, "given"), loop)
            if job.spans is not None:
                self._done = max(self._done, min(1, (len(self._made) + len(self._unseen)) / len(job.spans)))
                self._account_for(span, next(iter(lines), None), watching)

    def _write(self, cue: Cue, loop: Loop) -> list[Utterance]:
        self._writing_ms = cue.span[0]
        self._reach(cue.span[0])  # What is in the cache is not watched again.
        self._on_step()
        self._models.prepare()
        lines = loop.lines_for(cue)
        for line in lines:
            context = [*self._job.said, *self._made] if self._job.context == "own" else self._job.references
            earlier = [own for own in context if own.start_ms < line.start_ms]
            previous = max(earlier, key=lambda own: own.start_ms).text if earlier else ""
            self._made.append(line)
            self._report(LineMade(with_details(line, Details(previous=previous))))
        return lines

    def _account_for(self, span: Span, line: Utterance | None, watching: Watching) -> None:
        at = short_clock(span[0])
        if isinstance(self._models.model, OwnFunction) and span[0] < self._duration_ms:
            return  # What it says, and when it says nothing, is its own affair.
        if line and spoken_length(line.text, self._job.settings.language) > words_that_fit(span[1] - span[0]):
            self._warn(f"The span at {at} is too short for any of its sentences; it has the shortest.")
        elif not line and any(not observation.is_blank for observation in watching.timeline.observations(*span)):
            self._warn(f"The model made no usable sentence for the span at {at}; another seed may.")
        elif not line and span[0] >= self._duration_ms:
            self._warn(f"Spans that start after {self._name} ends, at {short_clock(self._duration_ms)}, have no line.")
        elif not line:
            self._unseen.append(span[0])

    def _on_step(self) -> None:
        self._report(Progress("write", f"Writing the line at {short_clock(self._writing_ms, 0)}", self._done, 1))

    def _reach(self, time_ms: int) -> None:
        if self._job.spans is None:
            share = (time_ms - self._first_ms) % self._duration_ms / self._duration_ms
            # Watching runs ahead of writing, and past the playhead's place on its second round.
            self._done = max(self._done, min(0.95 * share, self._done + 30_000 / self._duration_ms))

    def _on_watched(self, time_ms: int) -> None:
        self._reach(time_ms)
        label = f"Watching {short_clock(time_ms, 0)} of {short_clock(self._duration_ms, 0)}"
        self._report(Progress("watch", label, self._done, 1))

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._report(Notice(text))
