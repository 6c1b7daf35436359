"""The mouse over the timeline: what is under it, and which gesture a press begins."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from commentary_studio.app.timeline.geometry import HEADER_WIDTH, TrackLayout
from commentary_studio.app.timeline.gestures import Drag, Gesture, Part, Scrub, Sweep
from commentary_studio.app.timeline.headers import HEADER_BUTTONS, header_button
from commentary_studio.app.widgets.building import plain_tip
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.evidence import EVIDENCE
from commentary_studio.core.domain.evidence_wording import verdict
from commentary_studio.core.jobs.lines import TIMING_SCORES

if TYPE_CHECKING:
    from commentary_studio.app.timeline.view import Timeline

_EDGE_PIXELS = 6
_BUTTON_TIPS = {"speak": "Speak this track during playback", "hide": "Hide or show", "lock": "Lock or unlock"}


class Pointer(QObject):
    def __init__(self, timeline: "Timeline") -> None:
        super().__init__(timeline)
        self._timeline, self._session = timeline, timeline.session
        self.gesture: Gesture | None = None
        timeline.viewport().setMouseTracking(True)
        timeline.viewport().installEventFilter(self)
        self._session.video_changed.connect(self.abandon)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self._tip(event.pos())), self._timeline)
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
        self._timeline.viewport().update()

    def _line_at(self, point: QPoint) -> tuple[Utterance, Part] | None:
        layout, scale = self._timeline.layout_at(point.y()), self._timeline.scale
        if layout is None or layout.track.hidden or point.x() < HEADER_WIDTH:
            return None
        y = point.y() - self._timeline.track_top(layout.track.id)
        near = layout.between(scale.time(point.x() - 2), scale.time(point.x() + 2))
        under = [layout.track.utterances[i] for i in near if 0 <= y - layout.rows(i)[0] < layout.rows(i)[1]]
        if not under:
            return None
        line = max(under, key=lambda line: line.start_ms <= scale.time(point.x()) < line.end_ms)
        left, right = scale.x(line.start_ms), scale.x(line.end_ms)
        edge = min(_EDGE_PIXELS, (right - left) // 4)
        return line, "start" if point.x() < left + edge else "end" if point.x() > right - edge else "body"

    def _button_at(self, point: QPoint, layout: TrackLayout) -> str | None:
        top = self._timeline.track_top(layout.track.id)
        return next((name for name in HEADER_BUTTONS if header_button(name, top).contains(point)), None)

    def _press(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self._session.settling.emit()
        layout = self._timeline.layout_at(point.y())
        if point.x() < HEADER_WIDTH:
            if layout and (button := self._button_at(point, layout)):
                self._timeline.button_pressed.emit(button, layout.track.id)
            elif layout and not layout.track.hidden:
                self._session.select(layout.track.id)
        elif layout is None or layout.track.hidden:
            self.gesture = Scrub(self._timeline, point)
            self.gesture.move(point, modifiers)
        else:
            self._press_on_track(point, modifiers, layout)

    def _press_on_track(self, point: QPoint, modifiers: Qt.KeyboardModifier, layout: TrackLayout) -> None:
        session, track, hit = self._session, layout.track, self._line_at(point)
        chosen = session.selection if session.track is track else frozenset()
        adding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if hit is None:
            self.gesture = Sweep(self._timeline, point, layout, chosen if adding else frozenset())
        elif adding:
            session.select(track.id, chosen ^ {hit[0].id})
        elif modifiers & Qt.KeyboardModifier.ShiftModifier:
            marked = [index for index, line in enumerate(track.utterances) if line.id in chosen or line is hit[0]]
            session.select(track.id, [line.id for line in track.utterances[marked[0] : marked[-1] + 1]])
        else:
            self.gesture = Gesture(self._timeline, point)  # Keeps the view still while the selection changes.
            session.select(track.id, chosen if hit[0].id in chosen else [hit[0].id])
            self.gesture = Drag(self._timeline, point, *hit)

    def _select_for_menu(self, point: QPoint) -> None:
        self.abandon()
        layout, hit = self._timeline.layout_at(point.y()), self._line_at(point)
        if layout and not layout.track.hidden and not (hit and hit[0].id in self._session.selection):
            self._session.select(layout.track.id, [hit[0].id] if hit else ())

    def _double_click(self, point: QPoint) -> None:
        layout = self._timeline.layout_at(point.y())
        if layout and self._button_at(point, layout):
            self._press(point, Qt.KeyboardModifier.NoModifier)
        elif layout and not layout.track.hidden:
            action = "rename_track" if point.x() < HEADER_WIDTH else "edit_text" if self._line_at(point) else "add_line"
            self._timeline.action_requested.emit(action)

    def _move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        timeline = self._timeline
        if self.gesture:
            beyond = min(0, point.x() - HEADER_WIDTH) + max(0, point.x() - timeline.viewport().width() + 2)
            timeline.scroll_to(timeline.scale.left_ms + beyond * timeline.scale.ms_per_pixel / 2)
            self.gesture.move(point, modifiers)
            timeline.viewport().update()
        else:
            hit = self._line_at(point)
            timeline.viewport().setCursor(
                Qt.CursorShape.SizeHorCursor if hit and hit[1] != "body" else Qt.CursorShape.ArrowCursor
            )

    def _tip(self, point: QPoint) -> str:
        layout, hit = self._timeline.layout_at(point.y()), self._line_at(point)
        if layout and hit:
            line = hit[0]
            times = f"{short_clock(line.start_ms)} to {short_clock(line.end_ms)}"
            checked = verdict(line) if EVIDENCE in line.details else ""
            return "\n".join(filter(None, (times, line.text, layout.flags.get(line.id), checked)))
        if layout and point.x() < HEADER_WIDTH:
            origin = "".join(
                f"\n{name.replace('_', ' ')}: {value}"
                for name, value in layout.track.origin.items()
                if name != TIMING_SCORES
            )
            return _BUTTON_TIPS.get(self._button_at(point, layout) or "", layout.track.name + origin)
        return ""
