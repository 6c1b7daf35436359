"""A track's voice, and the project's pronunciations."""

from collections.abc import Mapping

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from commentary_studio.app.features.speak.voice_fields import VoiceFields
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.tts.pronunciation import parse_pronunciations


class VoiceDialog(FormDialog):
    def __init__(
        self, parent: QWidget, track: Track, line: Utterance | None, pronunciations: Mapping[str, str]
    ) -> None:
        """`line` is the one to try the voice on, if the user has chosen one."""
        super().__init__(parent, "Voice of this track", "Save")
        self.fields = VoiceFields(self, track, line, pronunciations)
        self.setMinimumWidth(560)


class PronunciationDialog(FormDialog):
    def __init__(self, parent: QWidget, pronunciations: Mapping[str, str]) -> None:
        super().__init__(parent, "Pronunciations", "Save")
        self.box = configured(QPlainTextEdit(), accessibleName="Pronunciations", tabChangesFocus=True)
        self.box.setPlaceholderText("Leicester = Lester\nVAR = V A R")
        self.box.setPlainText("\n".join(f"{written} = {spoken}" for written, spoken in pronunciations.items()))
        self.error = plain_label(style="warning", wrap=True)
        about = plain_label(
            "One a line, as “written = spoken”. They change speech in this project, never its text.", "faint", wrap=True
        )
        self.form.addRow(about)
        self.form.addRow(self.box)
        self.form.addRow(self.error)
        self.pronunciations = dict(pronunciations)

    def accept(self) -> None:
        try:
            self.pronunciations = parse_pronunciations(self.box.toPlainText())
        except ParseError as error:
            self.error.setText(str(error))
        else:
            super().accept()
