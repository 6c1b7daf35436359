"""Live commentary: the worker is told each frame's time as it is shown, and the voice says what comes back."""

from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

from commentary_studio.app.features.generate.commands import NewTrack
from commentary_studio.app.features.generate.dialogs import LiveDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.generation.jobs import LiveJob, Shown
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Started
from commentary_studio.core.media.videos import unchanged_file

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow


class _LiveRun(NewTrack):
    def __init__(self, window: "MainWindow", job: LiveJob, video_id: str, aloud: bool) -> None:
        super().__init__(window, job, video_id)
        self.is_on, self._aloud = True, aloud
        self._delays_ms: list[int] = []
        self._is_following = False
        self._session.leaving_video.connect(self.cancel)

    def _begin(self, event: Started) -> None:
        super()._begin(event)
        playback = self._window.playback
        if playback.reader and playback.position_ms >= playback.reader.info.duration_ms - 1000:
            playback.seek(0)
        playback.set_loop(None)
        playback.set_rate(1.0)
        playback.play()
        playback.moved.connect(self._show)
        self._is_following = True

    def _show(self, position_ms: int) -> None:
        self._window.worker.tell(Shown(position_ms, job_id=self._job.job_id))

    def _take(self, line: Utterance) -> None:
        super()._take(line)
        self._delays_ms.append(line.details["delay_ms"])
        if self._count == 0:
            self._session.select(self._track.id)
            if self._aloud:
                with self._session.reporting():
                    self._window.speech.toggle(self._track.id)

    def _finish(self, outcome: str) -> None:
        self.is_on = False
        self._session.leaving_video.disconnect(self.cancel)
        if not self._window.speech.track_id:
            self._window.speech.stop()
        if self._is_following:
            self._window.playback.moved.disconnect(self._show)
        delay = f", with a median delay of {median(self._delays_ms) / 1000:.1f} s" if self._delays_ms else ""
        self._window.status.finish(self._job.job_id, f"Live commentary made {counted(self._count, 'line')}{delay}.")


class LiveCommands(Commands):
    _run: _LiveRun | None = None

    @property
    def is_on(self) -> bool:
        return self._run is not None and self._run.is_on

    def toggle(self) -> None:
        if self._run and self.is_on:
            self._run.cancel()
            return
        preferences = self._window.preferences
        dialog = LiveDialog(self._window, self._video, preferences.generation, preferences.live_wait_ms)
        if dialog.ask():
            preferences.generation = replace(dialog.settings, timing_model=preferences.generation.timing_model)
            preferences.live_wait_ms = dialog.wait_ms
            self.start(dialog.settings, dialog.wait_ms, aloud=dialog.aloud.isChecked())

    def start(self, settings: GenerationSettings, wait_ms: int, *, aloud: bool = True) -> None:
        job = LiveJob(str(unchanged_file(self._video)), settings, self._video.notes, wait_ms)
        self._playback.pause()
        self._window.speech.stop()
        if aloud:
            with self._session.reporting():
                aloud = False  # Unless the device opens.
                self._window.speech.warm_up(self._window.preferences.voice)
                aloud = True
        self._run = _LiveRun(self._window, job, self._video.id, aloud)
        self._run.start()
