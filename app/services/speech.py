"""Speaking a track during playback."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Utterance, Voice
from commentary_studio.core.domain.line_takes import as_heard
from commentary_studio.core.domain.quiet import NOWHERE
from commentary_studio.core.jobs.messages import Event, Notice, Progress
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.tts.preview import Plan, Script, SpeechPreview
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.recordings import Recordings
from commentary_studio.core.tts.schedule import ducking
from commentary_studio.core.tts.voice_choice import for_live

_JOB = "speech"
_REPLAN_MS = 1000
_AROUND_A_LINE_MS = 500
_DUCKING_LEAD_MS = 100  # A change of volume takes a moment to be heard.


class Speech(QObject):
    """Off, with no device open and no worker running, until a track is chosen."""

    changed = Signal()
    # These three carry results over from the preview's thread.
    _planned = Signal(object)
    _reported = Signal(object)
    _failed = Signal(str)

    def __init__(self, session: Session, playback: Playback, jobs: Jobs) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._jobs = jobs
        self.track_id = ""
        self.plan = Plan()
        self._output: SpeechOutput | None = None
        self._preview: SpeechPreview | None = None
        self._planned_at_ms = 0
        self._planned_quiet = NOWHERE
        self._is_live = False
        self._awaited_id = ""  # The line that `play_line` is waiting for.
        self._planned.connect(self._take_plan)
        self._reported.connect(self._hear)
        self._failed.connect(self._give_up)
        session.leaving_video.connect(self._leave)
        session.edited.connect(self.replan)
        session.diagnostics.changed.connect(self._follow_quiet)
        playback.moved.connect(self._follow)
        playback.jumped.connect(self._jump)
        playback.changed.connect(self._jump)

    def toggle(self, track_id: str) -> None:
        if track_id == self.track_id:
            self.stop()
        else:
            self._open(None)
            self.track_id = track_id
            self.changed.emit()
            self._jump()
        self._session.remember_view(spoken=self.track_id)

    def start(self, track_id: str) -> None:
        if track_id != self.track_id:
            self.toggle(track_id)

    def play_line(self, line: Utterance) -> None:
        """Plays the video over one line, as soon as its speech is ready."""
        self._playback.stop_shuttle()
        self._playback.set_loop(None)
        self._playback.seek(as_heard(line).start_ms - _AROUND_A_LINE_MS)
        track = self._session.contents.track(self._session.contents.parent_id(line.id))
        if not self._session.diagnostics.spoken_lengths.likely_ms(track, line):  # No speech will come.
            self._playback.play(until_ms=line.end_ms + _AROUND_A_LINE_MS)
            return
        self.start(track.id)
        self._awaited_id = line.id
        self.replan()

    def resume(self) -> None:
        """Speaks the track that was being spoken when the video was last left."""
        track_id = self._session.view_state("spoken")
        if not self.track_id and any(track.id == track_id for track in self._session.tracks):
            with self._session.messages.reporting():
                self.toggle(str(track_id))

    def warm_up(self, voice: Voice) -> None:
        """For live commentary, whose lines must be ready at once."""
        self._open(for_live(voice))
        self._is_live = True

    def _leave(self) -> None:
        self._session.remember_view(spoken=self.track_id)
        self.stop()

    def _open(self, voice: Voice | None) -> None:
        if self._output is None:
            self._output = SpeechOutput()
            self._preview = SpeechPreview(self._planned.emit, self._reported.emit, self._failed.emit, voice)

    def stop(self) -> None:
        if self._output and self._preview:
            self._output.close()
            self._preview.close()
            self._output = None
            self._preview = None
            self._session.diagnostics.store_spoken_lengths(self.track_id)
            self.track_id = ""
            self._is_live = False
            self.plan = Plan()
            self._jobs.finish(_JOB, "")
            self._playback.set_volume(ducking=1)
            self._session.diagnostics.set_speech_flags({})
            self.changed.emit()

    def replan(self) -> None:
        if self.track_id and self.track_id not in self._session.contents:
            self.stop()
        elif self.track_id and self._preview and self._output:
            track = self._session.contents.track(self.track_id)
            playback = self._playback
            self._output.volume = track.voice.volume
            self._planned_at_ms = playback.position_ms
            self._planned_quiet = self._session.diagnostics.quiet(track)
            if self._is_live:
                track = replace(track, voice=for_live(track.voice))
            pronunciations = self._session.project.setting(SETTING, {})
            recordings = Recordings.of(self._session.project)
            script = Script(track, playback.end_ms, pronunciations, abs(playback.rate), self._planned_quiet, recordings)
            self._preview.follow(script, playback.position_ms)

    def _follow_quiet(self) -> None:
        contents = self._session.contents
        if (
            self.track_id in contents
            and self._session.diagnostics.quiet(contents.track(self.track_id)) != self._planned_quiet
        ):
            self.replan()

    def _jump(self) -> None:
        self._awaited_id = ""
        self.replan()
        self._follow(jumped=True)

    def _follow(self, _: int = 0, *, jumped: bool = False) -> None:
        playback = self._playback
        output = self._output
        if output is None:
            return
        if not output.is_alive:
            self._give_up("The sound device has gone, so speech is off.")
        elif playback.playing and playback.rate > 0:
            output.follow(playback.position_ms, playback.rate, jumped=jumped)
            [gain] = ducking(self.plan.slots, np.array([playback.position_ms + _DUCKING_LEAD_MS]))
            playback.set_volume(ducking=float(gain))
            if abs(playback.position_ms - self._planned_at_ms) > _REPLAN_MS:
                self.replan()
        else:
            output.hush()

    def _take_plan(self, plan: Plan) -> None:
        if self._output:
            if bool(plan.waiting) != bool(self.plan.waiting):
                self._jobs.finish(_JOB, "Preparing speech" if plan.waiting else "Speech is ready.")
            self.plan = plan
            self._output.ready = plan.ready
            self._session.diagnostics.set_speech_flags(plan.refusals)
            if plan.track:
                self._session.diagnostics.note_spoken_lengths(plan.track, plan.lengths_ms)
            if not plan.waiting:
                self._session.diagnostics.store_spoken_lengths(self.track_id)
            if self._awaited_id:
                self._play_awaited()

    def _play_awaited(self) -> None:
        slot = next((slot for slot in self.plan.slots if slot.line.id == self._awaited_id), None)
        is_current = (
            slot and slot.line.id in self._session.contents and slot.line == self._session.contents.line(slot.line.id)
        )
        if slot and is_current and any(start_ms == slot.start_ms for start_ms, _ in self.plan.ready):
            self._playback.play(until_ms=slot.end_ms + _AROUND_A_LINE_MS)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._session.messages.notify(event.text)
        elif isinstance(event, Progress) and self._output:
            if not event.done:
                self._jobs.begin(_JOB, event.label, self.stop)
            self._jobs.advance(_JOB, event)

    def _give_up(self, reason: str) -> None:
        self.stop()
        self._session.messages.notify(reason)
