"""Every key, and changing them."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QHBoxLayout, QKeySequenceEdit, QScrollArea, QWidget

from commentary_studio.app.shell.menu_rows import ACTIONS, ActionRow, keys_of
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog

_FIXED = (
    "While typing, Enter commits and goes to the next line, Shift+Enter breaks the line, and Esc leaves the text. "
    "On the timeline, Ctrl+wheel zooms, Ctrl and Shift add to the selection, and Alt turns snapping off."
)


class KeysDialog(FormDialog):
    def __init__(self, parent: QWidget, overrides: dict[str, str]) -> None:
        super().__init__(parent, "Keyboard shortcuts", "Save")
        self.fields: dict[str, list[QKeySequenceEdit]] = {}
        self.clash = plain_label(style="warning", wrap=True)
        rows = QFormLayout(sheet := QWidget(), verticalSpacing=4)
        for menu in dict.fromkeys(row.menu for row in ACTIONS):
            rows.addRow(plain_label(menu.replace("&", "").upper(), "faint"))
            for row in ACTIONS:
                if row.menu == menu:
                    rows.addRow(row.title, self._fields_for(row))
        area = configured(QScrollArea(widgetResizable=True), accessibleName="Shortcuts")
        area.setWidget(sheet)
        for widget in (area, plain_label(_FIXED, "faint", wrap=True), self.clash):
            self.form.addRow(widget)
        self.buttons.addButton(QDialogButtonBox.StandardButton.RestoreDefaults).clicked.connect(lambda: self._show({}))
        self._show(overrides)
        self.resize(620, 600)

    @property
    def overrides(self) -> dict[str, str]:
        changed = (row for row in ACTIONS if self._keys(row) != keys_of(row, {}))
        return {row.name: QKeySequence.listToString(self._keys(row)) for row in changed}

    def _fields_for(self, row: ActionRow) -> QHBoxLayout:
        layout = QHBoxLayout()
        self.fields[row.name] = [QKeySequenceEdit(maximumSequenceLength=1, clearButtonEnabled=True) for _ in range(2)]
        for field in self.fields[row.name]:
            field.setAccessibleName(row.title)
            field.keySequenceChanged.connect(self._check)
            layout.addWidget(field)
        return layout

    def _keys(self, row: ActionRow) -> list[QKeySequence]:
        return [field.keySequence() for field in self.fields[row.name] if not field.keySequence().isEmpty()]

    def _show(self, overrides: dict[str, str]) -> None:
        for row in ACTIONS:
            for field, keys in zip(
                self.fields[row.name], [*keys_of(row, overrides), QKeySequence(), QKeySequence()], strict=False
            ):
                field.setKeySequence(keys)

    def _check(self) -> None:
        owners: dict[str, str] = {}
        self.clash.clear()
        for row in ACTIONS:
            for keys in self._keys(row):
                if keys.toString() in owners:
                    self.clash.setText(f"{keys.toString()} is set for both {owners[keys.toString()]} and {row.title}.")
                owners[keys.toString()] = row.title
        self.accept_button.setEnabled(not self.clash.text())
