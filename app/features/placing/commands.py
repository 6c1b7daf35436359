"""Giving the lines of an untimed script their times, one key press for each."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from commentary_studio.app.features.placing.dialog import PasteDialog
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Utterance, is_commentary
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.pace import speaking_time_ms
from commentary_studio.core.domain.untimed_script import Placing, Unplaced, script_track
from commentary_studio.core.tts.lengths import estimated_ms
from commentary_studio.core.tts.voice_choice import spoken_language

_LEAST_ROOM_MS = 200
_RUN_UP_MS = 3000  # Going back rewinds to so long before where the line was.


class ScriptPlacer(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback, dialogs: Dialogs) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._dialogs = dialogs
        session.edited.connect(self.changed)
        session.video_changed.connect(self.changed)

    @property
    def unplaced(self) -> Unplaced:
        return self._placing().state

    @property
    def is_active(self) -> bool:
        """A video with lines waiting reopens as it was left."""
        return bool(self.unplaced.waiting) and self._session.view_state("placing", True) is True

    def paste(self) -> None:
        session = self._session
        self._playback.pause()
        state = self.unplaced
        track = session.contents.track(state.track_id) if state.track_id in session.contents else session.track
        if track and (track.locked or track.kind == "recorded" or not is_commentary(track)):
            track = None
        is_preferred = track is not None and (track.id == state.track_id or not track.utterances)
        dialog = PasteDialog(self._dialogs, track, is_preferred=is_preferred, waiting=len(state.waiting))
        if dialog.ask() and (lines := dialog.lines):
            session.do(self._placing().add(lines, dialog.track))
            self.start()

    def toggle(self) -> None:
        if self.is_active:
            self.stop()
        else:
            self.start()

    def start(self) -> None:
        if self.unplaced.track_id in self._session.contents:
            self._session.select(self.unplaced.track_id)
        self._session.remember_view(placing=True)
        self.changed.emit()

    def stop(self) -> None:
        self._playback.pause()
        self._session.remember_view(placing=False)
        self.changed.emit()

    def place(self) -> None:
        contents, state = self._session.contents, self.unplaced
        track = contents.track(state.track_id) if state.track_id in contents else script_track()
        text = state.waiting[0].text
        if (reader := self._playback.reader) and self._playback.position_ms >= reader.info.duration_ms - _LEAST_ROOM_MS:
            self._session.messages.say("The video has ended. Go back to where the line belongs, and press Enter there.")
            return
        # A person reading aloud, or reading the subtitle, may well be slower than the synthetic voice.
        length_ms = max(estimated_ms(track, text), speaking_time_ms(text, spoken_language(track)))
        if self._do(lambda placing: placing.place(self._playback.position_ms, length_ms)):
            waiting = self.unplaced.waiting
            if not waiting:
                self._session.messages.say("Every line is placed.")
            elif waiting[0].was_skipped and not state.waiting[0].was_skipped:
                self._session.messages.say("Only the lines that you skipped are left.")

    def skip(self) -> None:
        self._do(Placing.skip)

    def back(self) -> None:
        if edit := self._do(Placing.back):
            for row in edit.removed():
                if isinstance(row.item, Utterance):
                    self._playback.seek(min(self._playback.position_ms, row.item.start_ms - _RUN_UP_MS))

    def discard(self) -> None:
        if self._do(Placing.discard):
            self._session.messages.say("The unplaced lines are discarded. Undo brings them back.")

    def _placing(self) -> Placing:
        video = self._session.video
        video_id = video.id if video else ""
        return Placing(self._session.contents, video_id, self._session.project.setting(Placing.setting_for(video_id)))

    def _do(self, make_edit: Callable[[Placing], Edit]) -> Edit | None:
        self._session.settling.emit()
        with self._session.messages.reporting():
            self._session.do(edit := make_edit(self._placing()))
            return edit
        return None
