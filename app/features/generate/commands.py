"""Generating a track, and regenerating lines. The worker's results arrive here and become edits."""

import random
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from commentary_studio.app.features.generate.dialogs import GenerateDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.worker_run import WorkerRun
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_TIMING
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import TIMING_SCORES, Started, TimingScored, generated_track
from commentary_studio.core.jobs.messages import Ended, Event, Job, Progress
from commentary_studio.core.media.sample_video import sample_video
from commentary_studio.core.media.videos import existing_file, unchanged_file

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

_CONTEXT_MS = 120_000
_MOST_URGENT_LINES = 3


class NewTrack(WorkerRun):
    def __init__(self, window: "MainWindow", job: Job, video_id: str) -> None:
        super().__init__(window, job)
        self._video_id = video_id
        self._track = Track("")

    def _begin(self, event: Started) -> None:
        self._track = replace(generated_track(event.origin, ()), voice=self._window.preferences.voice)

    def _hear(self, event: Event) -> None:
        if isinstance(event, TimingScored) and self._track.id in (contents := self._session.contents):
            origin = contents.track(self._track.id).origin | {TIMING_SCORES: list(event.values)}
            self._session.attempt(
                lambda: library_edits.change(contents, self._track.id, "Generate", origin=origin), event.job_id
            )
        super()._hear(event)

    def _take(self, line: Utterance) -> None:
        """The track comes with its first line, so that a job that fails early leaves nothing behind."""
        contents, gesture = self._session.contents, self._job.job_id
        if self._count == 0 and self._video_id in contents:
            edit = library_edits.add_tracks(
                contents, self._video_id, [replace(self._track, utterances=(line,))], "Generate"
            )
            self._session.do(edit, gesture, select=not self._session.selection)
        elif self._track.id in contents:
            self._session.do(Edit("Generate", after=line_rows(self._track.id, [line])), gesture)
        else:
            raise StudioError("Generating stopped, because its track was removed.")


class _Queued(NewTrack):
    def __init__(self, window: "MainWindow", job: Job, video: Video, queue: "_Queue") -> None:
        super().__init__(window, job, video.id)
        self._queue, self._prefix = queue, f"Video {queue.begun} of {queue.total}, {video.name}"

    def _hear(self, event: Event) -> None:
        if isinstance(event, Progress):
            event = msgspec.structs.replace(event, label=f"{self._prefix} · {event.label}")
        super()._hear(event)
        if isinstance(event, Ended):
            self._queue.finished += not event.error
            self._queue.advance()


class _Queue:
    """One video at a time, so that cancelling the one in hand ends the queue. One that fails stops no other."""

    def __init__(self, window: "MainWindow", settings: GenerationSettings, video_ids: list[str]) -> None:
        self._window, self._settings, self._ids = window, settings, video_ids
        self.total, self.begun, self.finished = len(video_ids), 0, 0

    def advance(self) -> None:
        session = self._window.session
        for video_id in self._ids[self.begun :]:
            self.begun += 1
            if video_id in session.contents:
                with session.reporting():
                    video = session.contents.video(video_id)
                    job = GenerateJob(str(unchanged_file(video)), self._settings, video.notes)
                    _Queued(self._window, job, video, self).start()
                    return
        self._window.status.say(f"Generated commentary for {self.finished} of {counted(self.total, 'video')}.")


class _Rewrite(WorkerRun):
    def __init__(self, window: "MainWindow", job: GenerateJob, lines: list[Utterance]) -> None:
        super().__init__(window, job)
        self._waiting = list(lines)

    def _take(self, line: Utterance) -> None:
        asked = next(old for old in self._waiting if (old.start_ms, old.end_ms) == (line.start_ms, line.end_ms))
        self._waiting.remove(asked)
        self._session.settling.emit()
        if asked.id in self._session.contents:
            self._session.do(line_edits.take_regenerated(self._session.contents, asked, line), self._job.job_id)


class GeneratingCommands(Commands):
    def generate(self, settings: GenerationSettings | None = None) -> None:
        preferences = self._window.preferences
        videos = [video for video in self._contents.videos if existing_file(video)]
        dialog = GenerateDialog(self._window, self._video, settings or preferences.generation, videos)
        if dialog.ask():
            preferences.generation = dialog.settings
            if dialog.queue:
                self.queue(dialog.settings, dialog.queue)
            else:
                self.start(dialog.settings, dialog.spans)

    def queue(self, settings: GenerationSettings, videos: list[Video]) -> None:
        _Queue(self._window, settings, [video.id for video in videos]).advance()

    def start(
        self, settings: GenerationSettings, spans: tuple[Span, ...] | None = None, video: Video | None = None
    ) -> None:
        start_ms, video = 0 if video else self._playback.position_ms, video or self._video
        job = GenerateJob(str(unchanged_file(video)), settings, video.notes, spans, start_ms=start_ms)
        NewTrack(self._window, job, video.id).start()

    def generate_whatever_suits(self) -> None:
        self._window.soccer.generate() if actions_track(self._video) else self.generate()

    def open_sample(self) -> None:
        self._window.files.open_paths([sample_video()])

    def regenerate(self) -> None:
        line_edits.check_unlocked(self._track)
        if "soccer_model" in self._track.origin:
            self._window.soccer.regenerate()
            return
        if self._track.kind == "actions":
            raise StudioError("These are actions. Choose their lines, on a track of commentary, to regenerate them.")
        lines, origin = self._session.selected, self._track.origin
        usual = self._window.preferences.generation
        model = str(origin.get("utterance_model", usual.utterance_model))
        settings = replace(usual, utterance_model=model, timing_model=DEFAULT_TIMING, seed=random.randrange(2**31))
        near = range(lines[0].start_ms - _CONTEXT_MS, lines[-1].end_ms + _CONTEXT_MS)
        said = tuple(replace(line, details={}) for line in self._track.utterances if line.start_ms in near)
        spans = tuple((line.start_ms, line.end_ms) for line in lines)
        urgent = len(lines) <= _MOST_URGENT_LINES
        job = GenerateJob(str(unchanged_file(self._video)), settings, self._video.notes, spans, said, urgent=urgent)
        _Rewrite(self._window, job, lines).start()
