"""The microphone's level, with a warning when it clips or hears nothing."""

import math
import time

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from commentary_studio.app.widgets.theme import colours

_RANGE_DB = 60
_HOT_DB, _CLIPPING = -6, 0.98
_FALL_DB = 1.5
_WARNING_SECONDS, _SILENCE_SECONDS = 2.5, 4.0


class LevelMeter(QWidget):
    advised = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Microphone level")
        self.setFixedHeight(12)
        self.reset()

    def reset(self) -> None:
        self.level_db, self.advice = float(-_RANGE_DB), ""
        self._clipped_at, self._heard_at = -math.inf, time.monotonic()
        self.advised.emit("")

    def sizeHint(self) -> QSize:
        return QSize(160, 12)

    def show_peak(self, peak: float) -> None:
        now = time.monotonic()
        self.level_db = max(20 * math.log10(max(peak, 1e-6)), self.level_db - _FALL_DB, -_RANGE_DB)
        self._clipped_at = now if peak >= _CLIPPING else self._clipped_at
        self._heard_at = now if peak else self._heard_at
        advice = "No signal: is it muted?" if now - self._heard_at > _SILENCE_SECONDS else ""
        advice = "Too loud: it is clipping" if now - self._clipped_at < _WARNING_SECONDS else advice
        if advice != self.advice:
            self.advice = advice
            self.advised.emit(advice)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = colours()
        is_clipping = time.monotonic() - self._clipped_at < _WARNING_SECONDS
        colour = palette.playhead if is_clipping else palette.warning if self.level_db > _HOT_DB else palette.good
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(palette.border))
            painter.fillRect(0, 0, round(self.width() * (1 + self.level_db / _RANGE_DB)), self.height(), QColor(colour))
