"""Noticing that the current video's file has been deleted, replaced or put back."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.files import change_stamp
from commentary_studio.core.media.videos import unchanged_file

_LOOK_MS = 1000  # By looking, since change notices do not reach across network folders.


class _FileState(NamedTuple):
    path: str | None
    stamp: object


class FileWatch(QObject):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._known = self._state()
        self._last_seen = self._known
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        session.video_changed.connect(self._adopt)
        session.closing.connect(self._timer.stop)

    def _state(self) -> _FileState:
        path = self._session.video.path if self._session.video else None
        return _FileState(path, change_stamp(Path(path)) if path else None)

    def _adopt(self) -> None:
        self._known = self._state()
        self._last_seen = self._known
        self._timer.start()
        if self._known.stamp:  # One that is missing says so in the player.
            self._check()

    def _look(self) -> None:
        """A file that is still being written is left until it holds still, and so is any under a running take."""
        state = self._state()
        holds_still = state == self._last_seen
        self._last_seen = state
        if holds_still and state != self._known and not self._session.is_recording:
            was_relinked = state.path != self._known.path
            self._known = state
            if not was_relinked:
                self._playback.reopen()
                self._session.edited.emit()
                self._check()

    def _check(self) -> None:
        if self._session.video:
            with self._session.messages.reporting():
                unchanged_file(self._session.video)
