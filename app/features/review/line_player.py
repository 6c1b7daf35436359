"""While correcting, each line is played as it is selected, and playback stops at its end."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Span, Utterance

# The sound device takes a moment to start, and a word's edges are not exact.
_LEAD_IN_MS = 300
_TAIL_MS = 150
_OVERSHOOT_MS = 1000  # Further past the line than this, the user has jumped there.


class LinePlayer(QObject):
    def __init__(self, session: Session, playback: Playback, is_wanted: Callable[[], bool]) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._is_wanted = is_wanted
        self._selected_id = ""
        self._playing_span: Span | None = None
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._play)
        session.selection_changed.connect(self._play_new_selection)
        session.leaving_video.connect(self._soon.stop)
        playback.moved.connect(self._stop_after_line)
        playback.changed.connect(self._forget_if_paused)

    def play_soon(self) -> None:
        """Waits until whatever selected the line has moved the playhead too."""
        self._soon.start()

    def keep_quiet_for(self, line: Utterance) -> None:
        """Selecting this line next does not play it."""
        self._selected_id = line.id

    def toggle(self, line: Utterance) -> None:
        now = self._playback.position_ms
        if self._playback.playing:
            self._playback.pause()
        else:
            self._play(now if line.start_ms < now < line.end_ms else None)

    def _play_new_selection(self) -> None:
        line = self._session.line
        if line and line.id != self._selected_id and self._is_wanted():
            self.play_soon()
        self._selected_id = line.id if line else ""

    def _play(self, from_ms: int | None = None) -> None:
        line = self._session.line
        if line and self._is_wanted() and not self._session.is_recording:
            self._playing_span = None
            self._playback.seek((from_ms or line.start_ms) - _LEAD_IN_MS)
            self._playback.play()
            self._playing_span = (line.start_ms - _LEAD_IN_MS, line.end_ms + _TAIL_MS)

    def _stop_after_line(self, position_ms: int) -> None:
        """Watches the playhead, as a click on the line seeks, and a seek ends any limit that playback was given."""
        if self._playing_span is None:
            return
        start_ms, end_ms = self._playing_span
        if start_ms <= position_ms < end_ms:
            return
        self._playing_span = None
        if end_ms <= position_ms < end_ms + _OVERSHOOT_MS and not self._playback.loop:
            self._playback.pause()

    def _forget_if_paused(self) -> None:
        if not self._playback.playing:
            self._playing_span = None
