"""The claims behind a line, a row each."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from commentary_studio.app.widgets.building import configured, plain_tip
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.app.widgets.verdict import DOUBT_ICON
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, Finding
from commentary_studio.core.domain.evidence_wording import WITNESSES, describe_finding, percent, shortened

_HEADINGS = ("Claim", "Sure", "Checked by")
_CLAIM, _CONFIDENCE, _WITNESS = range(len(_HEADINGS))
_MOST_CLAIMS = 50  # An imported file may hold any number.


class ClaimsTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(_HEADINGS))
        configured(self, showGrid=False, tabKeyNavigation=False, wordWrap=False, accessibleName="Claims")
        self._findings: list[Finding] = []
        self.setHorizontalHeaderLabels(_HEADINGS)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self._size_cells()

    @property
    def finding(self) -> Finding | None:
        return self._findings[self.currentRow()] if 0 <= self.currentRow() < len(self._findings) else None

    def show_findings(self, findings: Sequence[Finding], *, is_stale: bool = False) -> None:
        """Claims that were left out come last. The weakest of the rest is chosen, since it is the one to look at."""
        self.setRowCount(0)
        self._findings = sorted(findings[:_MOST_CLAIMS], key=lambda finding: not finding.kept)
        self.setRowCount(len(self._findings))
        for row, finding in enumerate(self._findings):
            for column, item in enumerate(_items(finding, is_stale)):
                self.setItem(row, column, item)
        if self._findings:
            weakest = min(self._findings, key=lambda finding: (not finding.kept, finding.confidence))
            self.setCurrentCell(self._findings.index(weakest), _CLAIM)

    def _size_cells(self) -> None:
        metrics = self.fontMetrics()
        row_height = metrics.lineSpacing() + 6
        self.setMinimumHeight(3 * row_height)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(_CLAIM, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(_CONFIDENCE, metrics.horizontalAdvance("100%") + 14)
        header.resizeSection(_WITNESS, max(map(metrics.horizontalAdvance, WITNESSES.values())) + 14)


def _items(finding: Finding, is_stale: bool) -> list[QTableWidgetItem]:
    claim = shortened(finding.claim) if finding.kept else f"Left out: {shortened(finding.claim)}"
    items = [QTableWidgetItem(text) for text in (claim, percent(finding.confidence), WITNESSES[finding.witness])]
    for item in items:
        item.setToolTip(plain_tip(describe_finding(finding)))
        if is_stale or not finding.kept:
            item.setForeground(QColor(colours().faint))
    items[_CLAIM].setIcon(_claim_icon(finding, is_stale))
    return items


def _claim_icon(finding: Finding, is_stale: bool) -> QIcon:
    palette = colours()
    if not finding.kept:
        return icon("close", palette.faint)
    if finding.confidence < DOUBTFUL_BELOW:
        return icon(DOUBT_ICON, palette.faint if is_stale else palette.doubt)
    return icon("check", palette.faint if is_stale else palette.good)
