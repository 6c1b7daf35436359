"""Transcribing a track's takes. The worker's lines arrive here and become edits."""

from dataclasses import replace
from typing import TYPE_CHECKING

from commentary_studio.app.features.record.take_dialogs import TranscribeDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.worker_run import WorkerRun
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.takes import span_of
from commentary_studio.core.jobs.lines import Started
from commentary_studio.core.jobs.messages import Ended, Event
from commentary_studio.core.recording.checks import coverage_warnings, sound_warnings
from commentary_studio.core.recording.jobs import Listened, TranscribeJob
from commentary_studio.core.review.edits import take_transcribed

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow


class _Transcription(WorkerRun):
    _success = "Transcribed"

    def __init__(self, window: "MainWindow", job: TranscribeJob, track_id: str) -> None:
        super().__init__(window, job)
        self._track_id, self._span = track_id, job.span or span_of(job.takes)
        self._stale: list[Utterance] = []
        self._origin: dict[str, object] = {}

    def _begin(self, event: Started) -> None:
        """The old lines are listed now, since a job before this one may have added some."""
        contents, self._origin = self._session.contents, event.origin
        lines = contents.track(self._track_id).utterances if self._track_id in contents else ()
        self._stale = [line for line in lines if self._span[0] <= (line.start_ms + line.end_ms) / 2 < self._span[1]]

    def _take(self, line: Utterance | None) -> None:
        """Old lines go only as new ones reach them, so that cancelling leaves no hole."""
        if self._track_id not in self._session.contents:
            raise StudioError("Transcribing stopped, because its track was removed.")
        self._session.settling.emit()
        passed = [old.id for old in self._stale if line is None or old.start_ms < line.end_ms]
        self._stale = self._stale[len(passed) :]
        self._session.do(take_transcribed(self._session.contents, self._track_id, passed, line), self._job.job_id)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Listened):
            with self._session.reporting():
                self._take(None)
                self._check(event)
        super()._hear(event)
        if isinstance(event, Ended) and not event.error:
            self._window.reviewing.invite(self._track_id)

    def _check(self, heard: Listened) -> None:
        contents = self._session.contents
        track, takes = contents.track(self._track_id), contents.takes(self._track_id)
        video, (start_ms, end_ms) = (
            contents.video(contents.parent_id(track.id)),
            span_of(takes) if takes else self._span,
        )
        coverage = coverage_warnings(end_ms - start_ms, track.utterances, video.duration_ms)
        language = heard.language or track.origin.get("language", "")
        origin = track.origin | self._origin | {"language": language, "warnings": sound_warnings(heard) + coverage}
        self._session.do(library_edits.change(contents, track.id, "Transcribe", origin=origin), self._job.job_id)
        booking = self._window.recorder.booking
        is_unfinished = self._window.recorder.active and booking and booking.track.id == track.id
        for text in sound_warnings(heard) + ([] if is_unfinished else coverage):
            self._session.notify(f"{track.name}: {text}")


class TranscribingCommands(Commands):
    def transcribe(self) -> None:
        check_unlocked(self._track)
        dialog = TranscribeDialog(self._window, self._window.preferences.transcription)
        if dialog.ask():
            self._window.preferences.transcription = dialog.fields.settings
            self.start(self._track.id)

    def start(self, track_id: str, span: Span | None = None) -> None:
        track, settings = self._contents.track(track_id), self._window.preferences.transcription
        if span and settings.language == "auto" and track.origin.get("language"):  # A few words tell little.
            settings = replace(settings, language=track.origin["language"])
        notes = self._contents.video(self._contents.parent_id(track_id)).notes
        job = TranscribeJob(str(self._session.project.path), settings, notes, self._contents.takes(track_id), span)
        _Transcription(self._window, job, track_id).start()
