"""Drawing the parts of the timeline."""

import math
from collections.abc import Sequence, Set

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from commentary_studio.app.timeline.filmstrip import Filmstrip
from commentary_studio.app.timeline.geometry import (
    FILM_HEIGHT,
    HEADER_WIDTH,
    RULER_HEIGHT,
    TRACK_HEIGHT,
    Scale,
    TrackLayout,
)
from commentary_studio.app.timeline.headers import HeaderLook, header_picture
from commentary_studio.app.timeline.waveform import Wave, wave_image
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.base.timecodes import short_clock

_TICK_STEPS_MS = [round(1000 * s) for s in (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)]
_PIXELS_PER_LABEL = 80
_PIXELS_FOR_A_BOX = 60  # With less for each line hardly a word fits, and a track is drawn as one strip.
_DOUBT_WIDTH = 14
_TEXT = int(Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap)


class TimelinePainter:
    """Draws what lies in `dirty`, which is a thin band while only the playhead moves."""

    def __init__(self, painter: QPainter, scale: Scale, width: int, dirty: QRect) -> None:
        self._painter, self._scale, self._width, self._dirty = painter, scale, width, dirty
        self._colours, self._metrics = colours(), painter.fontMetrics()
        self._ink, self._two_rows = QPen(QColor(self._colours.text)), 2 * self._metrics.height()
        self._fills = {kind: QColor(colour) for kind, colour in self._colours.kinds.items()}

    def ruler(self) -> None:
        painter, scale = self._painter, self._scale
        painter.fillRect(0, 0, self._width, RULER_HEIGHT, QColor(self._colours.window))
        least_ms = _PIXELS_PER_LABEL * scale.ms_per_pixel
        step = next((step for step in _TICK_STEPS_MS if step >= least_ms), math.ceil(least_ms / 3_600_000) * 3_600_000)
        painter.setPen(QColor(self._colours.faint))
        first = max(0, scale.time(self._dirty.left()) // step * step)
        for time_ms in range(first, scale.time(self._dirty.right()) + 1, step):
            x, half = scale.x(time_ms), scale.x(time_ms + step / 2)
            painter.drawLine(x, 6, x, RULER_HEIGHT - 1)
            painter.drawLine(half, RULER_HEIGHT - 4, half, RULER_HEIGHT - 1)
            painter.drawText(x + 4, 15, short_clock(time_ms, 1 if step < 1000 else 0))

    def film(self, strip: Filmstrip) -> None:
        scale = self._scale
        tile_ms = strip.tile_width * scale.ms_per_pixel
        grain_ms = 2 ** max(5, int(math.log2(tile_ms)) - 1)  # Near zoom levels then share their thumbnails.
        tiles = range(
            max(0, int(scale.left_ms / tile_ms)), math.ceil(min(scale.time(self._width), strip.duration_ms) / tile_ms)
        )
        times = [min(int((tile + 0.5) * tile_ms), strip.duration_ms - 1) // grain_ms * grain_ms for tile in tiles]
        for tile, image in zip(tiles, strip.images(times), strict=True):
            left = scale.x(tile * tile_ms)
            box = QRect(left, RULER_HEIGHT, min(strip.tile_width - 1, scale.x(strip.duration_ms) - left), FILM_HEIGHT)
            if image is None:
                self._painter.fillRect(box, QColor(self._colours.border))
            elif box.intersects(self._dirty):
                self._painter.drawImage(
                    box, image, QRect(0, 0, image.width() * box.width() // strip.tile_width, image.height())
                )

    def track(self, layout: TrackLayout, top: int, selection: Set[str], *, current: bool) -> None:
        painter, scale = self._painter, self._scale
        if current:
            painter.fillRect(0, top, self._width, layout.height, QColor(self._colours.window))
        painter.fillRect(0, top + layout.height - 1, self._width, 1, QColor(self._colours.border))
        if layout.track.hidden:
            return
        in_view = layout.between(scale.time(HEADER_WIDTH), scale.time(self._width))
        if layout.track.kind == "actions":
            self._actions(layout, in_view, top, selection)
            return
        if len(in_view) * _PIXELS_FOR_A_BOX > self._width - HEADER_WIDTH:
            self._strip(layout, in_view, top, selection if current else frozenset())
            return
        for index in layout.between(scale.time(self._dirty.left() - 3), scale.time(self._dirty.right() + 3)):
            line = layout.track.utterances[index]
            self.line(layout, index, top, (line.start_ms, line.end_ms), selected=line.id in selection)

    def line(self, layout: TrackLayout, index: int, top: int, span: tuple[int, int], *, selected: bool) -> None:
        painter, line = self._painter, layout.track.utterances[index]
        offset, height = layout.rows(index)
        left = self._scale.x(span[0])
        box = QRect(left, top + offset, max(2, self._scale.x(span[1]) - left - 1), height - 1)
        painter.fillRect(box, self._fills[layout.track.kind])
        if line.review != "unreviewed":
            mark = self._colours.border if line.review == "rejected" else self._colours.good
            painter.fillRect(
                box.left(), box.top(), box.width(), box.height() if line.review == "rejected" else 3, QColor(mark)
            )
        if layout.flagged[index]:
            painter.fillRect(box.left(), box.bottom() - 2, box.width(), 3, QColor(self._colours.warning))
        area = box.intersected(QRect(HEADER_WIDTH, top, self._width, TRACK_HEIGHT))
        if layout.doubtful[index]:
            self._doubt(area)
            area.setLeft(area.left() + _DOUBT_WIDTH)
        if selected:
            painter.setPen(QPen(QColor(self._colours.text), 2))
            painter.drawRect(box.adjusted(1, 1, -1, -1))
        area.adjust(5, 0, -4, 0)
        if area.width() > 24 and height > 12:
            metrics = self._metrics
            two_rows = height >= self._two_rows and area.width() > 100
            room = int(area.width() * 1.65) if two_rows else area.width()
            text = metrics.elidedText(line.text[: room // 3].replace("\n", " "), Qt.TextElideMode.ElideRight, room)
            painter.setPen(self._ink)
            if two_rows:
                painter.drawText(area, _TEXT, text)
            else:  # Much quicker than laying text out in a box, and narrow lines are the numerous ones.
                painter.drawText(area.left(), area.center().y() + metrics.capHeight() // 2 + 1, text)

    def _doubt(self, area: QRect) -> None:
        """A tab with a question mark, at the left of what is in view of the line."""
        tab = QRect(area.left(), area.top(), min(_DOUBT_WIDTH, area.width()), area.height())
        self._painter.fillRect(tab, QColor(self._colours.doubt))
        if tab.width() == _DOUBT_WIDTH and tab.height() > 12:
            self._painter.setPen(QColor(self._colours.base))
            self._painter.drawText(tab, Qt.AlignmentFlag.AlignCenter, "?")

    def _actions(self, layout: TrackLayout, in_view: list[int], top: int, selection: Set[str]) -> None:
        """A mark each: the home side's above and the away side's below, with its label where there is room."""
        painter, limits, half = self._painter, [self._width + 200] * 2, TRACK_HEIGHT // 2
        for line in (layout.track.utterances[index] for index in reversed(in_view)):
            x, lane, is_chosen = self._scale.x(line.start_ms), int(line.speaker == "away"), line.id in selection
            colour = self._colours.playhead if line.text == "Goal" else self._colours.kinds["actions"]
            painter.fillRect(
                x,
                top + 4 + lane * (half - 3),
                3 + 2 * is_chosen,
                half - 5,
                QColor(self._colours.text if is_chosen else colour),
            )
            if limits[lane] - x > 40:
                painter.setPen(QColor(self._colours.text if line.details.get("visible", True) else self._colours.faint))
                text = self._metrics.elidedText(line.text, Qt.TextElideMode.ElideRight, limits[lane] - x - 10)
                painter.drawText(x + 7, top + 17 + lane * (half - 3), text)
            limits[lane] = x

    def _strip(self, layout: TrackLayout, in_view: list[int], top: int, selection: Set[str]) -> None:
        """One row of pixels, stretched: its cost does not grow with the number of lines."""
        width, indices = self._width - HEADER_WIDTH, np.array(in_view)
        edges = (
            np.stack([layout.starts[indices], layout.ends[indices]]) - self._scale.left_ms
        ) / self._scale.ms_per_pixel
        lefts = edges[0].round().astype(int).clip(0, width - 1)
        rights = np.maximum(lefts + 1, edges[1].round().astype(int) - 1).clip(0, width)

        def draw(chosen: np.ndarray | slice, colour: str, offset: int, height: int) -> None:
            depth = np.bincount(lefts[chosen], minlength=width + 1) - np.bincount(rights[chosen], minlength=width + 1)
            pixels = np.where(depth.cumsum()[:width] > 0, QColor(colour).rgba(), 0).astype(np.uint32)
            image = QImage(pixels.data, width, 1, QImage.Format.Format_ARGB32_Premultiplied)
            self._painter.drawImage(QRect(HEADER_WIDTH, top + offset, width, height), image)

        draw(slice(None), self._colours.kinds[layout.track.kind], 4, TRACK_HEIGHT - 9)
        if layout.flagged.any():
            draw(layout.flagged[indices], self._colours.warning, TRACK_HEIGHT - 8, 3)
        if layout.doubtful.any():
            draw(layout.doubtful[indices], self._colours.doubt, TRACK_HEIGHT // 2 - 5, 9)
        if selection:
            lines = layout.track.utterances
            draw(np.array([lines[index].id in selection for index in in_view]), self._colours.text, 4, 4)

    def waves(self, waves: Sequence[Wave], top: int) -> None:
        left = max(HEADER_WIDTH, self._dirty.left())
        if (width := self._dirty.right() + 1 - left) > 0:
            self._painter.drawImage(left, top, wave_image(waves, self._scale, left, width, self._colours.faint))

    def header(self, layout: TrackLayout, top: int, *, current: bool, spoken: bool) -> None:
        track = layout.track
        look = HeaderLook(track.name, track.kind, len(track.utterances), track.hidden, track.locked, current, spoken)
        self._painter.drawPixmap(
            0, top, header_picture(look, layout.height, self._colours, self._painter.device().devicePixelRatioF())
        )

    def playhead(self, time_ms: int, height: int) -> None:
        x, colour = self._scale.x(time_ms), QColor(self._colours.playhead)
        if x >= HEADER_WIDTH:
            self._painter.fillRect(x, 0, 2, height, colour)
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(colour)
            self._painter.drawPolygon([QPoint(x - 5, 0), QPoint(x + 7, 0), QPoint(x + 1, 8)])
            self._painter.setBrush(Qt.BrushStyle.NoBrush)
