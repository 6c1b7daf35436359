"""In a match most letters mark an action. This tells them from the start of a word that is meant for a line."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session

_SHIFT = Qt.KeyboardModifier.ShiftModifier


class TypingGuard(QObject):
    """Install it on the widgets in which lines are selected."""

    def __init__(
        self, session: Session, playback: Playback, offered_id: Callable[[], str], type_text: Callable[[str], None]
    ) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._offered_id = offered_id
        self._type_text = type_text
        self._selected_at_ms = 0
        session.selection_changed.connect(self._note_playhead)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if not (is_press and isinstance(event, QKeyEvent) and self._begins_a_word(event)):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._type_text(event.text())
        event.accept()
        return True

    def _note_playhead(self) -> None:
        self._selected_at_ms = self._playback.position_ms

    def _begins_a_word(self, event: QKeyEvent) -> bool:
        """A capital always does. A small letter does while the video rests where the user selected the line."""
        session = self._session
        if not (session.video and session.video.match and session.track and session.line):
            return False
        if session.track.kind == "actions" or not event.text().isalpha() or event.modifiers() & ~_SHIFT:
            return False
        is_resting = self._playback.position_ms in (self._selected_at_ms, session.line.start_ms)
        is_chosen = session.line.id != self._offered_id() and is_resting and not self._playback.playing
        return is_chosen or event.modifiers() == _SHIFT
