"""A comparison on show: the scores, the lines side by side, and the charts beside them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QScrollArea, QSplitter, QTableWidget, QTableWidgetItem, QWidget

from commentary_studio.app.features.compare.charts import ActionBars, HeatMap
from commentary_studio.app.features.compare.rows_table import RowsTable
from commentary_studio.app.widgets.building import NO_MARGINS, configured, plain_label, plain_tip, vbox, widget_with
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.evaluation.comparing.comparison import Comparison
from commentary_studio.core.evaluation.comparing.rows import Order
from commentary_studio.core.evaluation.metrics import presenting
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, Result

_FIRST = ("normalised", "similarity", "cider", "sacrebleu", "f1", "soda_c:rouge_l")  # The rest are a scroll away.
_MOST_NAME_WIDTH = 190
_MOST_ROWS_IN_VIEW = 7
_MOST_WARNINGS = 3
_MOST_REMARKS = 2  # The tooltip has them all.


class ScoresTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        configured(self, accessibleName="Scores", showGrid=False, tabKeyNavigation=False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)

    def show_scores(self, evaluation: Evaluation) -> None:
        """Each track has a row of scores. Under each but the first is a row of its differences from the first."""
        titles = presenting.computed(evaluation)
        names = list(dict.fromkeys([*(name for name in _FIRST if name in titles), *titles]))
        annotators = list(dict.fromkeys(who for result in evaluation.results for who in result.by_annotator))
        headings = [titles[name] for name in names] + [f"sacreBLEU, {who}" for who in annotators]
        first, *others = evaluation.results
        self.clear()
        self.setColumnCount(len(headings))
        self.setRowCount(1 + 2 * len(others))
        self.setHorizontalHeaderLabels(headings)
        self._fill_scores(0, first, names, annotators)
        for number, result in enumerate(others):
            row = 1 + 2 * number
            self._fill_scores(row, result, names, annotators)
            self._fill_differences(row + 1, result, first, names)
        self._fit_height()
        self.setVisible(bool(names))

    def _fill_scores(self, row: int, result: Result, names: list[str], annotators: list[str]) -> None:
        self._set_heading(row, result.system.name, tip=result.system.name)
        scores = [result.scores.get(name) for name in names] + [result.by_annotator.get(who) for who in annotators]
        for column, score in enumerate(scores):
            text = presenting.shown(score, brief=True)
            self._set_cell(row, column, text, tip=score.why if score else "", colour=colours().text)

    def _fill_differences(self, row: int, result: Result, first: Result, names: list[str]) -> None:
        tip = f"{result.system.name} less {first.system.name}, by paired bootstrap"
        self._set_heading(row, "   less the first [95%]", tip=tip)
        for column, name in enumerate(names):
            difference = result.differences.get(name)
            text = presenting.shown_difference(name, difference, brief=True)
            colour = colours().accent if difference and difference.is_clear else colours().faint
            self._set_cell(row, column, text, tip=difference.why if difference else "", colour=colour)

    def _fit_height(self) -> None:
        rows_height = min(_MOST_ROWS_IN_VIEW, self.rowCount()) * self.verticalHeader().defaultSectionSize()
        bars_height = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(rows_height + bars_height + 2)

    def _set_heading(self, row: int, text: str, *, tip: str) -> None:
        item = QTableWidgetItem(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _MOST_NAME_WIDTH))
        item.setToolTip(plain_tip(tip))
        self.setVerticalHeaderItem(row, item)

    def _set_cell(self, row: int, column: int, text: str, *, tip: str, colour: str) -> None:
        item = QTableWidgetItem(text)
        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        item.setToolTip(plain_tip(tip))
        item.setForeground(QColor(colour))
        self.setItem(row, column, item)


class ResultsPage(QWidget):
    row_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.scores = ScoresTable()
        self.rows = RowsTable()
        self.heat_map = HeatMap()
        self.bars = ActionBars()
        self.warnings = plain_label(style="warning", wrap=True)
        self.votes = plain_label(wrap=True)
        self.remarks = plain_label(style="faint", wrap=True)
        self.rows.chosen.connect(self.row_chosen)
        self._lay_out()

    def show_comparison(self, comparison: Comparison, order: Order) -> None:
        self.scores.show_scores(comparison.evaluation)
        self.rows.show_rows(comparison, order)
        self.bars.show_scores(comparison.evaluation)
        self.warnings.setText("\n".join(comparison.warnings[:_MOST_WARNINGS]))
        self.warnings.setVisible(bool(comparison.warnings))
        self._show_remarks(comparison)

    def show_votes(self, tallies: Sequence[str]) -> None:
        self.votes.setText("\n".join(tallies))
        self.votes.setVisible(bool(tallies))

    def sort(self, order: Order) -> None:
        self.rows.sort(order)

    def _show_remarks(self, comparison: Comparison) -> None:
        evaluation = comparison.evaluation
        remarks = presenting.remarks(evaluation) if comparison.reference else ["Choose a reference to get scores."]
        text = " ".join(remarks[:_MOST_REMARKS])
        tip = "\n".join([*remarks, presenting.SCALE, presenting.settings_text(evaluation.settings)])
        self.remarks.setText(text or f"Scored with the {evaluation.settings['tokenizer']} tokenizer.")
        self.remarks.setToolTip(plain_tip(tip))

    def _lay_out(self) -> None:
        charts = vbox(self.heat_map, self.bars)
        charts.addStretch()
        charts_area = configured(QScrollArea(widgetResizable=True), frameShape=QScrollArea.Shape.NoFrame)
        charts_area.setWidget(widget_with(charts))
        splitter = QSplitter()
        splitter.addWidget(self.rows)
        splitter.addWidget(charts_area)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([640, 190])
        for label in (self.warnings, self.votes, self.remarks):
            label.setContentsMargins(8, 0, 8, 2)
        parts = (self.warnings, self.scores, self.votes, self.remarks, splitter)
        self.setLayout(vbox(*parts, spacing=2, margins=NO_MARGINS, stretch=splitter))
