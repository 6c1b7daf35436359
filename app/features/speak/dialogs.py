"""A track's voice, and the project's pronunciations."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QPlainTextEdit, QSpinBox, QWidget

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Track, Voice
from commentary_studio.core.tts.pronunciation import parse_pronunciations
from commentary_studio.core.tts.speaker import Speaker


class VoiceFields:
    """Adds a voice's rows to a dialog. The installed voices are listed in the background."""

    def __init__(self, dialog: FormDialog, voice: Voice) -> None:
        self.name = configured(QComboBox(), maxVisibleItems=16, styleSheet="combobox-popup: 0")
        self.name.addItem("The system's voice for the track's language", "")
        if voice.name:
            self.name.addItem(voice.name, voice.name)
            self.name.setCurrentIndex(1)
        self.rate = configured(
            QDoubleSpinBox(), minimum=0.5, maximum=2.0, singleStep=0.05, value=voice.rate, suffix="×"
        )
        self.volume = configured(QSpinBox(), maximum=200, singleStep=10, value=round(voice.volume * 100), suffix="%")
        self.advice = plain_label("Looking for voices…", "faint", wrap=True)
        self.advice.setMinimumHeight(2 * dialog.fontMetrics().lineSpacing())
        dialog.form.addRow("&Voice", self.name)
        dialog.form.addRow("&Rate", self.rate)
        dialog.form.addRow("V&olume", self.volume)
        dialog.form.addRow(self.advice)
        self._look_for_voices(dialog)

    @property
    def voice(self) -> Voice:
        return Voice(name=self.name.currentData(), rate=round(self.rate.value(), 2), volume=self.volume.value() / 100)

    def _look_for_voices(self, dialog: FormDialog) -> None:
        speaker = Speaker()
        listing = BackgroundJob(dialog, lambda _: speaker.voices(), speaker.close)
        listing.succeeded.connect(self._offer)
        dialog.finished.connect(listing.cancel)
        listing.start()

    def _offer(self, found: tuple[dict[str, str], list[str]]) -> None:
        titles, advice = found
        for name, title in titles.items():
            if self.name.findData(name) < 0:
                self.name.addItem(title, name)
            self.name.setItemText(self.name.findData(name), title)
        self.advice.setText(" ".join(advice) or "A Piper voice downloads once, when it first speaks.")


class VoiceDialog(FormDialog):
    def __init__(self, parent: QWidget, track: Track) -> None:
        super().__init__(parent, "Voice of this track", "Save")
        self.fields = VoiceFields(self, track.voice)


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
