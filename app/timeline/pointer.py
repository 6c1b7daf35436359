"""The mouse over the timeline: what is under it, and which gesture a press begins."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from commentary_studio.app.services.session import COMMENTATE
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.timeline.geometry import (
    HEADER_WIDTH,
    RULER_HEIGHT,
    SOUND_TOP,
    TRACK_HEIGHT,
    TRACKS_TOP,
    TrackLayout,
)
from commentary_studio.app.timeline.gestures import Drag, Gesture, GestureContext, LineHit, Scrub, Sweep
from commentary_studio.app.timeline.headers import HEADER_BUTTONS, header_button
from commentary_studio.app.timeline.span_gestures import DrawQuiet, MarkRange, quiet_edge_at
from commentary_studio.app.widgets.building import plain_tip
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence_wording import verdict

_EDGE_PIXELS = 6  # This near a line's edge, a press trims the line.
_SLACK_PIXELS = 2  # A very narrow line could not be hit without it.
_ACTION_PIXELS = 24
_BUTTON_TIPS = {"speak": "Speak this track during playback", "hide": "Hide or show", "lock": "Lock or unlock"}
_SOUND_TIP = "The video's sound, tinted where someone speaks.\nDrag here to draw a span that commentary keeps quiet in."
_TOO_LONG_FOR_A_TIP = ("timing_scores", "deleted_lines")  # The tip lists the rest of a track's origin as it is stored.


class Pointer(QObject):
    button_pressed = Signal(str, str)  # A header button's name, and its track's id.
    action_requested = Signal(str)
    scroll_requested = Signal(float)  # The time to put at the left edge.

    def __init__(self, viewport: QWidget, context: GestureContext) -> None:
        super().__init__(viewport)
        self._viewport = viewport
        self._context = context
        self._session = context.session
        self._tracks = context.tracks
        self._scale = context.tracks.scale
        self.gesture: Gesture | None = None
        viewport.setMouseTracking(True)
        viewport.installEventFilter(self)
        self._session.video_changed.connect(self.abandon)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self._tip(event.pos())), self._viewport)
            return True
        if not isinstance(event, QMouseEvent) or self._session.video is None:
            return False
        point = event.position().toPoint()
        match event.type(), event.button():
            case QEvent.Type.MouseMove, _:
                self._move(point, event.modifiers())
            case QEvent.Type.MouseButtonPress, Qt.MouseButton.LeftButton:
                self._press(point, event.modifiers())
            case QEvent.Type.MouseButtonPress, Qt.MouseButton.RightButton:
                self._select_for_menu(point)
            case QEvent.Type.MouseButtonDblClick, Qt.MouseButton.LeftButton:
                self._double_click(point)
            case QEvent.Type.MouseButtonRelease, Qt.MouseButton.LeftButton if self.gesture:
                gesture = self.gesture
                self.abandon()
                gesture.release()
        return True

    def abandon(self) -> None:
        self.gesture = None
        if self._session.diagnostics.dragged:
            self._session.diagnostics.show_drag("", {})
        self._viewport.update()

    def _hit_at(self, point: QPoint) -> LineHit | None:
        line = self._line_at(point)
        if line is None:
            return None
        if self._session.contents.track(self._session.contents.parent_id(line.id)).kind == "actions":
            return LineHit(line, "body")  # An action has no length to trim.
        left = self._scale.x(line.start_ms)
        right = self._scale.x(line.end_ms)
        edge = min(_EDGE_PIXELS, (right - left) // 4)
        if point.x() < left + edge:
            return LineHit(line, "start")
        if point.x() > right - edge:
            return LineHit(line, "end")
        return LineHit(line, "body")

    def _line_at(self, point: QPoint) -> Utterance | None:
        """A line that is right under the point wins over one that is only near it."""
        layout = self._tracks.layout_at(point.y())
        if layout is None or layout.track.hidden or point.x() < HEADER_WIDTH:
            return None
        scale = self._scale
        y = point.y() - self._tracks.top(layout.track.id)
        if layout.track.kind == "actions":
            return self._action_at(layout, point.x(), is_lower_row=y >= TRACK_HEIGHT // 2)
        near = []
        for index in layout.between(scale.time(point.x() - _SLACK_PIXELS), scale.time(point.x() + _SLACK_PIXELS)):
            lane = layout.lane(index)
            if lane.top <= y < lane.top + lane.height:
                near.append(layout.track.utterances[index])
        time_ms = scale.time(point.x())
        return max(near, key=lambda line: line.start_ms <= time_ms < line.end_ms, default=None)

    def _action_at(self, layout: TrackLayout, x: int, *, is_lower_row: bool) -> Utterance | None:
        """A mark is thin, so the start of its label counts as part of it."""
        indices = layout.between(self._scale.time(x - _ACTION_PIXELS), self._scale.time(x + _EDGE_PIXELS))
        near = [layout.track.utterances[index] for index in indices]
        in_row = [line for line in near if (line.speaker == "away") == is_lower_row]
        return min(in_row or near, key=lambda line: abs(self._scale.x(line.start_ms) - x), default=None)

    def _button_at(self, point: QPoint, layout: TrackLayout) -> str | None:
        top = self._tracks.top(layout.track.id)
        return next((name for name in HEADER_BUTTONS if header_button(name, top).contains(point)), None)

    def _press(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self._session.settling.emit()
        layout = self._tracks.layout_at(point.y())
        if point.x() < HEADER_WIDTH:
            if layout:
                self._press_on_header(point, layout)
        elif _is_on_sound(point) and self._session.video:
            self.gesture = DrawQuiet(self._context, point, self._session.video)
        elif point.y() < SOUND_TOP and modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.gesture = MarkRange(self._context, point)
        elif layout is None or layout.track.hidden:
            self.gesture = Scrub(self._context, point)
            self.gesture.move(point, modifiers)
        else:
            self._press_on_track(point, modifiers, layout)

    def _press_on_header(self, point: QPoint, layout: TrackLayout) -> None:
        if button := self._button_at(point, layout):
            self.button_pressed.emit(button, layout.track.id)
        elif not layout.track.hidden:
            self._session.select(layout.track.id)

    def _press_on_track(self, point: QPoint, modifiers: Qt.KeyboardModifier, layout: TrackLayout) -> None:
        session = self._session
        track = layout.track
        hit = self._hit_at(point)
        selected = session.selection if session.track is track else frozenset()
        is_adding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if hit is None:
            self.gesture = Sweep(self._context, point, layout, keep=selected if is_adding else frozenset())
        elif is_adding:
            session.select(track.id, selected ^ {hit.line.id})
        elif modifiers & Qt.KeyboardModifier.ShiftModifier:
            session.select(track.id, _with_lines_between(track, selected | {hit.line.id}))
        else:
            self.gesture = Gesture(self._context, point)  # This keeps the view still while the selection changes.
            session.select(track.id, selected if hit.line.id in selected else [hit.line.id])
            self.gesture = Drag(self._context, point, hit)

    def _select_for_menu(self, point: QPoint) -> None:
        self.abandon()
        if _is_on_sound(point):  # Its menu acts at the playhead.
            self._context.playback.seek(self._scale.time(point.x()))
        layout = self._tracks.layout_at(point.y())
        if layout is None or layout.track.hidden:
            return
        line = self._line_at(point)
        if line is None:
            self._session.select(layout.track.id)
        elif line.id not in self._session.selection:
            self._session.select(layout.track.id, [line.id])

    def _double_click(self, point: QPoint) -> None:
        layout = self._tracks.layout_at(point.y())
        if layout and self._button_at(point, layout):
            self._press(point, Qt.KeyboardModifier.NoModifier)
        elif layout and not layout.track.hidden:
            self.action_requested.emit(self._double_click_action(point))

    def _double_click_action(self, point: QPoint) -> str:
        if point.x() < HEADER_WIDTH:
            return "rename_track"
        return "edit_text" if self._line_at(point) else "add_line"

    def _move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        if self.gesture:
            self._scroll_towards(point.x())
            self.gesture.move(point, modifiers)
            self._viewport.update()
        else:
            hit = self._hit_at(point)
            is_on_edge = hit is not None and hit.part != "body"
            if _is_on_sound(point) and self._session.video:
                is_on_edge = quiet_edge_at(self._session.video, self._scale, point.x()) is not None
            self._viewport.setCursor(Qt.CursorShape.SizeHorCursor if is_on_edge else Qt.CursorShape.ArrowCursor)

    def _scroll_towards(self, x: int) -> None:
        """The further a drag goes past either side of the tracks, the faster they scroll."""
        past_left = min(0, x - HEADER_WIDTH)
        past_right = max(0, x - self._viewport.width() + _SLACK_PIXELS)
        self.scroll_requested.emit(self._scale.left_ms + (past_left + past_right) * self._scale.ms_per_pixel / 2)

    def _tip(self, point: QPoint) -> str:
        layout = self._tracks.layout_at(point.y())
        if layout is None:
            if RULER_HEIGHT <= point.y() < SOUND_TOP and self._context.shots.cuts_ms:
                return "The marks across the frames are shot changes."
            return _SOUND_TIP if SOUND_TOP <= point.y() < TRACKS_TOP else ""
        if point.x() < HEADER_WIDTH:
            button = self._button_at(point, layout)
            return _BUTTON_TIPS[button] if button else _track_tip(layout.track, self._session.workspace)
        line = self._line_at(point)
        return (
            _line_tip(line, self._context.times, layout.flags.get(line.id, ""), self._session.diagnostics.threshold)
            if line
            else ""
        )


def _is_on_sound(point: QPoint) -> bool:
    return point.x() >= HEADER_WIDTH and SOUND_TOP <= point.y() < TRACKS_TOP


def _with_lines_between(track: Track, line_ids: frozenset[str]) -> list[str]:
    indices = [index for index, line in enumerate(track.utterances) if line.id in line_ids]
    return [line.id for line in track.utterances[indices[0] : indices[-1] + 1]]


def _line_tip(line: Utterance, times: TimeDisplay, flag: str, threshold: float) -> str:
    parts = [f"{times.format(line.start_ms)} to {times.format(line.end_ms)}", line.text, flag]
    parts += details_of(line).witnesses or ()
    if details_of(line).evidence is not None:
        parts.append(verdict(line, threshold))
    return "\n".join(filter(None, parts))


def _track_tip(track: Track, workspace: str) -> str:
    if workspace == COMMENTATE:
        return track.name
    facts = [
        f"{key.replace('_', ' ')}: {value}" for key, value in track.origin.items() if key not in _TOO_LONG_FOR_A_TIP
    ]
    return "\n".join([track.name, *facts])
