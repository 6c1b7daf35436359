"""The claims behind a line, a row each."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from commentary_studio.app.widgets.building import configured, plain_tip
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.app.widgets.verdict import DOUBT_ICON
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, Finding
from commentary_studio.core.domain.evidence_wording import WITNESSES, brief, describe_finding, percent

_HEADINGS = ("Claim", "Sure", "Checked by")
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
        row_height = self.fontMetrics().lineSpacing() + 6
        self.setMinimumHeight(3 * row_height)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("100%") + 14)
        header.resizeSection(2, max(map(self.fontMetrics().horizontalAdvance, WITNESSES.values())) + 14)

    @property
    def finding(self) -> Finding | None:
        return self._findings[self.currentRow()] if 0 <= self.currentRow() < len(self._findings) else None

    def show_findings(self, findings: Sequence[Finding], *, is_stale: bool = False) -> None:
        """Those that were left out come last. The weakest of the rest is chosen, since it is the one to look at."""
        self.setRowCount(0)
        self._findings = sorted(findings[:_MOST_CLAIMS], key=lambda finding: not finding.kept)
        self.setRowCount(len(self._findings))
        for row, finding in enumerate(self._findings):
            for column, item in enumerate(_items(finding, is_stale)):
                self.setItem(row, column, item)
        if self._findings:
            weakest = min(self._findings, key=lambda finding: (not finding.kept, finding.confidence))
            self.setCurrentCell(self._findings.index(weakest), 0)


def _items(finding: Finding, is_stale: bool) -> list[QTableWidgetItem]:
    claim = brief(finding.claim) if finding.kept else f"Left out: {brief(finding.claim)}"
    items = [QTableWidgetItem(text) for text in (claim, percent(finding.confidence), WITNESSES[finding.witness])]
    for item in items:
        item.setToolTip(plain_tip(describe_finding(finding)))
        if is_stale or not finding.kept:
            item.setForeground(QColor(colours().faint))
    if not finding.kept:
        items[0].setIcon(icon("close", colours().faint))
    elif finding.confidence < DOUBTFUL_BELOW:
        items[0].setIcon(icon(DOUBT_ICON, colours().faint if is_stale else colours().doubt))
    else:
        items[0].setIcon(icon("check", colours().faint if is_stale else colours().good))
    return items
