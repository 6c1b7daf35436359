"""Live commentary: the worker is told each frame's time as it is shown, and the voice says what comes back."""

from dataclasses import dataclass, field, replace
from statistics import median

from commentary_studio.app.features.generate.live_dialog import LiveDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import NewTrackTask
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance, Voice
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Started
from commentary_studio.core.live.jobs import LiveJob, PlayheadMoved
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.preferences import Preferences

_NEAR_THE_END_MS = 1000  # A playhead so near the end goes back to the start.


class _LiveTask(NewTrackTask):
    def __init__(
        self,
        session: Session,
        jobs: Jobs,
        job: LiveJob,
        video_id: str,
        voice: Voice,
        *,
        playback: Playback,
        speech: Speech,
        aloud: bool,
    ) -> None:
        super().__init__(session, jobs, job, video_id, voice)
        self.is_on = True
        self._playback = playback
        self._speech = speech
        self._aloud = aloud
        self._delays_ms: list[int] = []
        self._is_following = False
        session.leaving_video.connect(self.cancel)

    def _begin(self, event: Started) -> None:
        super()._begin(event)
        playback = self._playback
        if playback.reader and playback.position_ms >= playback.reader.info.duration_ms - _NEAR_THE_END_MS:
            playback.seek(0)
        playback.set_loop(None)
        playback.set_rate(1.0)
        playback.play()
        playback.moved.connect(self._send_playhead)
        self._is_following = True

    def _send_playhead(self, position_ms: int) -> None:
        self._jobs.worker.tell(PlayheadMoved(position_ms, job_id=self._job.job_id))

    def _take(self, line: Utterance) -> None:
        super()._take(line)
        self._delays_ms.append(details_of(line).delay_ms or 0)
        if self._lines_taken == 0:
            self._session.select(self._track.id)
            if self._aloud:
                with self._session.messages.reporting():
                    self._speech.toggle(self._track.id)

    def _finish(self, outcome: str) -> None:
        self.is_on = False
        self._session.leaving_video.disconnect(self.cancel)
        if not self._speech.track_id:  # The voice was warmed up, but no line came for it.
            self._speech.stop()
        if self._is_following:
            self._playback.moved.disconnect(self._send_playhead)
        delay = f", with a median delay of {median(self._delays_ms) / 1000:.1f} s" if self._delays_ms else ""
        self._jobs.finish(self._job.job_id, f"Live commentary made {counted(self._lines_taken, 'line')}{delay}.")


@dataclass(kw_only=True, eq=False)
class LiveCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    _task: _LiveTask | None = field(default=None, init=False)

    @property
    def is_on(self) -> bool:
        return self._task is not None and self._task.is_on

    def toggle(self) -> None:
        if self._task and self.is_on:
            self._task.cancel()
            return
        preferences = self.preferences
        dialog = LiveDialog(self.dialogs.parent, self._video, preferences.generation, preferences.live_wait_ms)
        if dialog.ask():
            preferences.generation = replace(dialog.settings, timing_model=preferences.generation.timing_model)
            preferences.live_wait_ms = dialog.wait_ms
            self.start(dialog.settings, dialog.wait_ms, aloud=dialog.aloud.isChecked())

    def start(self, settings: GenerationSettings, wait_ms: int, *, aloud: bool = True) -> None:
        job = LiveJob(str(unchanged_file(self._video)), settings, self._video.notes, wait_ms)
        self.playback.pause()
        self.speech.stop()
        is_spoken = aloud and self._warm_up_voice()
        self._task = _LiveTask(
            self.session,
            self.jobs,
            job,
            self._video.id,
            self.preferences.voice,
            playback=self.playback,
            speech=self.speech,
            aloud=is_spoken,
        )
        self._task.start()

    def _warm_up_voice(self) -> bool:
        """False if the sound device cannot be opened."""
        with self.session.messages.reporting():
            self.speech.warm_up(self.preferences.voice)
            return True
        return False
