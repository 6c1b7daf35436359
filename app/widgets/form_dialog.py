"""A dialog whose fields are the rows of a form."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from commentary_studio.app.widgets.accessibility import name_fields, order_by_rows


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, verb: str, *, can_cancel: bool = True) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.form = QFormLayout(self, verticalSpacing=10, horizontalSpacing=14)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel) if can_cancel else QDialogButtonBox()
        self.accept_button = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.accept_button.setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.setMinimumWidth(480)

    def ask(self) -> bool:
        """Shows the dialog, and returns whether it was accepted. Read its fields at once, since it is then deleted."""
        self.form.addRow(self.buttons)
        name_fields(self.form)
        order_by_rows(self.form)
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted
