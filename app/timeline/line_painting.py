"""Draws a track's lines: as boxes, as one strip when they are crowded, or as marks when they are actions."""

from collections.abc import Set

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from commentary_studio.app.timeline.geometry import HEADER_WIDTH, TRACK_HEIGHT, Scale, TrackLayout
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.domain.actions import is_unconfirmed
from commentary_studio.core.domain.commentary import APPROVED, Span, Track, Utterance, is_dialogue
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.direction import as_directed
from commentary_studio.core.domain.line_takes import chosen_take
from commentary_studio.core.tts.lengths import SpokenLengths

_PIXELS_FOR_A_BOX = 60  # With less for each line hardly a word fits, and a track is drawn as one strip.
_OUTLINE_SLACK = 3  # A box this near the dirty area may reach into it with its outline.
_STRIPE_HEIGHT = 3  # Of the stripes that mark a reviewed or flagged line.
_DOUBT_WIDTH = 14
_TOO_LOW_FOR_TEXT = 12
_TOO_NARROW_FOR_TEXT = 24
_TOO_NARROW_FOR_TWO_ROWS = 100
_TWO_ROWS_HOLD = 1.65  # Times what one row holds, since wrapping wastes the end of a row.
_NARROWEST_CHARACTER = 3  # In pixels. Text that cannot fit is cut before it is measured.
_WRAPPED = int(Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap)
_ACTION_HEIGHT = 18
_ACTION_ROW_HEIGHT = 20
_TOO_NARROW_FOR_A_LABEL = 40
_LAST_LABEL_ROOM = 200  # The last action's label may run past the right edge.
_FADE_OPACITY = 0.7
_ESTIMATE_OPACITY = 0.35
_MEASURED_OPACITY = 0.9


class LinePainter:
    """Draws what lies in `dirty`, which is a thin band while only the playhead moves."""

    def __init__(
        self, painter: QPainter, scale: Scale, width: int, dirty: QRect, lengths: SpokenLengths, *, shows_reviews: bool
    ) -> None:
        self._shows_reviews = shows_reviews
        self._painter = painter
        self._lengths = lengths
        self._scale = scale
        self._width = width
        self._dirty = dirty
        self._colours = colours()
        self._metrics = painter.fontMetrics()
        # These are made once, since every line needs them.
        self._text_pen = QPen(QColor(self._colours.text))
        self._two_rows_height = 2 * self._metrics.height()
        self._fills = {kind: QColor(colour) for kind, colour in self._colours.kinds.items()}

    def track(self, layout: TrackLayout, top: int, selection: Set[str]) -> None:
        in_view = layout.between(self._scale.time(HEADER_WIDTH), self._scale.time(self._width))
        if layout.track.kind == "actions":
            self._actions([layout.track.utterances[index] for index in in_view], top, selection)
        elif len(in_view) * _PIXELS_FOR_A_BOX > self._width - HEADER_WIDTH:
            self._strip(layout, in_view, top, selection)
        else:
            self._boxes(layout, top, selection)

    def fade(self, area: QRect) -> None:
        self._painter.setOpacity(_FADE_OPACITY)
        self._painter.fillRect(area, QColor(self._colours.window))
        self._painter.setOpacity(1)

    def box(self, layout: TrackLayout, index: int, top: int, span: Span, *, selected: bool, flagged: bool) -> None:
        """Draws one line at `span`, which differs from its own times while it is being dragged."""
        lane = layout.lane(index)
        left, right = map(self._scale.x, span)
        box = QRect(left, top + lane.top, max(2, right - left - 1), lane.height - 1)
        self._fill(box, layout, index, flagged=flagged)
        self._spoken_length(layout.track, index, box, span, flagged=flagged)
        visible = box.intersected(QRect(HEADER_WIDTH, top, self._width, TRACK_HEIGHT))
        if layout.doubtful[index]:
            self._doubt_tab(visible)
            visible.setLeft(visible.left() + _DOUBT_WIDTH)
        if selected:
            self._painter.setPen(QPen(QColor(self._colours.text), 2))
            self._painter.drawRect(box.adjusted(1, 1, -1, -1))
        self._text(layout.track.utterances[index].text, layout.track, visible.adjusted(5, -3, -4, -3), lane.height)

    def _boxes(self, layout: TrackLayout, top: int, selection: Set[str]) -> None:
        start_ms = self._scale.time(self._dirty.left() - _OUTLINE_SLACK)
        end_ms = self._scale.time(self._dirty.right() + _OUTLINE_SLACK)
        for index in layout.between(start_ms, end_ms):
            line = layout.track.utterances[index]
            span = line.start_ms, line.end_ms
            self.box(layout, index, top, span, selected=line.id in selection, flagged=layout.flagged[index])

    def _fill(self, box: QRect, layout: TrackLayout, index: int, *, flagged: bool) -> None:
        """A rejected line is grey. An approved line has a stripe on top, and a flagged one has a stripe below."""
        painter = self._painter
        line = layout.track.utterances[index]
        review = line.review
        own = layout.speaker_colours.get(line.speaker)
        fill = QColor(own) if own else self._fills[layout.track.kind]
        painter.fillRect(box, QColor(self._colours.border) if review == "rejected" else fill)
        if self._shows_reviews and review in APPROVED:
            painter.fillRect(box.left(), box.top(), box.width(), _STRIPE_HEIGHT, QColor(self._colours.good))
        if flagged:
            stripe_top = box.bottom() + 1 - _STRIPE_HEIGHT
            painter.fillRect(box.left(), stripe_top, box.width(), _STRIPE_HEIGHT, QColor(self._colours.warning))

    def _spoken_length(self, track: Track, index: int, box: QRect, span: Span, *, flagged: bool) -> None:
        """A bar as long as the line takes to say. It is faint while that is an estimate, and green for a take."""
        line = track.utterances[index]
        if (
            track.kind == "recorded"
            or is_dialogue(track)
            or line.review == "rejected"
            or box.height() <= _TOO_LOW_FOR_TEXT
        ):
            return
        if not (spoken_ms := self._lengths.likely_ms(track, line)):
            return
        width = self._scale.x(span[0] + spoken_ms) - box.left()
        is_over = flagged and width > box.width() + 1
        colour = QColor(
            self._colours.warning if is_over else self._colours.good if chosen_take(line) else self._colours.text
        )
        colour.setAlphaF(_ESTIMATE_OPACITY if self._lengths.measured_ms(track, line) is None else _MEASURED_OPACITY)
        top = box.bottom() - _STRIPE_HEIGHT - 2
        self._painter.fillRect(box.left(), top, min(width, box.width()), 2, colour)
        self._painter.fillRect(box.left() + min(width, box.width()) - 2, top - 4, 2, 4, colour)

    def _doubt_tab(self, area: QRect) -> None:
        """Draws a tab with a question mark at the left of `area`."""
        tab = QRect(area.left(), area.top(), min(_DOUBT_WIDTH, area.width()), area.height())
        self._painter.fillRect(tab, QColor(self._colours.doubt))
        if tab.width() == _DOUBT_WIDTH and tab.height() > _TOO_LOW_FOR_TEXT:
            self._painter.setPen(QColor(self._colours.base))
            self._painter.drawText(tab, Qt.AlignmentFlag.AlignCenter, "?")

    def _text(self, text: str, track: Track, area: QRect, lane_height: int) -> None:
        if area.width() <= _TOO_NARROW_FOR_TEXT or lane_height <= _TOO_LOW_FOR_TEXT:
            return
        text = as_directed(text, track)
        self._painter.setPen(self._text_pen)
        is_roomy = lane_height >= self._two_rows_height and area.width() > _TOO_NARROW_FOR_TWO_ROWS
        longer = self._elided(text, int(area.width() * _TWO_ROWS_HOLD)) if is_roomy else ""
        if longer and self._metrics.boundingRect(area, _WRAPPED, longer).height() <= self._two_rows_height + 2:
            self._painter.drawText(area, _WRAPPED, longer)
        else:  # This is much quicker than laying text out in a box, and narrow lines are the numerous ones.
            baseline = area.center().y() + self._metrics.capHeight() // 2 + 1
            self._painter.drawText(area.left(), baseline, self._elided(text, area.width()))

    def _elided(self, text: str, width: int) -> str:
        start = text[: width // _NARROWEST_CHARACTER].replace("\n", " ")
        return self._metrics.elidedText(start, Qt.TextElideMode.ElideRight, width)

    def _actions(self, lines: list[Utterance], top: int, selection: Set[str]) -> None:
        """The away side has the lower row. They go from right to left, so that each label stops at the next mark."""
        next_x_by_row: dict[int, int] = {}
        for line in reversed(lines):
            x = self._scale.x(line.start_ms)
            row_top = top + _ACTION_ROW_HEIGHT if line.speaker == "away" else top
            room = next_x_by_row.get(row_top, self._width + _LAST_LABEL_ROOM) - x
            self._action_mark(line, x, row_top, selected=line.id in selection)
            if room > _TOO_NARROW_FOR_A_LABEL:
                self._action_label(line, x, row_top, room)
            next_x_by_row[row_top] = x

    def _action_mark(self, line: Utterance, x: int, top: int, *, selected: bool) -> None:
        if selected:
            self._painter.fillRect(x, top + 4, 5, _ACTION_HEIGHT, QColor(self._colours.text))
        else:
            colour = self._colours.playhead if line.text == "Goal" else self._colours.kinds["actions"]
            self._painter.fillRect(x, top + 4, 3, _ACTION_HEIGHT, QColor(colour))

    def _action_label(self, line: Utterance, x: int, top: int, room: int) -> None:
        is_unseen = details_of(line).visible is False or line.review == "rejected"
        self._painter.setPen(QColor(self._colours.faint if is_unseen else self._colours.text))
        label = self._metrics.elidedText(
            f"{line.text}?" if is_unconfirmed(line) else line.text, Qt.TextElideMode.ElideRight, room - 10
        )
        self._painter.drawText(x + 7, top + 17, label)

    def _strip(self, layout: TrackLayout, in_view: list[int], top: int, selection: Set[str]) -> None:
        palette = self._colours
        indices = np.array(in_view)
        self._bars(layout, indices, palette.kinds[layout.track.kind], top=top + 4, height=TRACK_HEIGHT - 9)
        for speaker, colour in layout.speaker_colours.items():
            theirs = np.array([index for index in in_view if layout.track.utterances[index].speaker == speaker])
            self._bars(layout, theirs, colour, top=top + 4, height=TRACK_HEIGHT - 9)
        flagged = indices[layout.flagged[indices]]
        self._bars(layout, flagged, palette.warning, top=top + TRACK_HEIGHT - 8, height=_STRIPE_HEIGHT)
        doubtful = indices[layout.doubtful[indices]]
        self._bars(layout, doubtful, palette.doubt, top=top + TRACK_HEIGHT // 2 - 5, height=9)
        if selection:
            selected = np.array([index for index in in_view if layout.track.utterances[index].id in selection])
            self._bars(layout, selected, palette.text, top=top + 4, height=4)

    def _bars(self, layout: TrackLayout, indices: np.ndarray, colour: str, *, top: int, height: int) -> None:
        """Draws one row of pixels and stretches it, so that the cost does not grow with the number of lines."""
        if len(indices) == 0:
            return
        width = self._width - HEADER_WIDTH
        lefts = self._columns(layout.starts[indices]).clip(0, width - 1)
        rights = np.maximum(lefts + 1, self._columns(layout.ends[indices]) - 1).clip(0, width)
        changes = np.bincount(lefts, minlength=width + 1) - np.bincount(rights, minlength=width + 1)
        is_covered = changes.cumsum()[:width] > 0
        pixels = np.where(is_covered, QColor(colour).rgba(), 0).astype(np.uint32)
        image = QImage(pixels.data, width, 1, QImage.Format.Format_ARGB32_Premultiplied)
        self._painter.drawImage(QRect(HEADER_WIDTH, top, width, height), image)

    def _columns(self, times_ms: np.ndarray) -> np.ndarray:
        columns: np.ndarray = (times_ms - self._scale.left_ms) / self._scale.ms_per_pixel
        return columns.round().astype(int)
