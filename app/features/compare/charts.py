"""The agreement matrix as a heat map, and each action's score as bars."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from commentary_studio.app.widgets.building import NO_MARGINS, choice, configured, plain_label, plain_tip, vbox
from commentary_studio.app.widgets.theme import SERIES, colours
from commentary_studio.core.evaluation.comparing.comparison import Matrix
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, Result

_LEAST_FULL_SCORE = 10  # A matrix whose scores are all lower stays pale.
_TOO_SMALL_FOR_GAPS = 6  # Cells of this size, in pixels, touch one another.
_BAR_HEIGHT = 7
_ACTION_GAP = 4


class _Cells(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.matrix: Matrix | None = None
        self.setAccessibleName("Agreement matrix")
        self.setFixedHeight(150)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.matrix is None:
            return
        values = self.matrix.values
        rows, columns = values.shape
        width = self.width() / columns
        height = self.height() / rows
        full_score = max(values.max(), _LEAST_FULL_SCORE)
        colour = QColor(colours().accent)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().base))
            for (row, column), value in np.ndenumerate(values):
                colour.setAlphaF(0.04 + 0.96 * value / full_score)
                painter.fillRect(QRectF(column * width, row * height, _less_gap(width), _less_gap(height)), colour)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or self.matrix is None:
            return super().event(event)
        rows, columns = self.matrix.values.shape
        row = event.pos().y() * rows // self.height()
        column = event.pos().x() * columns // self.width()
        QToolTip.showText(event.globalPos(), plain_tip(_describe_cell(self.matrix, row, column)), self)
        return True


def _less_gap(size: float) -> float:
    return size - 1 if size > _TOO_SMALL_FOR_GAPS else size


def _describe_cell(matrix: Matrix, row: int, column: int) -> str:
    lines = f"{matrix.down.utterances[row].text}\n{matrix.across.utterances[column].text}"
    return f"{lines}\nsacreBLEU {matrix.values[row, column]:.1f}"


class HeatMap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.matrices: Sequence[Matrix] = ()
        self._which = configured(choice({}), accessibleName="Whose agreement")
        self.cells = _Cells()
        self._caption = plain_label(style="faint", wrap=True)
        self.setLayout(vbox(plain_label("Agreement"), self._which, self.cells, self._caption, margins=NO_MARGINS))
        self._which.activated.connect(self._show)

    def show_matrices(self, matrices: Sequence[Matrix]) -> None:
        self.matrices = matrices
        index = min(max(0, self._which.currentIndex()), len(matrices) - 1)
        self._which.clear()
        self._which.addItems([matrix.down.name for matrix in matrices])
        self._which.setCurrentIndex(index)
        self.setVisible(bool(matrices))
        if matrices:
            self._show(index)

    def _show(self, index: int) -> None:
        matrix = self.matrices[index]
        self.cells.matrix = matrix
        about = f"Its lines down, and those of “{matrix.across.name}” across, in {matrix.video.name}."
        self._caption.setText(f"{about} Mean sacreBLEU {matrix.values.mean():.1f}; tIoU {matrix.tiou:.0f}%.")
        self.cells.update()


class ActionBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Normalised score by action")
        self.values: dict[str, list[float | None]] = {}
        self._names: list[str] = []

    def show_scores(self, evaluation: Evaluation) -> None:
        results = evaluation.results
        self._names = [result.system.name for result in results]
        actions = dict.fromkeys(action for result in results for action in result.by_action)
        self.values = {action: [_normalised(result, action) for result in results] for action in actions}
        text_height = self.fontMetrics().lineSpacing()
        legend_height = (1 + len(results)) * text_height
        action_height = _ACTION_GAP + text_height + len(results) * _BAR_HEIGHT
        self.setFixedHeight(legend_height + len(actions) * action_height + 8)
        self.setVisible(bool(self.values))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        full_score = max([1, *(value or 0 for values in self.values.values() for value in values)])
        with QPainter(self) as painter:
            y = self._write(painter, "Normalised, by action", 0, colours().text)
            for name, colour in zip(self._names, cycle(SERIES)):
                y = self._write(painter, f"■ {name}", y, colour)
            for action, values in self.values.items():
                figures = ", ".join("n/a" if value is None else f"{value:.2f}" for value in values)
                y = self._write(painter, f"{action}: {figures}", y + _ACTION_GAP, colours().faint)
                for value, colour in zip(values, cycle(SERIES)):
                    length = round(self.width() * (value or 0) / full_score)
                    painter.fillRect(0, y, length, _BAR_HEIGHT - 1, QColor(colour))
                    y += _BAR_HEIGHT

    def _write(self, painter: QPainter, text: str, y: int, colour: str) -> int:
        """Writes one row of text, and returns the y below it."""
        metrics = self.fontMetrics()
        area = QRect(0, y, self.width(), metrics.lineSpacing())
        painter.setPen(QColor(colour))
        painter.drawText(area, metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width()))
        return y + area.height()


def _normalised(result: Result, action: str) -> float | None:
    return result.by_action[action]["normalised"].value if action in result.by_action else None
