"""The agreement matrix as a heat map, and each action's score as bars."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QVBoxLayout, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label, plain_tip
from commentary_studio.app.widgets.theme import SERIES, colours
from commentary_studio.core.evaluation.comparing.comparison import Matrix
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation

_BAR = 7


class _Cells(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.matrix: Matrix | None = None
        self.setAccessibleName("Agreement matrix")
        self.setFixedHeight(150)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.matrix is None:
            return
        values, colour = self.matrix.values, QColor(colours().accent)
        width, height, top = self.width() / values.shape[1], self.height() / values.shape[0], max(values.max(), 10)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().base))
            for y, row in enumerate(values):
                for x, value in enumerate(row):
                    colour.setAlphaF(0.04 + 0.96 * value / top)
                    painter.fillRect(QRectF(x * width, y * height, width - (width > 6), height - (height > 6)), colour)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (matrix := self.matrix):
            rows, columns = matrix.values.shape
            y, x = event.pos().y() * rows // self.height(), event.pos().x() * columns // self.width()
            lines = f"{matrix.down.utterances[y].text}\n{matrix.across.utterances[x].text}"
            text = f"{lines}\nsacreBLEU {matrix.values[y, x]:.1f}"
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().event(event)


class HeatMap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.matrices: Sequence[Matrix] = ()
        self._which = configured(choice({}), accessibleName="Whose agreement")
        self.cells, self._caption = _Cells(), plain_label(style="faint", wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (plain_label("Agreement"), self._which, self.cells, self._caption):
            layout.addWidget(widget)
        self._which.activated.connect(self._show)

    def show_matrices(self, matrices: Sequence[Matrix]) -> None:
        self.matrices, index = matrices, min(max(0, self._which.currentIndex()), len(matrices) - 1)
        self._which.clear()
        self._which.addItems([matrix.down.name for matrix in matrices])
        self._which.setCurrentIndex(index)
        self.setVisible(bool(matrices))
        if matrices:
            self._show(index)

    def _show(self, index: int) -> None:
        matrix = self.cells.matrix = self.matrices[index]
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
        self.values = {
            action: [r.by_action[action]["normalised"].value if action in r.by_action else None for r in results]
            for result in results
            for action in result.by_action
        }
        line = self.fontMetrics().lineSpacing()
        self.setFixedHeight((1 + len(results)) * line + len(self.values) * (line + len(results) * _BAR + 4) + 8)
        self.setVisible(bool(self.values))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, top = self.fontMetrics().lineSpacing(), max([1, *(v or 0 for each in self.values.values() for v in each)])
        with QPainter(self) as painter:

            def write(text: str, y: int, colour: str) -> int:
                painter.setPen(QColor(colour))
                painter.drawText(
                    QRect(0, y, self.width(), line),
                    self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width()),
                )
                return y + line

            y = write("Normalised, by action", 0, colours().text)
            for number, name in enumerate(self._names):
                y = write(f"■ {name}", y, SERIES[number % len(SERIES)])
            for action, values in self.values.items():
                figures = ", ".join("n/a" if value is None else f"{value:.2f}" for value in values)
                y = write(f"{action}: {figures}", y + 4, colours().faint)
                for number, value in enumerate(values):
                    painter.fillRect(
                        0, y, round(self.width() * (value or 0) / top), _BAR - 1, QColor(SERIES[number % len(SERIES)])
                    )
                    y += _BAR
