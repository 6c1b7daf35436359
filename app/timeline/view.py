"""The timeline widget: its scrolling, its zoom, and the order in which its parts are drawn."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolBar

from commentary_studio.app.services.listening import Listening
from commentary_studio.app.services.marked_range import MarkedRange
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import COMMENTATE, Session
from commentary_studio.app.services.shots import Shots
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.services.viewings import Viewings
from commentary_studio.app.timeline.filmstrip import Filmstrip
from commentary_studio.app.timeline.geometry import (
    FILM_HEIGHT,
    HEADER_WIDTH,
    RULER_HEIGHT,
    TRACK_HEIGHT,
    TRACKS_TOP,
    Scale,
    TrackLayout,
)
from commentary_studio.app.timeline.gestures import DragPreview, Gesture, GestureContext
from commentary_studio.app.timeline.line_painting import LinePainter
from commentary_studio.app.timeline.painting import TimelinePainter
from commentary_studio.app.timeline.pointer import Pointer
from commentary_studio.app.timeline.sound_lane import SoundLanePainter
from commentary_studio.app.timeline.track_stack import TrackStack
from commentary_studio.app.timeline.waveform import Wave, score_wave, take_waves, tape_wave
from commentary_studio.app.widgets.building import LARGEST_INT
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.domain.quiet import joined_spans
from commentary_studio.core.recording.tape import TapeWriter

_FINEST_MS_PER_PIXEL = 1.0
_OPENING_MS_PER_PIXEL = 55  # With more, lines are too narrow to read.
_OVERRUN_ROOM_MS = 10_000  # The room ahead of a playhead that a recording has taken past the end.
_END_MARGIN = 1.02  # The view reaches a little past the end, so that the last line can be trimmed.
_ZOOM_PER_NOTCH = 1.25
_WHEEL_NOTCH = 120  # In Qt's eighths of a degree.
_JUMP_PIXELS = 50  # A playhead that moves further at once was sent there by the user.
_LEAD_IN = 0.1  # The share of the view that lies before a playhead that is scrolled to.
_TAPE_LAG_MS = 1500  # Recorded sound may arrive this long after the playhead has passed.
_FIRST_VIEWING_HINT = "Press Record for your first viewing. If you play the video before that, it is noted."
_EMPTY_HINT = "No commentary yet. You can drop a subtitle file here."
_HIDDEN_HINT = "This video's tracks are hidden."
_WAITING_HINT = "Lines will appear here as they are made."


class Timeline(QAbstractScrollArea):
    button_pressed = Signal(str, str)  # A header button's name, and its track's id.
    action_requested = Signal(str)

    def __init__(
        self,
        session: Session,
        playback: Playback,
        listening: Listening,
        marked: MarkedRange,
        shots: Shots,
        times: TimeDisplay,
        viewings: Viewings,
    ) -> None:
        super().__init__()
        self._viewings = viewings
        self._shots = shots
        self._times = times
        self._listening = listening
        self._marked = marked
        self._known_track_ids: set[str] = set()
        self.session = session
        self.playback = playback
        self.scale = Scale()
        self.spoken_track_id = ""
        self.awaits_lines = False
        self.filmstrip: Filmstrip | None = None
        self._is_recording = False
        self._recording_track_id = ""
        self._tape: TapeWriter | None = None
        self._playhead_x = 0
        self._fitting = True  # Until the user zooms, the view follows the window's width.
        self._tracks = TrackStack(session, self.scale, self.verticalScrollBar())
        self._pointer = Pointer(self.viewport(), GestureContext(session, playback, self._tracks, marked, shots, times))
        self.setAccessibleName("Timeline")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumHeight(TRACKS_TOP + TRACK_HEIGHT + 16)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._connect()

    def _connect(self) -> None:
        self._pointer.button_pressed.connect(self.button_pressed)
        self._pointer.action_requested.connect(self.action_requested)
        self._pointer.scroll_requested.connect(self.scroll_to)
        self.session.video_changed.connect(self.restore_view)
        self.session.leaving_video.connect(self._remember_view)
        self.session.edited.connect(self._refresh)
        self.session.edited.connect(self._reveal_new_track)
        self._listening.changed.connect(self.viewport().update)
        for signal in (self._marked.changed, self._shots.changed, self._times.changed, self.session.workspace_changed):
            signal.connect(self.viewport().update)
        self.session.diagnostics.changed.connect(self.viewport().update)
        self.session.selection_changed.connect(self._reveal_track)
        self.session.closing.connect(self._close_filmstrip)
        self.playback.moved.connect(self._follow_playhead)
        self.playback.changed.connect(self._follow_file)

    @property
    def shows_scores(self) -> bool:
        return self._tracks.shows_scores

    def layouts(self) -> list[TrackLayout]:
        return self._tracks.layouts()

    def track_top(self, track_id: str) -> int:
        return self._tracks.top(track_id)

    def show_recording(self, active: bool, track_id: str, tape: TapeWriter | None) -> None:
        """While there is a tape, its waveform grows on the track that is being recorded."""
        self._is_recording = active
        self._recording_track_id = track_id
        self._tape = tape
        self.viewport().update()

    def add_corner_buttons(self, actions: Sequence[QAction]) -> None:
        """In the blank above the headers."""
        bar = QToolBar(self, iconSize=QSize(18, 18))
        bar.addActions(actions)
        bar.setGeometry(2, RULER_HEIGHT, HEADER_WIDTH - 6, FILM_HEIGHT)

    def toggle_scores(self) -> None:
        self._tracks.toggle_scores()
        self._refresh()

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Keeps the time under `x` in its place. By default that is the playhead, or else the middle of the view."""
        if x is None:
            playhead_x = self.scale.x(self.playback.position_ms)
            x = playhead_x if self._is_in_view(playhead_x) else HEADER_WIDTH + self._tracks_width() / 2
        anchor_ms = self.scale.time(x)
        self._fitting = False
        self._set_zoom(self.scale.ms_per_pixel / factor)
        self.scroll_to(anchor_ms - (x - HEADER_WIDTH) * self.scale.ms_per_pixel)

    def zoom_to_fit(self) -> None:
        self.zoom(1e-9)  # Zooming out stops when the whole video is in view.

    def scroll_to(self, left_ms: float) -> None:
        self.horizontalScrollBar().setValue(round(min(max(0, left_ms), LARGEST_INT)))

    def restore_view(self) -> None:
        self._known_track_ids = {track.id for track in self.session.tracks}
        stored = self.session.view_state("timeline")
        self._fitting = not isinstance(stored, list)
        self._refresh()
        left_ms = 0
        if isinstance(stored, list):
            left_ms, ms_per_pixel = stored
            self._set_zoom(ms_per_pixel)
        self.scroll_to(left_ms)

    def sizeHint(self) -> QSize:
        return QSize(900, TRACKS_TOP + 3 * TRACK_HEIGHT + 20)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.scale.left_ms = self.horizontalScrollBar().value()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        x = event.position().x()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(_ZOOM_PER_NOTCH ** (turn.y() / _WHEEL_NOTCH), max(x, HEADER_WIDTH))
        elif x < HEADER_WIDTH:
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() - turn.y() // 4)
        else:
            self.scroll_to(self.scale.left_ms - (turn.x() or turn.y()) * self.scale.ms_per_pixel)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.viewport().rect()
        dirty = event.rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(dirty, QColor(colours().base))
            if self.session.video is None:
                return
            draw = TimelinePainter(painter, self.scale, area, dirty, self._times)
            draw_sound = SoundLanePainter(painter, self.scale, area, dirty)
            draw_lines = LinePainter(
                painter,
                self.scale,
                area.width(),
                dirty,
                self.session.diagnostics.spoken_lengths,
                shows_reviews=self.session.workspace != COMMENTATE,
            )
            chosen = joined_spans(self.session.video.notes.quiet_ms)
            painter.setClipRect(area.adjusted(0, TRACKS_TOP, 0, 0))
            self._paint_tracks(draw, draw_lines, dirty)
            painter.setClipRect(area)
            draw.ruler()
            if not self._viewings.hides_what_is_coming:
                if self.filmstrip:
                    draw.film(self.filmstrip, self._shots.cuts_ms)
                draw.shot_changes(self._shots.cuts_ms)
                draw_sound.lane(self._listening, chosen, self.session.video.duration_ms or 0)
                draw_sound.over_tracks(self._listening.soundtrack.speech, chosen)
            self._paint_marks(draw)
            draw.header_frame()
            draw_sound.header(self._listening, has_sound=self.playback.sound_stream is not None)
            draw.playhead(self.playback.position_ms)
            if event.rect() == self.viewport().rect():  # A zoom may have moved it.
                self._playhead_x = self.scale.x(self.playback.position_ms)

    def _paint_marks(self, draw: TimelinePainter) -> None:
        if self._marked.span:
            draw.marked_range(self._marked.span)
        gesture = self._pointer.gesture
        if gesture and gesture.band and gesture.band.top() < TRACKS_TOP:
            draw.selection_band(gesture.band)
        preview = gesture.preview() if gesture else None
        if preview and self._tracks.layout(preview.track_id):
            line_id, span = next(iter(preview.spans.items()))
            draw.drag_label(
                span, self.session.diagnostics.drag_flags.get(line_id, ""), self.track_top(preview.track_id)
            )

    def _paint_tracks(self, draw: TimelinePainter, draw_lines: LinePainter, dirty: QRect) -> None:
        tops = {layout: self.track_top(layout.track.id) for layout in self.layouts()}
        shown = {layout: top for layout, top in tops.items() if -TRACK_HEIGHT < top <= dirty.bottom()}
        for layout, top in shown.items():
            self._paint_track(draw, draw_lines, layout, top)
        if self._pointer.gesture:
            self._paint_gesture(draw, draw_lines, self._pointer.gesture)
        for layout, top in shown.items():
            track = layout.track
            draw.header(
                layout,
                top,
                current=track is self.session.track,
                spoken=track.id == self.spoken_track_id,
                is_plain=self.session.workspace == COMMENTATE,
                failed=self.session.is_failed(track),
            )
        if not tops and not self._is_recording:
            draw.hint(self._empty_hint())

    def _paint_track(self, draw: TimelinePainter, draw_lines: LinePainter, layout: TrackLayout, top: int) -> None:
        is_current = layout.track is self.session.track
        draw.track_background(layout, top, current=is_current)
        if layout.track.hidden:
            return
        draw_lines.track(layout, top, self.session.selection if is_current else frozenset())
        if layout.has_waves:
            draw.waves(self._waves(layout), top + TRACK_HEIGHT - 3)

    def _paint_gesture(self, draw: TimelinePainter, draw_lines: LinePainter, gesture: Gesture) -> None:
        source = self._tracks.layout(self.session.track.id) if self.session.track else None
        if source is None:
            return
        preview = gesture.preview()
        if preview and self._tracks.layout(preview.track_id):
            self._paint_dragged_lines(draw_lines, source, preview)
        if gesture.guide_ms is not None:
            draw.snap_guide(gesture.guide_ms)
        if gesture.band:
            draw.selection_band(gesture.band)

    def _paint_dragged_lines(self, draw_lines: LinePainter, source: TrackLayout, preview: DragPreview) -> None:
        first_ms = self.scale.time(HEADER_WIDTH)
        last_ms = self.scale.time(self.viewport().width())
        for index, line in enumerate(source.track.utterances):
            if line.id not in preview.spans:
                continue
            start_ms, end_ms = preview.spans[line.id]
            if end_ms > first_ms and start_ms < last_ms:
                draw_lines.fade(self._tracks.rect(source.track.id, line.start_ms, line.end_ms))
                top = self.track_top(preview.track_id)
                is_flagged = line.id in self.session.diagnostics.drag_flags
                draw_lines.box(source, index, top, (start_ms, end_ms), selected=True, flagged=is_flagged)

    def _waves(self, layout: TrackLayout) -> list[Wave]:
        waves = [score_wave(layout.scores)]
        if takes := self.session.contents.takes(layout.track.id):
            waves += take_waves(takes, self.session.sounds)
        if self._tape and layout.track.id == self._recording_track_id:
            waves.append(tape_wave(self._tape))
        return waves

    def _empty_hint(self) -> str:
        if self.awaits_lines:
            return _WAITING_HINT
        if self._viewings.is_first_viewing_due:
            return _FIRST_VIEWING_HINT
        return _HIDDEN_HINT if self.session.video and self.session.video.tracks else _EMPTY_HINT

    def _is_in_view(self, x: int) -> bool:
        return HEADER_WIDTH <= x <= self.viewport().width()

    def _tracks_width(self) -> int:
        return max(50, self.viewport().width() - HEADER_WIDTH)

    def _scrollable_ms(self) -> float:
        end_ms = self.playback.end_ms
        if self.playback.position_ms > end_ms:
            end_ms = self.playback.position_ms + _OVERRUN_ROOM_MS
        return max(1000, end_ms) * _END_MARGIN

    def _set_zoom(self, ms_per_pixel: float) -> None:
        whole_ms = self._scrollable_ms()
        width = self._tracks_width()
        self.scale.ms_per_pixel = max(_FINEST_MS_PER_PIXEL, min(ms_per_pixel, whole_ms / width))
        page_ms = width * self.scale.ms_per_pixel
        bar = self.horizontalScrollBar()
        bar.setRange(0, int(min(max(0, whole_ms - page_ms), LARGEST_INT)))
        bar.setPageStep(int(min(page_ms, LARGEST_INT)))
        bar.setSingleStep(bar.pageStep() // 10)
        self.viewport().update()

    def _refresh(self) -> None:
        self._set_zoom(_OPENING_MS_PER_PIXEL if self._fitting else self.scale.ms_per_pixel)
        room = self.viewport().height() - TRACKS_TOP
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, sum(layout.height for layout in self.layouts()) - room))
        bar.setPageStep(max(1, room))
        bar.setSingleStep(TRACK_HEIGHT // 2)

    def _remember_view(self) -> None:
        self.session.remember_view(timeline=None if self._fitting else [self.scale.left_ms, self.scale.ms_per_pixel])

    def _reveal_new_track(self) -> None:
        track_ids = [track.id for track in self.session.tracks]
        for track_id in track_ids:
            if track_id not in self._known_track_ids:
                self._reveal(track_id)
        self._known_track_ids = set(track_ids)

    def _reveal_track(self) -> None:
        self._reveal(self.session.track.id if self.session.track else "")

    def _reveal(self, track_id: str) -> None:
        current = next((layout for layout in self.layouts() if layout.track.id == track_id), None)
        if current and not self._pointer.gesture:
            top = self.track_top(current.track.id)
            room_above = top - TRACKS_TOP  # It is negative if the track's top is out of view.
            hidden_below = max(0, top + current.height - self.viewport().height())
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + min(room_above, hidden_below))
        self.viewport().update()

    def _follow_playhead(self, time_ms: int) -> None:
        if self._should_scroll_to(self.scale.x(time_ms)):
            self._refresh()
            self.scroll_to(time_ms - _LEAD_IN * self._tracks_width() * self.scale.ms_per_pixel)
        x = self.scale.x(time_ms)
        height = self.viewport().height()
        for old_or_new_x in (self._playhead_x, x):
            self.viewport().update(old_or_new_x - 6, 0, 15, height)
        if self._tape:
            lag_x = self.scale.x(time_ms - _TAPE_LAG_MS)
            self.viewport().update(lag_x, TRACKS_TOP, x - lag_x, height)
        self._playhead_x = x

    def _should_scroll_to(self, playhead_x: int) -> bool:
        """A user who has scrolled away during playback is left there."""
        if self._is_in_view(playhead_x) or self._pointer.gesture:
            return False
        has_jumped = not self.playback.playing or abs(playhead_x - self._playhead_x) > _JUMP_PIXELS
        return has_jumped or self._is_in_view(self._playhead_x)

    def _follow_file(self) -> None:
        reader = self.playback.reader
        wanted_path = reader.path if reader else None
        shown_path = self.filmstrip.path if self.filmstrip else None
        if wanted_path == shown_path:
            return
        self._close_filmstrip()
        if reader:
            self.filmstrip = Filmstrip(
                reader.path, reader.info, FILM_HEIGHT, self.devicePixelRatioF(), gives_way=self.session.is_hurrying
            )
            self.filmstrip.arrived.connect(self._repaint_film)
        self.viewport().update()

    def _repaint_film(self) -> None:
        self.viewport().update(HEADER_WIDTH, 0, self._tracks_width(), TRACKS_TOP)

    def _close_filmstrip(self) -> None:
        if self.filmstrip:
            self.filmstrip.close()
        self.filmstrip = None
