"""Draws the video's sound: its waveform, the speech that was found in it, and the spans to keep quiet in."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from commentary_studio.app.services.listening import Listening
from commentary_studio.app.timeline.geometry import HEADER_WIDTH, SOUND_TOP, TRACKS_TOP, WAVE_HEIGHT, Scale
from commentary_studio.app.timeline.waveform import Wave, wave_image
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.core.listening.soundtrack import MS_PER_PEAK, Soundtrack

_LANE_OPACITY = 0.16
_OTHER_SOUND_OPACITY = 0.35
_LEAST_GAP_MS = 1000
_LEAST_GAP_WIDTH = 38
_UNDER_TRACKS_OPACITY = 0.09
_QUIETEST_PEAK = 36  # A quieter sound is not enlarged further.
_LEAST_LABEL_WIDTH = 80


class SoundLanePainter:
    def __init__(self, painter: QPainter, scale: Scale, area: QRect, dirty: QRect) -> None:
        self._painter = painter
        self._scale = scale
        self._area = area
        self._dirty = dirty
        self._colours = colours()

    def lane(self, listening: Listening, chosen: Sequence[Span], end_ms: int) -> None:
        painter = self._painter
        speech = listening.soundtrack.speech
        lane = QRect(HEADER_WIDTH, SOUND_TOP, self._area.width(), WAVE_HEIGHT)
        self._shade(speech, self._colours.speech, lane, _LANE_OPACITY)
        self._wave(listening.soundtrack, lane)
        if speech:
            self._label_gaps(Quiet(speech, tuple(chosen)), end_ms, lane)
        painter.setPen(QColor(self._colours.faint))
        painter.drawText(lane.adjusted(8, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, listening.state)
        for box in self._boxes(chosen, lane):
            self._quiet_span(box)
        painter.fillRect(0, TRACKS_TOP - 1, self._area.width(), 1, QColor(self._colours.border))

    def over_tracks(self, speech: Sequence[Span], chosen: Sequence[Span]) -> None:
        """Faint bands, by which a line can be placed in a gap."""
        tracks = self._area.adjusted(HEADER_WIDTH, TRACKS_TOP, 0, 0)
        self._shade(speech, self._colours.speech, tracks, _UNDER_TRACKS_OPACITY)
        self._shade(chosen, self._colours.playhead, tracks, _UNDER_TRACKS_OPACITY)

    def header(self, listening: Listening, *, has_sound: bool) -> None:
        if self._dirty.left() >= HEADER_WIDTH:
            return
        painter = self._painter
        box = QRect(12, SOUND_TOP, HEADER_WIDTH - 20, WAVE_HEIGHT)
        painter.setPen(QColor(self._colours.faint))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, "Sound" if has_sound else "No sound")
        if listening.soundtrack.speech:
            painter.setPen(QColor(self._colours.speech))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, "■ Speech")
        painter.fillRect(0, TRACKS_TOP - 1, HEADER_WIDTH, 1, QColor(self._colours.border))

    def _wave(self, soundtrack: Soundtrack, lane: QRect) -> None:
        """Music fills a film's gaps, so where there is speech, the rest of the sound is drawn faintly."""
        painter = self._painter
        left = max(HEADER_WIDTH, self._dirty.left())
        width = self._dirty.right() + 1 - left
        if not soundtrack.peaks or width <= 0:
            return
        peaks = np.frombuffer(soundtrack.peaks, np.uint8)
        wave = Wave(0, len(peaks) * MS_PER_PEAK, MS_PER_PEAK, peaks, _loud_peak(soundtrack.peaks), is_averaged=True)
        painter.save()
        painter.setOpacity(_OTHER_SOUND_OPACITY if soundtrack.speech else 1)
        painter.drawImage(left, SOUND_TOP, wave_image([wave], self._scale, left, width, self._colours.faint))
        painter.setOpacity(1)
        spoken = wave_image([wave], self._scale, left, width, self._colours.speech)
        for box in self._boxes(soundtrack.speech, lane):
            shown = box.intersected(QRect(left, SOUND_TOP, width, WAVE_HEIGHT))
            if not shown.isEmpty():
                painter.drawImage(shown.topLeft(), spoken, shown.translated(-left, -SOUND_TOP))
        painter.restore()

    def _label_gaps(self, quiet: Quiet, end_ms: int, lane: QRect) -> None:
        scale = self._scale
        self._painter.setPen(QColor(self._colours.text))
        for start_ms, stop_ms in quiet.gaps(0, end_ms):
            if stop_ms - start_ms >= max(_LEAST_GAP_MS, _LEAST_GAP_WIDTH * scale.ms_per_pixel):
                box = QRect(scale.x(start_ms), lane.top(), scale.x(stop_ms) - scale.x(start_ms), lane.height())
                shown = box.intersected(self._area.adjusted(HEADER_WIDTH, 0, 0, 0))
                if shown.width() >= _LEAST_GAP_WIDTH and shown.intersects(self._dirty):
                    where = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
                    self._painter.drawText(shown, where, f"{(stop_ms - start_ms) / 1000:.1f} s")

    def _quiet_span(self, box: QRect) -> None:
        painter = self._painter
        colour = QColor(self._colours.playhead)
        painter.fillRect(box, QBrush(colour, Qt.BrushStyle.BDiagPattern))
        painter.setPen(colour)
        painter.drawRect(box.adjusted(0, 0, -1, -2))
        shown = box.intersected(self._area.adjusted(HEADER_WIDTH, 0, 0, 0))
        if shown.width() >= _LEAST_LABEL_WIDTH:
            label = painter.boundingRect(shown, Qt.AlignmentFlag.AlignCenter, "Keep quiet")
            painter.fillRect(label.adjusted(-3, 0, 3, 0), QColor(self._colours.base))
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, "Keep quiet")

    def _shade(self, spans: Sequence[Span], colour: str, band: QRect, opacity: float) -> None:
        tint = QColor(colour)
        tint.setAlphaF(opacity)
        for box in self._boxes(spans, band):
            self._painter.fillRect(box.intersected(band), tint)

    def _boxes(self, spans: Sequence[Span], band: QRect) -> Iterator[QRect]:
        """Of those that reach into the dirty area. Spans that would share a pixel are drawn once."""
        scale = self._scale
        last_ms = scale.time(self._dirty.right() + 2)
        index = bisect_right(spans, scale.time(self._dirty.left() - 2), key=lambda span: span[1])
        while index < len(spans) and spans[index][0] <= last_ms:
            left, right = map(scale.x, spans[index])
            yield QRect(left, band.top(), max(1, right - left), band.height())
            index = bisect_right(spans, scale.time(right + 1), index + 1, key=lambda span: span[1])


@lru_cache(maxsize=1)
def _loud_peak(peaks: bytes) -> float:
    """The peak that fills the lane. One bang must not flatten all the rest."""
    return max(_QUIETEST_PEAK, float(np.percentile(np.frombuffer(peaks, np.uint8), 99)))
