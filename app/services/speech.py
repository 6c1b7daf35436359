"""Speaking a track during playback."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.shell.status import StatusBar
from commentary_studio.core.domain.commentary import Voice
from commentary_studio.core.jobs.messages import Event, Notice, Progress
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.tts.preview import Plan, Script, SpeechPreview
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.schedule import ducking

_JOB = "speech"
_REPLAN_MS = 1000


class Speech(QObject):
    """Off, with no device open and no worker running, until a track is chosen."""

    changed = Signal()
    _planned, _reported, _failed = Signal(object), Signal(object), Signal(str)  # From the rehearsal's thread.

    def __init__(self, session: Session, playback: Playback, status: StatusBar) -> None:
        super().__init__(session)
        self._session, self._playback, self._status = session, playback, status
        self.track_id = ""
        self.plan = Plan()
        self._output: SpeechOutput | None = None
        self._rehearsal: SpeechPreview | None = None
        self._planned_at_ms = 0
        self._planned.connect(self._take_plan)
        self._reported.connect(self._hear)
        self._failed.connect(self._give_up)
        session.leaving_video.connect(self.stop)
        session.edited.connect(self.replan)
        playback.moved.connect(self._follow)
        playback.jumped.connect(self._jump)
        playback.changed.connect(self._jump)

    def toggle(self, track_id: str) -> None:
        if track_id == self.track_id:
            self.stop()
            return
        self.warm_up(None)
        self.track_id = track_id
        self.changed.emit()
        self._jump()

    def warm_up(self, voice: Voice | None) -> None:
        if self._output is None:
            self._output = SpeechOutput()
            self._rehearsal = SpeechPreview(self._planned.emit, self._reported.emit, self._failed.emit, voice)

    def stop(self) -> None:
        if self._output and self._rehearsal:
            self._output.close()
            self._rehearsal.close()
            self._output = self._rehearsal = None
            self.track_id, self.plan = "", Plan()
            self._status.finish(_JOB, "")
            self._playback.set_volume(ducking=1)
            self._session.set_speech_flags({})
            self.changed.emit()

    def replan(self) -> None:
        if self.track_id and self.track_id not in self._session.contents:
            self.stop()
        elif self.track_id and self._rehearsal and self._output:
            track, playback = self._session.contents.track(self.track_id), self._playback
            self._output.volume, self._planned_at_ms = track.voice.volume, playback.position_ms
            script = Script(track, playback.end_ms, self._session.project.setting(SETTING, {}), abs(playback.rate))
            self._rehearsal.follow(script, playback.position_ms)

    def _jump(self) -> None:
        self.replan()
        self._follow(jumped=True)

    def _follow(self, _: int = 0, *, jumped: bool = False) -> None:
        playback, output = self._playback, self._output
        if output is None:
            return
        if not output.is_alive:
            self._give_up("The sound device has gone, so speech is off.")
        elif playback.playing and playback.rate > 0:
            output.follow(playback.position_ms, playback.rate, jumped=jumped)
            playback.set_volume(ducking=float(ducking(self.plan.slots, np.array([playback.position_ms + 100]))[0]))
            if abs(playback.position_ms - self._planned_at_ms) > _REPLAN_MS:
                self.replan()
        else:
            output.hush()

    def _take_plan(self, plan: Plan) -> None:
        if self._output:
            if bool(plan.waiting) != bool(self.plan.waiting):
                self._status.finish(_JOB, "Preparing speech" if plan.waiting else "Speech is ready.")
            self.plan, self._output.ready = plan, plan.ready
            self._session.set_speech_flags(plan.flags)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._session.notify(event.text)
        elif isinstance(event, Progress) and self._output:
            if not event.done:
                self._status.begin(_JOB, event.label, self.stop)
            self._status.advance(_JOB, event)

    def _give_up(self, reason: str) -> None:
        self.stop()
        self._session.notify(reason)
