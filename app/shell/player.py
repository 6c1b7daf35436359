"""The picture, with the current line as its subtitle, and the transport under it."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QFocusEvent,
    QFont,
    QFontDatabase,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtMultimediaWidgets import QGraphicsVideoItem
from PySide6.QtWidgets import (
    QComboBox,
    QGraphicsScene,
    QGraphicsView,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QToolBar,
    QWidget,
)

from commentary_studio.app.services.playback import RATES, Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.widgets.building import NO_MARGINS, configured, plain_label, vbox
from commentary_studio.app.widgets.subtitle_painting import draw_subtitle
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.direction import as_directed
from commentary_studio.core.domain.subtitles import with_label
from commentary_studio.core.export.subtitle_look import look_of

_CENTRED_WRAP = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_NOTICE_COLOUR = "#b8bec8"  # It lies on black in either theme.
_LIVE_COLOUR = "#c62828"
_WAITING_COLOUR = "#4a505a"
_ROOMY_WIDTH = 600  # A narrower player leaves out its length and its volume.
_TRANSPORT_ACTIONS = ("previous_line", "frame_back", "play", "frame_on", "next_line", "loop")


class Picture(QGraphicsView):
    """This is a graphics view, since nothing can be drawn over a QVideoWidget."""

    double_clicked = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self.subtitle = ""
        self._count = 0
        self.video_item = QGraphicsVideoItem()
        self.setScene(QGraphicsScene(self))
        self.scene().addItem(self.video_item)
        self.setAccessibleName("Video")
        self.setBackgroundBrush(QColor("black"))
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setMinimumSize(240, 120)
        playback.file.player.setVideoOutput(self.video_item)
        playback.changed.connect(self._show_file)
        playback.picture_changed.connect(self.viewport().update)
        for signal in (playback.moved, session.edited, session.selection_changed, session.diagnostics.drag_changed):
            signal.connect(self._update_subtitle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.video_item.setSize(self.viewport().size())
        self.setSceneRect(self.viewport().rect())
        super().resizeEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        area = self.viewport().rect()
        if self._playback.is_live:
            self._draw_live(painter, area)
        elif self._playback.file.own_picture:
            _draw_fitted(painter, area, self._playback.file.own_picture.image)
        elif notice := self._missing_picture_notice():
            painter.setPen(QColor(_NOTICE_COLOUR))
            painter.drawText(area.adjusted(20, 0, -20, -60), _CENTRED_WRAP, notice)
        if self.subtitle:
            draw_subtitle(painter, self._picture_area(), self.subtitle, look_of(self._session.project))
        if self._count:
            self._draw_count(painter, area)

    def show_count(self, count: int) -> None:
        """Shows the seconds left before a recording starts. Zero hides them."""
        self._count = count
        self.viewport().update()

    def _missing_picture_notice(self) -> str:
        video = self._session.video
        if video and video.match and not video.path:
            return f"{video.name}\n\nThere is no video, so it plays on a clock."
        if video is None or self._playback.reader is not None:
            return ""
        reason = f"The video cannot be opened at\n{video.path}" if video.path else "This commentary has no video file."
        return f"{reason}\n\nChoose File ▸ Relink Video to find it."

    def _draw_live(self, painter: QPainter, area: QRect) -> None:
        _draw_fitted(painter, area, self._playback.live.picture)
        is_flowing = self._playback.playing
        text = "LIVE" if is_flowing else "Waiting for the picture"
        badge = painter.boundingRect(area.adjusted(18, 13, 0, 0), Qt.AlignmentFlag.AlignLeft, text)
        painter.fillRect(badge.adjusted(-8, -3, 8, 3), QColor(_LIVE_COLOUR if is_flowing else _WAITING_COLOUR))
        painter.setPen(QColor("white"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)

    def _draw_count(self, painter: QPainter, area: QRect) -> None:
        font = QFont(self.font())
        font.setPixelSize(area.height() // 3)
        painter.fillRect(area, QColor(0, 0, 0, 140))
        painter.setFont(font)
        painter.setPen(QColor("white"))
        painter.drawText(area, _CENTRED_WRAP, str(self._count))

    def _picture_area(self) -> QRect:
        """A subtitle lies where an export would put it, unless the picture is too narrow here to read it."""
        area = self.viewport().rect()
        info = self._playback.reader.info if self._playback.reader else None
        return _fitted(QSize(info.width, info.height), area) if info and info.width > info.height else area

    def _show_file(self) -> None:
        self.video_item.setVisible(self._playback.reader is not None and not self._playback.file.own_picture)
        self.viewport().update()

    def _update_subtitle(self) -> None:
        now_ms = self._playback.position_ms
        lines = self._session.track.utterances if self._session.track else ()
        if dragged := self._session.diagnostics.dragged:
            lines = tuple(dragged.get(line.id, line) for line in lines)
        current = [line for line in lines if line.start_ms <= now_ms < line.end_ms and line.review != "rejected"]
        subtitle = "\n".join(as_directed(with_label(line).text, self._session.track) for line in current)
        if subtitle != self.subtitle:
            self.subtitle = subtitle
            self.viewport().update()


def _fitted(size: QSize, area: QRect) -> QRect:
    place = QRect(area.topLeft(), size.scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    place.moveCenter(area.center())
    return place


def _draw_fitted(painter: QPainter, area: QRect, image: QImage) -> None:
    painter.drawImage(_fitted(image.size(), area), image)


class _Clock(QLineEdit):
    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # After the click, so that typing replaces the time.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clearFocus()
        else:
            super().keyPressEvent(event)


class Player(QWidget):
    def __init__(
        self, session: Session, playback: Playback, times: TimeDisplay, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self._times = times
        self.picture = Picture(session, playback)
        self.picture.double_clicked.connect(actions["full_screen"].trigger)
        self.clock = configured(_Clock(), objectName="clock", accessibleName="Time", toolTip="Type a time to go there")
        self.clock.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.clock.returnPressed.connect(self._go_to_typed)
        self.clock.editingFinished.connect(self._refresh)
        self._length = plain_label(style="faint")
        for part in (self.clock, self._length):
            part.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.rate = configured(
            QComboBox(), accessibleName="Playback speed", toolTip="Playback speed", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.rate.addItems([f"{rate:g}×" for rate in RATES])
        self.rate.activated.connect(lambda index: playback.set_rate(RATES[index]))
        self.setLayout(
            vbox(self.picture, self._transport(actions), spacing=0, margins=NO_MARGINS, stretch=self.picture)
        )
        for signal in (playback.moved, playback.changed, session.edited, times.changed):
            signal.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for part in self._spare:
            part.setVisible(self.width() >= _ROOMY_WIDTH)

    def begin_typing_time(self) -> None:
        self.clock.setFocus()

    def _go_to_typed(self) -> None:
        with self._session.messages.refusing():
            time_ms = self._times.parse(self.clock.text())
            if time_ms > self._playback.end_ms:
                raise StudioError(f"The video ends at {self._times.format(self._playback.end_ms)}.")
            if not self._session.is_recording:
                self._playback.seek(time_ms)
        self.clock.clearFocus()
        self._refresh()

    def _transport(self, actions: Mapping[str, QAction]) -> QToolBar:
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar = QToolBar(iconSize=QSize(20, 20))
        bar.addActions([actions[name] for name in _TRANSPORT_ACTIONS])
        bar.addWidget(self.clock)
        self._spare = [bar.addWidget(self._length)]
        bar.addWidget(spacer)
        bar.addWidget(self.rate)
        bar.addAction(actions["mute"])
        self._spare.append(bar.addWidget(self._volume_slider()))
        bar.addAction(actions["full_screen"])
        return bar

    def _volume_slider(self) -> QSlider:
        """Its value is squared, so that equal steps sound about equal."""
        slider = configured(QSlider(Qt.Orientation.Horizontal), maximum=100, value=100, toolTip="The video's volume")
        slider.setAccessibleName("The video's volume")
        slider.setFixedWidth(70)
        slider.valueChanged.connect(lambda value: self._playback.set_volume((value / 100) ** 2))
        return slider

    def _refresh(self) -> None:
        playback = self._playback
        self._length.setText(f"/ {'live' if playback.is_live else self._times.format(playback.end_ms, 0)}")
        self.clock.setFixedWidth(self.clock.fontMetrics().horizontalAdvance(self._times.widest(2)) + 12)
        if not self.clock.hasFocus():
            self.clock.setText(self._times.format(playback.position_ms, 2))
        self.rate.setCurrentIndex(RATES.index(abs(playback.rate)))
