"""The main job: features, timing and lines, streamed so that lines come out while the video is still being watched."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from commentary_studio.core.catalogue import DEFAULT_FEATURES, downloads_for, find_model, has_seen
from commentary_studio.core.commentary import Utterance, count_words, words_that_fit
from commentary_studio.core.downloads import model_folder, revision_of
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
from commentary_studio.models.devices import choose_device
from commentary_studio.models.features.series import Series
from commentary_studio.models.features.stream import FeatureStream
from commentary_studio.models.loading import SHELF
from commentary_studio.models.timing.changes import SHORTEST_MS
from commentary_studio.models.utterance.base import DRAFTS, Proposal, Request, UtteranceModel
from commentary_studio.models.utterance.moments import Moment, find_moment
from commentary_studio.models.utterance.narrator import Narrator
from commentary_studio.models.utterance.verbatim import Verbatim

_FIRST_BATCH, _BATCH = 2, 5  # A small first batch shows lines sooner; larger ones decode faster.
_MOST_PREVIOUS, _FEATURES_BEFORE_MS = 8, 60_000
_DRAFTS_ON_RETRY = 32
_FAST_MS_PER_FRAME, _MOST_FAST_FRAMES, _BEST_FRAMES = 6500, 3, 4
_WATCHING_SHARE = 0.15  # Of the job's time.
_BLANK_CONTRAST = 2.0  # Of 255. Shown a blank frame, the model makes a scene up.


def generate_lines(job: GenerateJob, report: Report) -> None:
    path = Path(job.video_path)
    # One reader goes steadily on while the other fetches frames behind it.
    with VideoReader(path) as watcher, VideoReader(path) as fetcher:
        _Generation(job, report, watcher, fetcher).run()


class _Generation:
    def __init__(self, job: GenerateJob, report: Report, watcher: VideoReader, fetcher: VideoReader) -> None:
        self._job, self._report, self._fetcher = job, report, fetcher
        self._duration_ms = fetcher.info.duration_ms
        settings, device = job.settings, choose_device(job.settings.device)
        self._preset = settings.preset if settings.preset != "auto" else "fast" if device.type == "cpu" else "best"
        timing = find_model(settings.timing_model, "timing")
        self._timing = SHELF.get(timing, device, report)
        rows = downloads_for(settings.utterance_model)
        revisions = {row.name: row.revision or revision_of(model_folder(row, report)) for row in rows}
        self._model: UtteranceModel = SHELF.get(rows[0], device, report)
        extractor = SHELF.get(find_model(DEFAULT_FEATURES, "features"), device, report)
        self._stream = FeatureStream(watcher, extractor, self._on_watched, self._warn)
        self._narrator = self._new_narrator()
        self._said = list(job.said if job.context == "own" else job.references)
        used = [rows[0], timing][: 1 + (job.spans is None)]
        self._watched = self._written = 0.0
        self._taken = self._made = 0
        self._scores: tuple[int, ...] = ()
        self._origin: dict[str, Any] = asdict(settings) | {
            "utterance_model": rows[0].name,
            "utterance_model_title": " + ".join(row.title for row in used if row.source),
            "trained_on_this_video": any(has_seen(row, fetcher.path) for row in used),
            "timing_model": settings.timing_model if job.spans is None else GIVEN_SPANS,
            "preset": self._preset,
            "device": str(device),
            "revisions": revisions,
            "notes": {"topic": job.notes.topic, "names": list(job.notes.names), "avoid": list(job.notes.avoid)},
        }

    def run(self) -> None:
        self._report(Started(self._origin))
        if isinstance(self._narrator, Narrator) and (unclear := self._narrator.unclear_names):
            self._warn(
                f"The names {', '.join(unclear)} were not used. Say who is who, as in “{unclear[0]}: woman in red”."
            )
        self._on_watched(0)
        moments = self._moments(self._found_spans() if self._job.spans is None else sorted(self._job.spans))
        for size in itertools.chain([_FIRST_BATCH], itertools.repeat(_BATCH)):
            batch = list(itertools.islice(moments, 1 if self._model.takes_context else size))
            if not batch:
                break
            self._write(batch)
        if self._scores:
            self._report(TimingScored(self._scores))
        if not self._made and self._job.spans is None:
            self._warn(f"Nothing was found to say about {self._fetcher.path.name}.")

    def _new_narrator(self) -> Narrator | Verbatim:
        kind = Verbatim if self._model.takes_context else Narrator
        return kind(self._job.notes, self._job.said, must_speak=self._job.spans is not None)

    def _previous(self, start_ms: int) -> tuple[str, ...]:
        earlier = sorted((line for line in self._said if line.start_ms < start_ms), key=lambda line: line.start_ms)
        return tuple(line.text for line in earlier[-_MOST_PREVIOUS:])

    def _found_spans(self) -> Iterator[Span]:
        scores: dict[int, float] = {}
        for start_ms, end_ms in self._timing.spans(self._stream, self._job.settings.talkativeness, scores):
            end_ms = min(end_ms, self._duration_ms)
            if start_ms == 0 and end_ms < SHORTEST_MS:
                self._warn(f"{self._fetcher.path.name} is shorter than a sentence, so its line runs on past its end.")
                end_ms = SHORTEST_MS
            yield start_ms, end_ms
        self._scores = tuple(round(100 * min(1, max(0, scores.get(ms, 0)))) for ms in range(0, self._duration_ms, 1000))

    def _moments(self, spans: Iterable[Span]) -> Iterator[tuple[Moment, Request]]:
        before = self._recall()
        for span in spans:
            self._taken += 1
            moment = find_moment(self._stream, span, self._frames_for(span), before)
            if moment and not moment.shows_change and self._job.spans is None:
                continue
            request = moment and self._request(moment)
            if moment and request:
                yield (before := moment), request
            elif self._job.spans is not None:
                self._warn(
                    f"{self._fetcher.path.name} shows nothing at {short_clock(span[0])}, so that span has no line."
                )

    def _recall(self) -> Moment | None:
        """Goes over the last few lines that are already there, so that the new ones follow on from them."""
        first_ms = min((start_ms for start_ms, _ in self._job.spans or ()), default=0)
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
        return fast if self._preset == "fast" else _BEST_FRAMES

    def _request(self, moment: Moment) -> Request | None:
        start_ms, end_ms = moment.span
        seed = (self._job.settings.seed * 1_000_003 + start_ms * 101) % 2**32
        request = Request([], self._job.notes, seed, DRAFTS[self._preset], moment.span, self._previous(start_ms))
        if self._model.picture_size is None:
            features = self._stream.between(max(0, start_ms - _FEATURES_BEFORE_MS), end_ms)
            return replace(request, series=Series.of(features)) if features else None
        fetched = (self._fetcher.picture_at(time_ms, self._model.picture_size) for time_ms in moment.frames_ms)
        pictures = [
            picture for picture in fetched if picture is not None and picture.std((0, 1)).max() > _BLANK_CONTRAST
        ]
        return replace(request, pictures=pictures) if pictures else None

    def _write(self, batch: list[tuple[Moment, Request]]) -> None:
        began = self._written
        reach = self._taken / len(self._job.spans) if self._job.spans else batch[-1][0].span[1] / self._duration_ms
        label = f"Writing lines for {short_clock(batch[0][0].span[0], 0)} to {short_clock(batch[-1][0].span[1], 0)}"

        def on_step(share: float) -> None:
            self._written = began + (min(1, reach) - began) * share
            self._report(Progress("write", label, self._done(), 1))

        proposals = self._model.propose([request for _, request in batch], on_step)
        for (moment, request), proposal in zip(batch, proposals, strict=True):
            if (
                not proposal.candidates and not proposal.whole_lines and self._job.spans is not None
            ):  # The user asked for a line here.
                again = replace(request, seed=request.seed + request.drafts, drafts=_DRAFTS_ON_RETRY)
                [proposal] = self._model.propose([again], lambda share: on_step(1))
            if line := self._say(moment, proposal):
                self._made += 1
                previous = "".join(self._previous(line.start_ms)[-1:])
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

    def _done(self) -> float:
        return (
            self._written
            if self._job.spans
            else _WATCHING_SHARE * self._watched + (1 - _WATCHING_SHARE) * self._written
        )

    def _on_watched(self, time_ms: int) -> None:
        self._watched = max(self._watched, time_ms / self._duration_ms)
        label = f"Watching {short_clock(time_ms, 0)} of {short_clock(self._duration_ms, 0)}"
        self._report(Progress("watch", label, self._done(), 1))

    def _warn(self, text: str) -> None:
        self._report(Notice(text))
