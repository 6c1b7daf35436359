"""Each system's mean score on each video, which a click on a heading sorts."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from commentary_studio.app.features.compare.rows_table import GAP_TIP, Index
from commentary_studio.app.widgets.building import configured, plain_tip
from commentary_studio.core.evaluation.comparing.comparison import Comparison
from commentary_studio.core.evaluation.comparing.rows import Row
from commentary_studio.core.evaluation.comparing.sifting import scores_by_video

_Role = Qt.ItemDataRole
_Cells = list[str | int | float | None]


class _Videos(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings: dict[str, str] = {}  # Each has its tip.
        self.rows: list[tuple[str, _Cells]] = []  # Each has its video's id.

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        title, tip = list(self.headings.items())[section]
        return {_Role.DisplayRole: title.strip(), _Role.ToolTipRole: plain_tip(tip)}.get(_Role(role))

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        value = self.rows[index.row()][1][index.column()]
        if role == _Role.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignCenter
        if role != _Role.DisplayRole or value is None:
            return None
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Videos that have no such figure come last either way."""
        if 0 <= column < len(self.headings):
            known = [row for row in self.rows if row[1][column] is not None]
            known.sort(key=lambda row: row[1][column] or 0, reverse=order == Qt.SortOrder.DescendingOrder)
            self.beginResetModel()
            self.rows = known + [row for row in self.rows if row[1][column] is None]
            self.endResetModel()


class VideosTable(QTableView):
    chosen = Signal(str)  # A video's id.

    def __init__(self) -> None:
        super().__init__()
        configured(
            self, accessibleName="Scores by video", showGrid=False, alternatingRowColors=True, tabKeyNavigation=False
        )
        self._model = _Videos(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.activated.connect(self._choose)

    def show_rows(self, comparison: Comparison, rows: list[Row]) -> None:
        mean = f"The mean {comparison.row_score} of its lines"
        # The spaces keep these apart from any track's name.
        headings = {"Video ": "", "Rows ": ""} | dict.fromkeys(comparison.names, mean) | {"Gap ": GAP_TIP}
        self._model.beginResetModel()
        self._model.headings = headings
        self._model.rows = [
            (means.video.id, [means.video.name, count, *(means.scores or [None for _ in comparison.names]), means.gap])
            for means, count in scores_by_video(rows)
            if means.video
        ]
        self._model.endResetModel()
        header = self.horizontalHeader()
        self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(self._model.rows[index.row()][0])
