"""The frames that a claim was drafted from and checked against. Choosing one takes the playhead there."""

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.timeline.filmstrip import Filmstrip
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.media.reader import VideoReader

_DRAFTED = "Drafted from"
_CHECKED = "Checked against"
_LARGEST = QSize(180, 96)
_MARGIN = 3
_MOST_OF_EACH = 12  # An imported file may name any number.
_BOX_COLOUR = "#ffe14d"  # It lies on the picture, so it is the same in either theme.
_TIME_ROLE = Qt.ItemDataRole.UserRole
_OWN_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right)
_Box = tuple[float, float, float, float]
_Index = QModelIndex | QPersistentModelIndex


class FrameStrip(QListWidget):
    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self._reader: VideoReader | None = None
        self._film: Filmstrip | None = None
        self._times: list[int] = []
        self._finding: Finding | None = None
        self.picture_size = QSize(128, _LARGEST.height())
        self.setAccessibleName("Frames")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setItemDelegate(_FramePainter(self))
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(self.tile_size().height() + self.horizontalScrollBar().sizeHint().height())
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: playback.seek(item.data(_TIME_ROLE)))
        playback.changed.connect(self._follow_file)
        self._follow_file()

    def event(self, event: QEvent) -> bool:
        """While it has the focus, the arrows choose a frame here and do not step the video."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS and not event.modifiers():
            event.accept()
            return True
        return super().event(event)

    def show_finding(self, finding: Finding | None) -> None:
        self.clear()
        self._finding = finding
        frames = _frames_of(finding) if finding else []
        self._times = [time_ms for time_ms, _ in frames]
        for time_ms, role in frames:
            item = QListWidgetItem(f"{role}\n{short_clock(time_ms)}", self)
            item.setData(_TIME_ROLE, time_ms)
            item.setToolTip("Go to this frame")

    def box_at(self, time_ms: int) -> _Box | None:
        """The box is of the first frame that was checked. In the others, the subject may be elsewhere."""
        finding = self._finding
        if finding is None:
            return None
        times_ms = finding.checked_ms or finding.drafted_ms
        return finding.box if times_ms and time_ms == times_ms[0] else None

    def tile_size(self) -> QSize:
        metrics = self.fontMetrics()
        width = max(self.picture_size.width(), metrics.horizontalAdvance(_CHECKED))
        return QSize(width + 2 * _MARGIN, _LARGEST.height() + 2 * metrics.lineSpacing() + 3 * _MARGIN)

    def images(self) -> list[QImage | None]:
        """There is None in place of a frame that is still being decoded, or that the video lacks."""
        return self._film.images(self._times) if self._film else [None for _ in self._times]

    def lacks(self, time_ms: int) -> bool:
        return self._film is None or time_ms >= self._film.duration_ms

    def stop_decoding(self) -> None:
        if self._film:
            self._film.close()
        self._film = None
        self._reader = None

    def _follow_file(self) -> None:
        reader = self._playback.reader
        if reader is self._reader:
            return
        self.stop_decoding()
        self._reader = reader
        if reader:
            shape = QSize(reader.info.width, reader.info.height)
            self.picture_size = shape.scaled(_LARGEST, Qt.AspectRatioMode.KeepAspectRatio)
            self._film = Filmstrip(reader.path, reader.info, _LARGEST.height(), self.devicePixelRatioF())
            self._film.arrived.connect(self._repaint)
        self.doItemsLayout()

    def _repaint(self) -> None:
        self.viewport().update()


def _frames_of(finding: Finding) -> list[tuple[int, str]]:
    """Each frame's time and role, in time order."""
    frames = {
        (time_ms, role)
        for role, times in ((_DRAFTED, finding.drafted_ms), (_CHECKED, finding.checked_ms))
        for time_ms in times[:_MOST_OF_EACH]
        if 0 <= time_ms <= LONGEST_MS
    }
    return sorted(frames)


class _FramePainter(QStyledItemDelegate):
    def __init__(self, strip: FrameStrip) -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._strip.tile_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        tile = option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        picture_area = QRect(tile.topLeft(), self._strip.picture_size)
        picture_area.moveCenter(QRect(tile.topLeft(), QSize(tile.width(), _LARGEST.height())).center())
        caption_area = tile.adjusted(0, _LARGEST.height() + _MARGIN, 0, _MARGIN)
        painter.save()
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            painter.fillRect(option.rect, QColor(colours().selection))
        painter.setPen(QColor(colours().text))
        painter.drawText(caption_area, Qt.AlignmentFlag.AlignHCenter, index.data())
        self._draw_picture(painter, picture_area, index)
        painter.restore()

    def _draw_picture(self, painter: QPainter, area: QRect, index: _Index) -> None:
        time_ms = index.data(_TIME_ROLE)
        image = self._strip.images()[index.row()]
        if image is None:
            painter.fillRect(area, QColor(colours().border))
            if self._strip.lacks(time_ms):
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, "No picture")
            return
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, image)
        if box := self._strip.box_at(time_ms):
            _draw_box(painter, area.adjusted(1, 1, -1, -1), box)


def _draw_box(painter: QPainter, area: QRect, box: _Box) -> None:
    left, top, right, bottom = (min(max(share, 0), 1) for share in box)
    outline = QRectF(
        area.left() + left * area.width(),
        area.top() + top * area.height(),
        (right - left) * area.width(),
        (bottom - top) * area.height(),
    )
    painter.setPen(QPen(QColor(_BOX_COLOUR), 2))
    painter.drawRect(outline)
