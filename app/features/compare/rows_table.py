"""Lines side by side: a row for each moment, and a column for each track."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent, QTextDocument
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from commentary_studio.app.widgets.building import configured, plain_tip
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.evaluation.comparing.comparison import Comparison
from commentary_studio.core.evaluation.comparing.report import cell_html
from commentary_studio.core.evaluation.comparing.rows import Order, Row, in_order

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_LEAST_COLUMN_WIDTH = 150


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.comparison: Comparison | None = None
        self.rows: list[Row] = []
        self.columns: list[int] = []  # After the time's: -1 for the reference, then the systems.
        self.names_videos = False

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return 1 + len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if self.comparison is None or not section or orientation != Qt.Orientation.Horizontal:
            return None
        name = (*self.comparison.names, self.comparison.reference)[self.columns[section - 1]]
        tip = f"{name}\nThe figure after a line is its {self.comparison.row_score}."
        return {_Role.DisplayRole: name, _Role.ToolTipRole: plain_tip(tip)}.get(_Role(role))

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        row = self.rows[index.row()]
        if index.column():
            text = (*row.texts, row.reference)[self.columns[index.column() - 1]]
        else:
            text = short_clock(row.span[0] if row.span else 0)
            text += f"\n{row.video.name}" if row.video and self.names_videos else ""
        if role == _Role.ForegroundRole:
            return QColor(colours().faint)
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignTop
        return text if role == _Role.DisplayRole else plain_tip(text) if role == _Role.ToolTipRole else None


class _Highlighter(QStyledItemDelegate):
    def __init__(self, model: _Rows) -> None:
        super().__init__(model)
        self._model = model

    def document(self, row: int, column: int, width: int) -> QTextDocument:
        model, palette, document = self._model, colours(), QTextDocument()
        assert model.comparison
        looks = f".score {{ color: {palette.faint} }} .differs {{ background: {palette.mark} }}"
        document.setDefaultStyleSheet(f"div {{ color: {palette.text} }} {looks}")
        document.setHtml(f"<div>{cell_html(model.comparison, model.rows[row], model.columns[column - 1])}</div>")
        document.setTextWidth(width)
        return document

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if not index.column():
            super().paint(painter, option, index)
            return
        area = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(colours().selection))
        painter.save()
        painter.translate(area.topLeft())
        self.document(index.row(), index.column(), area.width()).drawContents(painter, area.translated(-area.topLeft()))
        painter.restore()


class RowsTable(QTableView):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        configured(
            self, accessibleName="Lines side by side", showGrid=False, alternatingRowColors=True, tabKeyNavigation=False
        )
        self._model = _Rows(self)
        self._highlighter = _Highlighter(self._model)
        self.setModel(self._model)
        self.setItemDelegate(self._highlighter)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().lineSpacing() + 8)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalScrollBar().valueChanged.connect(self._fit_rows_in_view)
        self.clicked.connect(lambda index: self.chosen.emit(self._model.rows[index.row()]))

    @property
    def rows(self) -> list[Row]:
        return self._model.rows

    def show_rows(self, comparison: Comparison, order: Order) -> None:
        model, scrolled = self._model, self.verticalScrollBar().value()
        model.beginResetModel()
        model.comparison, model.rows = comparison, in_order(comparison.rows, order)
        model.columns = [-1] * bool(comparison.reference) + list(range(len(comparison.names)))
        model.names_videos = len({row.video.id for row in model.rows if row.video}) > 1
        model.endResetModel()
        self._fit()
        self.verticalScrollBar().setValue(scrolled)

    def sort(self, order: Order) -> None:
        if self._model.comparison:
            self.show_rows(self._model.comparison, order)
            self.scrollToTop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        count, first = (
            len(self._model.columns),
            self.fontMetrics().horizontalAdvance("0" * (11 if self._model.names_videos else 8)),
        )
        self.setColumnWidth(0, first)
        for column in range(1, count + 1):
            self.setColumnWidth(column, max(_LEAST_COLUMN_WIDTH, (self.viewport().width() - first) // count))
        self._fit_rows_in_view()

    def _fit_rows_in_view(self) -> None:
        """Only those: laying out thousands of rows would take seconds."""
        row, least = max(0, self.rowAt(0)), (1 + self._model.names_videos) * self.fontMetrics().lineSpacing() + 8
        while row < len(self.rows) and self.rowViewportPosition(row) < self.viewport().height():
            columns = range(1, self._model.columnCount())
            heights = (
                self._highlighter.document(row, column, self.columnWidth(column)).size().height() for column in columns
            )
            self.setRowHeight(row, round(max([least, *heights])))
            row += 1
