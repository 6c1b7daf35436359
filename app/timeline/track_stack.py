"""The current video's tracks, one below another."""

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QScrollBar

from commentary_studio.app.services.session import Session
from commentary_studio.app.timeline.geometry import TRACK_HEIGHT, TRACKS_TOP, Scale, TrackLayout


class TrackStack:
    """Keeps each track's layout, and says where the track lies in the viewport."""

    def __init__(self, session: Session, scale: Scale, vertical_bar: QScrollBar) -> None:
        self._session = session
        self._vertical_bar = vertical_bar
        self._layouts: dict[str, TrackLayout] = {}
        self.scale = scale
        self.shows_scores = False

    def layouts(self) -> list[TrackLayout]:
        """Brings the layouts up to date. The session makes new flags for a track whenever the track changes."""
        earlier = self._layouts
        self._layouts = {}
        for track in self._session.tracks:
            layout = earlier.get(track.id)
            flags = self._session.diagnostics.flags(track)
            if layout is None or layout.flags is not flags:
                layout = TrackLayout(
                    track, flags, self._session.diagnostics.doubts(track), with_scores=self.shows_scores
                )
            self._layouts[track.id] = layout
        return list(self._layouts.values())

    def layout(self, track_id: str) -> TrackLayout | None:
        return self._layouts.get(track_id)

    def layout_at(self, y: int) -> TrackLayout | None:
        reaching = (layout for layout in self.layouts() if y < self.top(layout.track.id) + layout.height)
        return next(reaching, None) if y >= TRACKS_TOP else None

    def top(self, track_id: str) -> int:
        position = list(self._layouts).index(track_id)
        above = list(self._layouts.values())[:position]
        return TRACKS_TOP + sum(layout.height for layout in above) - self._vertical_bar.value()

    def rect(self, track_id: str, start_ms: int, end_ms: int) -> QRect:
        left = self.scale.x(start_ms)
        return QRect(left, self.top(track_id), self.scale.x(end_ms) - left, TRACK_HEIGHT)

    def toggle_scores(self) -> None:
        self.shows_scores = not self.shows_scores
        self._layouts = {}
