"""Gestures that draw a stretch of time: a keep-quiet span in the sound lane, or the marked range above it."""

from PySide6.QtCore import QPoint, QRect, Qt

from commentary_studio.app.timeline.geometry import SOUND_TOP, WAVE_HEIGHT, Scale
from commentary_studio.app.timeline.gestures import Gesture, GestureContext
from commentary_studio.core.domain.commentary import Span, Video
from commentary_studio.core.domain.library_edits import set_quiet

_EDGE_PIXELS = 5


def quiet_edge_at(video: Video, scale: Scale, x: int) -> tuple[Span, int] | None:
    """A keep-quiet span that has an edge here, and the time of its other edge."""
    for span in video.notes.quiet_ms:
        for edge_ms, other_ms in (span, span[::-1]):
            if abs(scale.x(edge_ms) - x) <= _EDGE_PIXELS:
                return span, other_ms
    return None


class _DrawSpan(Gesture):
    """The picture follows the edge that moves, and a plain click only moves the playhead."""

    _band_top = 0
    _band_height = SOUND_TOP

    def __init__(self, context: GestureContext, point: QPoint) -> None:
        super().__init__(context, point)
        self._fixed_ms = self._within_video(self._pressed_ms)
        self._span = self._fixed_ms, self._fixed_ms

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        super().move(point, modifiers)
        if self._dragged:
            edge_ms = self._within_video(self._scale.time(point.x()))
            self._span = min(self._fixed_ms, edge_ms), max(self._fixed_ms, edge_ms)
            left, right = map(self._scale.x, self._span)
            self.band = QRect(left, self._band_top, right - left, self._band_height)
            self._show_frame(edge_ms)

    def release(self) -> None:
        if self._dragged:
            self._keep(self._span)
        else:
            self._playback.seek(self._pressed_ms)

    def _keep(self, span: Span) -> None:
        raise NotImplementedError

    def _within_video(self, time_ms: int) -> int:
        return min(max(0, time_ms), self._playback.end_ms)


class MarkRange(_DrawSpan):
    def __init__(self, context: GestureContext, point: QPoint) -> None:
        super().__init__(context, point)
        self._marked = context.marked

    def _keep(self, span: Span) -> None:
        self._marked.mark(*span)


class DrawQuiet(_DrawSpan):
    """Begun on the edge of a span, it moves that edge."""

    _band_top = SOUND_TOP
    _band_height = WAVE_HEIGHT

    def __init__(self, context: GestureContext, point: QPoint, video: Video) -> None:
        super().__init__(context, point)
        self._video_id = video.id
        self._replaced: Span | None = None
        if edge := quiet_edge_at(video, self._scale, point.x()):
            self._replaced, self._fixed_ms = edge

    def _keep(self, span: Span) -> None:
        contents = self._session.contents
        kept = [own for own in contents.video(self._video_id).notes.quiet_ms if own != self._replaced]
        self._session.attempt(lambda: set_quiet(contents, self._video_id, [*kept, span], "Keep quiet"))
