"""Live commentary on a camera, a screen or a stream. Its video is in the project from the first picture on."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from commentary_studio.app.features.generate.source_dialog import SourceDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import NewTrackTask
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.commentary import Utterance, Video, Voice
from commentary_studio.core.domain.edits import Edit, Row
from commentary_studio.core.jobs.lines import Started
from commentary_studio.core.jobs.messages import Event
from commentary_studio.core.live.jobs import CaptureJob, RecordingEnded, SourceMoved, StopCapture
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.preferences import Preferences

_LABEL = "Live"
_CLOSING_SECONDS = 5  # For the worker to finish the file, when the project is being closed.


class _CaptureTask(NewTrackTask):
    def __init__(
        self, session: Session, jobs: Jobs, job: CaptureJob, voice: Voice, playback: Playback, speech: Speech | None
    ) -> None:
        """Without `speech`, the lines are not spoken."""
        self._path = Path(job.video_path)
        self._video = Video(self._path.stem, path=str(self._path.resolve()))
        super().__init__(session, jobs, job, self._video.id, voice)
        self.is_on = True
        self._playback = playback
        self._speech = speech
        self._is_recording = False
        session.edited.connect(self._stop_if_removed)
        session.about_to_close.connect(self._stop_at_once)

    def cancel(self) -> None:
        """A recording ends only when the worker says that its file is complete."""
        if self._is_recording:
            self._jobs.worker.tell(StopCapture(job_id=self._job.job_id))
        else:
            super().cancel()

    def _hear(self, event: Event) -> None:
        if isinstance(event, SourceMoved):
            self._playback.follow_live(event.position_ms, event.jpeg, is_stalled=event.is_stalled)
        elif isinstance(event, RecordingEnded):
            if event.problem:
                self._session.messages.notify(event.problem)
            super().cancel()  # A line that is still being made would start after the end.
        else:
            super()._hear(event)

    def _begin(self, event: Started) -> None:
        super()._begin(event)
        session = self._session
        row = Row(self._video, position=session.contents.next_position(None))
        self._playback.live.video_id = self._video_id
        self._is_recording = True
        if not session.attempt(lambda: Edit(_LABEL, after=(row,)), self._gesture):
            self.cancel()
            return
        if not session.is_recording:
            session.show_video(self._video_id)
        speech = self._speech
        self._speech = None
        if speech:
            with session.messages.reporting():
                speech.warm_up(self._track.voice)
                self._speech = speech

    def _take(self, line: Utterance) -> None:
        super()._take(line)
        if self._lines_taken == 0 and self._playback.is_live:
            self._session.select(self._track.id)
            if self._speech:
                with self._session.messages.reporting():
                    self._speech.toggle(self._track.id)

    def _finish(self, outcome: str) -> None:
        if not self.is_on:
            return
        self.is_on = False
        self._session.edited.disconnect(self._stop_if_removed)
        self._session.about_to_close.disconnect(self._stop_at_once)
        if self._speech and not self._speech.track_id:  # The voice was warmed up, but no line came for it.
            self._speech.stop()
        self._jobs.finish(self._job.job_id, self._keep_recording() if self._is_recording else "Nothing was recorded.")

    def _keep_recording(self) -> str:
        """Returns what to tell the user."""
        session = self._session
        is_kept = self._video_id in session.contents and session.attempt(self._finishing_edit, self._gesture)
        was_on_show = self._playback.is_live
        self._playback.live.end()
        if was_on_show:
            session.video_changed.emit()  # Every view now opens the file, as for any other video.
        if not is_kept:
            return f"The recording is in {self._path}."
        video = session.contents.video(self._video_id)
        lines = counted(sum(len(track.utterances) for track in video.tracks if track.id == self._track.id), "line")
        return f"Recorded {short_clock(video.duration_ms or 0, 0)}, with {lines}, to {self._path}."

    def _finishing_edit(self) -> Edit:
        contents = self._session.contents
        file = describe_video(self._path)
        edit = library_edits.change(
            contents, self._video_id, _LABEL, fingerprint=file.fingerprint, duration_ms=file.duration_ms
        )
        lines = contents.track(self._track.id).utterances if self._track.id in contents else ()
        unsaid = tuple(contents.row(line.id) for line in lines if line.start_ms >= (file.duration_ms or 0))
        return edit.then(Edit(_LABEL, before=unsaid))

    def _stop_if_removed(self) -> None:
        if self._is_recording and self._video_id not in self._session.contents:
            self.cancel()

    def _stop_at_once(self) -> None:
        """The project is about to close, so the worker's answer cannot be left to the event loop."""
        self.cancel()
        process = self._jobs.worker.process
        deadline = time.monotonic() + _CLOSING_SECONDS
        while self.is_on and time.monotonic() < deadline:
            process.waitForReadyRead(100)
        if self.is_on:
            super().cancel()


@dataclass(kw_only=True, eq=False)
class CaptureCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    _task: _CaptureTask | None = field(default=None, init=False)

    @property
    def is_on(self) -> bool:
        return self._task is not None and self._task.is_on

    def toggle(self) -> None:
        if self._task and self.is_on:
            self._task.cancel()
            return
        preferences = self.preferences
        dialog = SourceDialog(self.dialogs.parent, preferences.generation, preferences.live_wait_ms)
        if dialog.ask():
            preferences.generation = replace(dialog.settings, timing_model=preferences.generation.timing_model)
            preferences.live_wait_ms = dialog.wait_ms
            job = CaptureJob(
                dialog.source, str(dialog.recording), dialog.settings, wait_ms=dialog.wait_ms, limit_ms=dialog.limit_ms
            )
            self.start(job, aloud=dialog.aloud.isChecked())

    def start(self, job: CaptureJob, *, aloud: bool = True) -> None:
        shown = msgspec.structs.replace(job, is_shown=True)
        speech = self.speech if aloud else None
        self._task = _CaptureTask(self.session, self.jobs, shown, self.preferences.voice, self.playback, speech)
        self._task.start()
