"""A list with a tick box on each row."""

from collections.abc import Container, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

_VALUE = Qt.ItemDataRole.UserRole


class TickList(QListWidget):
    def __init__(self, titles: Mapping[str, str], ticked: Container[str]) -> None:
        super().__init__()
        self.fill(titles, ticked)

    def fill(self, titles: Mapping[str, str], ticked: Container[str]) -> None:
        self.clear()
        for value, title in titles.items():
            item = QListWidgetItem(title)
            item.setData(_VALUE, value)
            item.setCheckState(Qt.CheckState.Checked if value in ticked else Qt.CheckState.Unchecked)
            self.addItem(item)

    @property
    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.data(_VALUE) for item in items if item.checkState() == Qt.CheckState.Checked]
