"""Every key, and changing them."""

from itertools import zip_longest
from typing import Any

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QHBoxLayout, QKeySequenceEdit, QScrollArea, QWidget

from commentary_studio.app.shell.menu_item import MenuItem, MenuRows, items_of
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog

_KEYS_PER_ITEM = 2
_FIXED = (
    "While typing, Enter commits and goes to the next line, Shift+Enter breaks the line, and Esc leaves the text. "
    "On the timeline, Ctrl+wheel zooms, Ctrl and Shift add to the selection, and Alt turns snapping off."
)


class KeysDialog(FormDialog):
    def __init__(self, parent: QWidget, menus: MenuRows[Any], overrides: dict[str, str]) -> None:
        super().__init__(parent, "Keyboard shortcuts", "Save")
        self.fields: dict[str, list[QKeySequenceEdit]] = {}
        self.clash = plain_label(style="warning", wrap=True)
        self._items = items_of(menus)
        sheet = QWidget()
        form = QFormLayout(sheet, verticalSpacing=4)
        for title, items in menus.items():
            form.addRow(plain_label(title.upper(), "faint"))
            for item in items:
                form.addRow(item.title, self._fields_for(item))
        area = configured(QScrollArea(widgetResizable=True), accessibleName="Shortcuts")
        area.setWidget(sheet)
        for widget in (area, plain_label(_FIXED, "faint", wrap=True), self.clash):
            self.form.addRow(widget)
        restore = self.buttons.addButton(QDialogButtonBox.StandardButton.RestoreDefaults)
        restore.setAutoDefault(False)  # Or Enter would throw the user's keys away.
        restore.clicked.connect(lambda: self._show({}))
        self._show(overrides)
        self.resize(620, 600)

    @property
    def overrides(self) -> dict[str, str]:
        changed = (item for item in self._items if self._keys(item) != item.keys_with({}))
        return {item.name: QKeySequence.listToString(self._keys(item)) for item in changed}

    def _fields_for(self, item: MenuItem[Any]) -> QHBoxLayout:
        layout = QHBoxLayout()
        self.fields[item.name] = [
            QKeySequenceEdit(maximumSequenceLength=1, clearButtonEnabled=True) for _ in range(_KEYS_PER_ITEM)
        ]
        for field in self.fields[item.name]:
            field.setAccessibleName(item.title)
            field.keySequenceChanged.connect(self._check)
            layout.addWidget(field)
        return layout

    def _keys(self, item: MenuItem[Any]) -> list[QKeySequence]:
        return [field.keySequence() for field in self.fields[item.name] if not field.keySequence().isEmpty()]

    def _show(self, overrides: dict[str, str]) -> None:
        for item in self._items:
            for field, keys in zip_longest(self.fields[item.name], item.keys_with(overrides)[:_KEYS_PER_ITEM]):
                field.setKeySequence(keys or QKeySequence())

    def _check(self) -> None:
        owners: dict[str, str] = {}
        self.clash.clear()
        for item in self._items:
            for keys in self._keys(item):
                if keys.toString() in owners:
                    self.clash.setText(f"{keys.toString()} is set for both {owners[keys.toString()]} and {item.title}.")
                owners[keys.toString()] = item.title
        self.accept_button.setEnabled(not self.clash.text())
