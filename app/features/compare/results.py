"""A comparison on show: the scores, the lines side by side, and the charts beside them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QScrollArea, QSplitter, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from commentary_studio.app.features.compare.charts import ActionBars, HeatMap
from commentary_studio.app.features.compare.rows_table import RowsTable
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.evaluation.comparing.comparison import Comparison
from commentary_studio.core.evaluation.comparing.rows import Order
from commentary_studio.core.evaluation.metrics import presenting
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation

_FIRST = ("normalised", "similarity", "cider", "sacrebleu", "f1", "soda_c:rouge_l")  # The rest are a scroll away.
_MOST_NAME_WIDTH = 190


class ScoresTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        configured(self, accessibleName="Scores", showGrid=False, tabKeyNavigation=False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)

    def show_scores(self, evaluation: Evaluation) -> None:
        titles, results = presenting.computed(evaluation), evaluation.results
        names = list(dict.fromkeys([*(name for name in _FIRST if name in titles), *titles]))
        annotators = list(dict.fromkeys(who for result in results for who in result.by_annotator))
        self.clear()
        self.setColumnCount(len(names) + len(annotators))
        self.setRowCount(2 * len(results) - 1)
        self.setHorizontalHeaderLabels([*map(titles.__getitem__, names), *(f"sacreBLEU, {who}" for who in annotators)])
        for number, result in enumerate(results):
            row, name = max(0, 2 * number - 1), result.system.name
            self._head(row, name, name)
            for column, score in enumerate([*map(result.scores.get, names), *map(result.by_annotator.get, annotators)]):
                self._put(row, column, presenting.shown(score, brief=True), score.why if score else "", colours().text)
            if number:
                self._head(
                    row + 1, "   less the first [95%]", f"{name} less {results[0].system.name}, by paired bootstrap"
                )
            for column, score_name in enumerate(names if number else ()):
                change = result.differences.get(score_name)
                text, colour = presenting.shown_difference(score_name, change, brief=True), colours().faint
                self._put(
                    row + 1,
                    column,
                    text,
                    change.why if change else "",
                    colours().accent if change and change.is_clear else colour,
                )
        rows_height = min(7, self.rowCount()) * self.verticalHeader().defaultSectionSize()
        bars_height = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(rows_height + bars_height + 2)
        self.setVisible(bool(names))

    def _head(self, row: int, text: str, tip: str) -> None:
        item = QTableWidgetItem(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _MOST_NAME_WIDTH))
        item.setToolTip(plain_tip(tip))
        self.setVerticalHeaderItem(row, item)

    def _put(self, row: int, column: int, text: str, tip: str, colour: str) -> None:
        item = QTableWidgetItem(text)
        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        item.setToolTip(plain_tip(tip))
        item.setForeground(QColor(colour))
        self.setItem(row, column, item)


class ResultsPage(QWidget):
    row_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.scores, self.rows, self.heat_map, self.bars = ScoresTable(), RowsTable(), HeatMap(), ActionBars()
        self.warnings, self.votes = plain_label(style="warning", wrap=True), plain_label(wrap=True)
        self.remarks = plain_label(style="faint", wrap=True)
        self.rows.chosen.connect(self.row_chosen)
        charts = QVBoxLayout(side := QWidget())
        for chart in (self.heat_map, self.bars):
            charts.addWidget(chart)
        charts.addStretch()
        area = configured(QScrollArea(widgetResizable=True), frameShape=QScrollArea.Shape.NoFrame)
        area.setWidget(side)
        split = QSplitter()
        for widget in (self.rows, area):
            split.addWidget(widget)
        split.setStretchFactor(0, 1)
        split.setSizes([640, 190])
        layout = configured(QVBoxLayout(self), spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for label in (self.warnings, self.votes, self.remarks):
            label.setContentsMargins(8, 0, 8, 2)
        for part in (self.warnings, self.scores, self.votes, self.remarks, split):
            layout.addWidget(part, int(part is split))

    def show_comparison(self, comparison: Comparison, order: Order) -> None:
        evaluation = comparison.evaluation
        remarks = presenting.remarks(evaluation) if comparison.reference else ["Choose a reference to get scores."]
        self.scores.show_scores(evaluation)
        self.rows.show_rows(comparison, order)
        self.bars.show_scores(evaluation)
        self.warnings.setText("\n".join(comparison.warnings[:3]))
        self.warnings.setVisible(bool(comparison.warnings))
        self.remarks.setText(" ".join(remarks[:2]) or f"Scored with the {evaluation.settings['tokenizer']} tokenizer.")
        self.remarks.setToolTip(
            plain_tip("\n".join([*remarks, presenting.SCALE, presenting.settings_text(evaluation.settings)]))
        )

    def show_votes(self, tallies: Sequence[str]) -> None:
        self.votes.setText("\n".join(tallies))
        self.votes.setVisible(bool(tallies))

    def sort(self, order: Order) -> None:
        self.rows.sort(order)
