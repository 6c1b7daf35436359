"""The part of the current video that the user has marked, to export it alone or to keep it quiet."""

from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Span


class MarkedRange(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self.span: Span | None = None
        session.video_changed.connect(self._restore)

    def mark(self, start_ms: int, end_ms: int) -> None:
        """An empty span clears the mark."""
        self.span = (start_ms, end_ms) if start_ms < end_ms else None
        self._session.remember_view(range=self.span)
        self.changed.emit()

    def clear(self) -> None:
        self.mark(0, 0)

    def start_at_playhead(self) -> None:
        now_ms = self._playback.position_ms
        self.mark(now_ms, self.span[1] if self.span and self.span[1] > now_ms else self._playback.end_ms)

    def end_at_playhead(self) -> None:
        now_ms = self._playback.position_ms
        self.mark(self.span[0] if self.span and self.span[0] < now_ms else 0, now_ms)

    def _restore(self) -> None:
        match self._session.view_state("range"):
            case [int(start_ms), int(end_ms)] if 0 <= start_ms < end_ms:
                self.span = start_ms, end_ms
            case _:
                self.span = None
        self.changed.emit()
