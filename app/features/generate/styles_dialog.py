"""The dialog in which a style is read, copied and edited."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import parse_notes
from commentary_studio.core.generation.styles import find_style, is_shipped, own_styles_folder, save_style, style_titles


class StylesDialog(FormDialog):
    def __init__(self, parent: QWidget, current: str) -> None:
        super().__init__(parent, "Styles", "Save and Use")
        self.saved_name = ""
        self.source = choice(style_titles(), current)
        self.title = QLineEdit()
        self.brief = configured(QPlainTextEdit(), tabChangesFocus=True, maximumHeight=110)
        self.examples = configured(QPlainTextEdit(), tabChangesFocus=True, maximumHeight=90)
        self.examples.setPlaceholderText("A line in this manner on each row")
        self.avoid = configured(QLineEdit(), placeholderText="Words that no line may have, separated by commas")
        self.error = plain_label(style="warning", wrap=True)
        about = (
            f"A brief needs a model on a server, or a larger local one. Your styles are files in {own_styles_folder()}."
        )
        self.form.addRow("Start &from", self.source)
        self.form.addRow("&Name", self.title)
        self.form.addRow("&Brief", self.brief)
        self.form.addRow("&Examples", self.examples)
        self.form.addRow("&Avoid", self.avoid)
        self.form.addRow(plain_label(about, "faint", wrap=True))
        self.form.addRow(self.error)
        self.setMinimumWidth(640)
        self.source.currentIndexChanged.connect(self._show)
        self._show()

    def accept(self) -> None:
        examples = [row.strip() for row in self.examples.toPlainText().splitlines() if row.strip()]
        avoid = parse_notes("", "", self.avoid.text()).avoid
        try:
            self.saved_name = save_style(self.title.text(), self.brief.toPlainText(), examples, avoid)
        except StudioError as error:
            self.error.setText(str(error))
        else:
            super().accept()

    def _show(self) -> None:
        name = self.source.currentData()
        self.error.clear()
        try:
            style = find_style(name)
        except StudioError as error:
            self.error.setText(str(error))
            return
        self.title.setText(f"My {style.title.lower()}" if is_shipped(name) else style.title)
        self.brief.setPlainText(" ".join(style.brief.split()) if is_shipped(name) else style.brief)
        self.examples.setPlainText("\n".join(style.examples))
        self.avoid.setText(", ".join(style.avoid))
        self.avoid.setCursorPosition(0)
