"""The timeline widget: its scrolling, zoom and drawing."""

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.timeline.filmstrip import Filmstrip
from commentary_studio.app.timeline.geometry import (
    FILM_HEIGHT,
    FINEST_MS_PER_PIXEL,
    HEADER_WIDTH,
    TRACK_HEIGHT,
    TRACKS_TOP,
    Scale,
    TrackLayout,
)
from commentary_studio.app.timeline.painting import TimelinePainter
from commentary_studio.app.timeline.pointer import Pointer
from commentary_studio.app.timeline.waveform import Wave
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.project.sounds import SAMPLES_PER_PEAK
from commentary_studio.core.recording.microphone import BLOCK_SECONDS
from commentary_studio.core.recording.tape import TapeWriter
from commentary_studio.core.teamwork.assignment import Assignment

_OPENING_SPAN_MS = 60_000  # More than this in view, and lines are too narrow to read.
_EMPTY_HINT = "No commentary yet. Press Generate, or drop a subtitle file here."
_WAITING_HINT = "Lines will appear here as they are made."


class Timeline(QAbstractScrollArea):
    button_pressed = Signal(str, str)  # A header button's name, and its track's id.
    action_requested = Signal(str)

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        self.session = session
        self.playback = playback
        self._is_recording = False
        self._recording_track_id = ""
        self._tape: TapeWriter | None = None
        self.scale = Scale()
        self.spoken_track_id = ""
        self.awaits_lines = self.shows_scores = False
        self.filmstrip: Filmstrip | None = None
        self._layouts: dict[str, TrackLayout] = {}
        self._playhead_x = 0
        self._fitting = True  # Until the user zooms, the view follows the window's width.
        self._pointer = Pointer(self)
        self.setAccessibleName("Timeline")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumHeight(TRACKS_TOP + TRACK_HEIGHT + 16)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        session.video_changed.connect(self.restore_view)
        session.leaving_video.connect(self._remember_view)
        session.edited.connect(self._refresh)
        session.flags_changed.connect(self.viewport().update)
        session.selection_changed.connect(self._reveal_track)
        session.closing.connect(self._close_filmstrip)
        playback.moved.connect(self._follow_playhead)
        playback.changed.connect(self._follow_file)

    def sizeHint(self) -> QSize:
        return QSize(900, TRACKS_TOP + 3 * TRACK_HEIGHT + 20)

    def layouts(self) -> list[TrackLayout]:
        known, self._layouts = self._layouts, {}
        for track in self.session.tracks:
            layout, flags = known.get(track.id), self.session.flags(track)
            if layout is None or layout.flags is not flags:
                layout = TrackLayout(track, flags, self.session.doubts(track), with_scores=self.shows_scores)
            self._layouts[track.id] = layout
        return list(self._layouts.values())

    def track_top(self, track_id: str) -> int:
        above = list(self._layouts.values())[: list(self._layouts).index(track_id)]
        return TRACKS_TOP + sum(layout.height for layout in above) - self.verticalScrollBar().value()

    def track_rect(self, track_id: str, start_ms: int, end_ms: int) -> QRect:
        left = self.scale.x(start_ms)
        return QRect(left, self.track_top(track_id), self.scale.x(end_ms) - left, TRACK_HEIGHT)

    def layout_at(self, y: int) -> TrackLayout | None:
        reaching = (layout for layout in self.layouts() if y < self.track_top(layout.track.id) + layout.height)
        return next(reaching, None) if y >= TRACKS_TOP else None

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Keeps the time under `x` in its place; by default that is the playhead, if it is in view."""
        if x is None:
            x = self.scale.x(self.playback.position_ms)
            x = x if HEADER_WIDTH <= x <= self.viewport().width() else HEADER_WIDTH + self._width() / 2
        anchor_ms, self._fitting = self.scale.time(x), False
        self._set_zoom(self.scale.ms_per_pixel / factor)
        self.scroll_to(anchor_ms - (x - HEADER_WIDTH) * self.scale.ms_per_pixel)

    def show_recording(self, active: bool, track_id: str, tape: TapeWriter | None) -> None:
        """While there is a tape, its waveform grows on the track that is being recorded."""
        self._is_recording = active
        self._recording_track_id = track_id
        self._tape = tape
        self.viewport().update()

    def toggle_scores(self) -> None:
        self.shows_scores, self._layouts = not self.shows_scores, {}
        self._refresh()

    def zoom_to_fit(self) -> None:
        self.zoom(1e-9)

    def scroll_to(self, left_ms: float) -> None:
        self.horizontalScrollBar().setValue(round(min(max(0, left_ms), 2**31 - 1)))

    def restore_view(self) -> None:
        view = self.session.view_state("timeline")
        self._fitting = not isinstance(view, list)
        self._refresh()
        if isinstance(view, list):
            self._set_zoom(view[1])
        self.scroll_to(view[0] if isinstance(view, list) else 0)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.scale.left_ms = self.horizontalScrollBar().value()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, x = event.angleDelta(), event.position().x()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.25 ** (turn.y() / 120), max(x, HEADER_WIDTH))
        elif x < HEADER_WIDTH:
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() - turn.y() // 4)
        else:
            self.scroll_to(self.scale.left_ms - (turn.x() or turn.y()) * self.scale.ms_per_pixel)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(colours().base))
            if self.session.video is None:
                return
            draw = TimelinePainter(painter, self.scale, area.width(), event.rect())
            painter.setClipRect(area.adjusted(0, TRACKS_TOP, 0, 0))
            self._paint_tracks(painter, draw, event.rect())
            painter.setClipRect(area)
            draw.ruler()
            if self.filmstrip and not self._is_to_be_unseen():
                draw.film(self.filmstrip)
            painter.fillRect(0, 0, HEADER_WIDTH, TRACKS_TOP, QColor(colours().window))
            painter.fillRect(HEADER_WIDTH - 1, 0, 1, area.height(), QColor(colours().border))
            draw.playhead(self.playback.position_ms, area.height())

    def _paint_tracks(self, painter: QPainter, draw: TimelinePainter, dirty: QRect) -> None:
        layouts, current = self.layouts(), self.session.track
        shown = [
            (layout, top)
            for layout in layouts
            if -TRACK_HEIGHT < (top := self.track_top(layout.track.id)) <= dirty.bottom()
        ]
        for layout, top in shown:
            draw.track(layout, top, self.session.selection, current=layout.track is current)
            if layout.height > TRACK_HEIGHT and not layout.track.hidden:
                scores = Wave(0, 1000 * len(layout.scores), 1000, layout.scores, 100, is_sound=False)
                draw.waves([scores, *self._waves(layout.track.id)], top + TRACK_HEIGHT - 3)
        if current and self._pointer.gesture:
            self._paint_gesture(painter, draw, self._layouts[current.id])
        for layout, top in shown if dirty.left() < HEADER_WIDTH else ():
            draw.header(layout, top, current=layout.track is current, spoken=layout.track.id == self.spoken_track_id)
        if not layouts and not self._is_recording:
            painter.setPen(QColor(colours().faint))
            painter.drawText(
                self.viewport().rect().adjusted(HEADER_WIDTH, TRACKS_TOP, 0, 0),
                Qt.AlignmentFlag.AlignCenter,
                _WAITING_HINT if self.awaits_lines else _EMPTY_HINT,
            )

    def _is_to_be_unseen(self) -> bool:
        """A filmstrip would give away what happens next to someone whose commentary is to be a first viewing."""
        is_assigned = bool(Assignment.of(self.session.project).instructions)
        return self.session.only_track_id is not None or (is_assigned and not self.session.tracks)

    def _waves(self, track_id: str) -> list[Wave]:
        takes = self.session.contents.takes(track_id)
        tape = self._tape
        full = 255 * max([0.02, *(take.peak for take in takes)]) ** 0.5
        waves = [
            Wave(t.start_ms, t.end_ms, SAMPLES_PER_PEAK / t.rate * 1000, self.session.sounds.peaks(t.sound_id), full)
            for t in takes
        ]
        if tape and track_id == self._recording_track_id:
            peaks, step_ms = np.frombuffer(bytes(tape.peaks), np.uint8), BLOCK_SECONDS * 1000
            waves.append(Wave(tape.start_ms, tape.start_ms + round(len(peaks) * step_ms), step_ms, peaks))
        return waves

    def _paint_gesture(self, painter: QPainter, draw: TimelinePainter, source: TrackLayout) -> None:
        gesture, accent = self._pointer.gesture, QColor(colours().accent)
        assert gesture
        track_id, ghosts = gesture.ghosts()
        first_ms, last_ms = self.scale.time(HEADER_WIDTH), self.scale.time(self.viewport().width())
        for index, line in enumerate(source.track.utterances if track_id in self._layouts else ()):
            if line.id in ghosts and ghosts[line.id][1] > first_ms and ghosts[line.id][0] < last_ms:
                painter.setOpacity(0.7)
                painter.fillRect(self.track_rect(source.track.id, line.start_ms, line.end_ms), QColor(colours().window))
                painter.setOpacity(1)
                draw.line(source, index, self.track_top(track_id), ghosts[line.id], selected=True)
        if gesture.guide_ms is not None:
            painter.fillRect(self.scale.x(gesture.guide_ms), 0, 1, self.viewport().height(), accent)
        if gesture.band:
            accent.setAlpha(60)
            painter.fillRect(gesture.band, accent)

    def _width(self) -> int:
        return max(50, self.viewport().width() - HEADER_WIDTH)

    def _set_zoom(self, ms_per_pixel: float) -> None:
        overrun_ms = self.playback.position_ms + 10_000 if self.playback.position_ms > self.playback.end_ms else 0
        reach_ms = max(1000, self.playback.end_ms, overrun_ms) * 1.02
        self.scale.ms_per_pixel = max(FINEST_MS_PER_PIXEL, min(ms_per_pixel, reach_ms / self._width()))
        page_ms, bar = self._width() * self.scale.ms_per_pixel, self.horizontalScrollBar()
        bar.setRange(0, int(min(max(0, reach_ms - page_ms), 2**31 - 1)))
        bar.setPageStep(int(min(page_ms, 2**31 - 1)))
        bar.setSingleStep(bar.pageStep() // 10)
        self.viewport().update()

    def _refresh(self) -> None:
        self._set_zoom(_OPENING_SPAN_MS / self._width() if self._fitting else self.scale.ms_per_pixel)
        room, bar = self.viewport().height() - TRACKS_TOP, self.verticalScrollBar()
        bar.setRange(0, max(0, sum(layout.height for layout in self.layouts()) - room))
        bar.setPageStep(max(1, room))
        bar.setSingleStep(TRACK_HEIGHT // 2)

    def _remember_view(self) -> None:
        self.session.remember_view(timeline=None if self._fitting else [self.scale.left_ms, self.scale.ms_per_pixel])

    def _reveal_track(self) -> None:
        if self.layouts() and self.session.track and not self._pointer.gesture:
            top, bar = self.track_top(self.session.track.id), self.verticalScrollBar()
            bar.setValue(
                bar.value()
                + min(
                    top - TRACKS_TOP,
                    max(0, top + self._layouts[self.session.track.id].height - self.viewport().height()),
                )
            )
        self.viewport().update()

    def _follow_playhead(self, time_ms: int) -> None:
        x, area = self.scale.x(time_ms), self.viewport().rect()
        was_in_view = HEADER_WIDTH <= self._playhead_x <= area.width()
        jumped = not self.playback.playing or abs(x - self._playhead_x) > 50
        # A user who has scrolled away during playback is left there.
        if not HEADER_WIDTH <= x <= area.width() and not self._pointer.gesture and (was_in_view or jumped):
            self._refresh()
            self.scroll_to(time_ms - 0.1 * self._width() * self.scale.ms_per_pixel)
            x = self.scale.x(time_ms)
        for edge in (self._playhead_x, x):
            self.viewport().update(edge - 6, 0, 15, area.height())
        if self._tape:  # The sound arrives a little after the playhead has passed.
            self.viewport().update(
                self.scale.x(time_ms - 1500), TRACKS_TOP, x - self.scale.x(time_ms - 1500), area.height()
            )
        self._playhead_x = x

    def _follow_file(self) -> None:
        reader = self.playback.reader
        if (reader and reader.path) != (self.filmstrip and self.filmstrip.path):
            self._close_filmstrip()
            if reader:
                self.filmstrip = Filmstrip(reader.path, reader.info, FILM_HEIGHT, self.devicePixelRatioF())
                self.filmstrip.arrived.connect(self._repaint_film)
            self.viewport().update()

    def _repaint_film(self) -> None:
        self.viewport().update(HEADER_WIDTH, 0, self._width(), TRACKS_TOP)

    def _close_filmstrip(self) -> None:
        if self.filmstrip:
            self.filmstrip.close()
        self.filmstrip = None
