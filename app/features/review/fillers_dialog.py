"""A preview of removing fillers."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QScrollArea, QWidget

from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.difference import DifferenceLabel
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance


class FillersDialog(FormDialog):
    def __init__(self, parent: QWidget, changes: Sequence[tuple[Utterance, str]]) -> None:
        super().__init__(parent, "Remove fillers", "Remove")
        self._changes = changes
        self.boxes = [configured(QCheckBox(short_clock(line.start_ms)), checked=True) for line, _ in changes]
        area = configured(QScrollArea(widgetResizable=True), accessibleName="Changes")
        area.setWidget(self._list_changes())
        about = f"{counted(len(changes), 'line')} would change. A line that is all filler is rejected."
        self.form.addRow(plain_label(about, "faint"))
        self.form.addRow(area)
        self.resize(680, 420)

    @property
    def chosen(self) -> list[tuple[Utterance, str]]:
        return [change for change, box in zip(self._changes, self.boxes, strict=True) if box.isChecked()]

    def _list_changes(self) -> QWidget:
        sheet = QWidget()
        grid = QGridLayout(sheet)
        for row, (line, new_text) in enumerate(self._changes):
            difference = DifferenceLabel()
            difference.compare(line.text, new_text)
            grid.addWidget(self.boxes[row], row, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(difference, row, 1)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(len(self._changes), 1)
        return sheet
