"""Noticing that the current video's file has been deleted, replaced or put back."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from commentary_studio.app.features.record.recorder import Recorder
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.files import stamp
from commentary_studio.core.media.videos import unchanged_file

_LOOK_MS = 1000  # By looking, since change notices do not reach across network folders.


class FileWatch(QObject):
    def __init__(self, session: Session, playback: Playback, recorder: Recorder) -> None:
        super().__init__(session)
        self._session, self._playback, self._recorder = session, playback, recorder
        self._known = self._last = self._state()
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        session.video_changed.connect(self._adopt)
        session.closing.connect(self._timer.stop)

    def _state(self) -> tuple[str | None, object]:
        path = self._session.video.path if self._session.video else None
        return path, path and stamp(Path(path))

    def _adopt(self) -> None:
        self._known = self._last = self._state()
        self._timer.start()
        if self._known[1]:  # One that is missing says so in the player.
            self._check()

    def _look(self) -> None:
        """A file that is still being written is left until it holds still, and so is any under a running take."""
        state, last = self._state(), self._last
        self._last = state
        if state == last != self._known and not self._recorder.active:
            was_relinked, self._known = state[0] != self._known[0], state
            if not was_relinked:
                self._playback.reopen()
                self._session.edited.emit()
                self._check()

    def _check(self) -> None:
        if self._session.video:
            with self._session.reporting():
                unchanged_file(self._session.video)
