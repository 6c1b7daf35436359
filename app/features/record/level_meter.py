"""The microphone's level, with a warning when it clips or hears nothing."""

import math
import time

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from commentary_studio.app.widgets.theme import colours

_RANGE_DB = 60
_LOUD_DB = -6  # Above this, the bar takes the warning colour.
_FALL_DB = 1.5  # The bar sinks by at most this much at each reading, so that it does not flicker.
_CLIPPING_PEAK = 0.98
_CLIPPING_SHOWN_SECONDS = 2.5
_SILENCE_SECONDS = 4.0


class LevelMeter(QWidget):
    advised = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Microphone level")
        self.setFixedHeight(12)
        self.reset()

    def reset(self) -> None:
        self.level_db = float(-_RANGE_DB)
        self.advice = ""
        self._clipped_at = -math.inf
        self._heard_at = time.monotonic()
        self.advised.emit("")

    def sizeHint(self) -> QSize:
        return QSize(160, 12)

    def show_peak(self, peak: float) -> None:
        peak_db = 20 * math.log10(max(peak, 1e-6))
        self.level_db = max(peak_db, self.level_db - _FALL_DB, -_RANGE_DB)
        if peak >= _CLIPPING_PEAK:
            self._clipped_at = time.monotonic()
        if peak:
            self._heard_at = time.monotonic()
        advice = self._current_advice()
        if advice != self.advice:
            self.advice = advice
            self.advised.emit(advice)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        filled = round(self.width() * (1 + self.level_db / _RANGE_DB))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().border))
            painter.fillRect(0, 0, filled, self.height(), QColor(self._bar_colour()))

    def _is_clipping(self) -> bool:
        return time.monotonic() - self._clipped_at < _CLIPPING_SHOWN_SECONDS

    def _current_advice(self) -> str:
        if self._is_clipping():
            return "Too loud: it is clipping"
        if time.monotonic() - self._heard_at > _SILENCE_SECONDS:
            return "No signal: is it muted?"
        return ""

    def _bar_colour(self) -> str:
        if self._is_clipping():
            return colours().playhead
        return colours().warning if self.level_db > _LOUD_DB else colours().good
