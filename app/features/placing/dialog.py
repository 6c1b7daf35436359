"""Taking in an untimed script, and showing the lines that it will make."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QListWidget, QPlainTextEdit, QPushButton

from commentary_studio.app.services.dialogs import Dialogs, file_filter
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label, vbox
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.untimed_script import ScriptLine, likely_unit, parse_script, script_track
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.tts.voice_choice import spoken_language

_UNITS = {"row": "Row", "paragraph": "Paragraph", "sentence": "Sentence"}
_MOST_BYTES = 2_000_000  # A film's script is a twentieth of this.
_MOST_LISTED = 500
_TYPING_PAUSE_MS = 150


class PasteDialog(FormDialog):
    def __init__(self, dialogs: Dialogs, current: Track | None, *, is_preferred: bool, waiting: int) -> None:
        """`current` is a track that could take the lines. `waiting` lines have not been placed yet."""
        super().__init__(dialogs.parent, "Paste a script", "Place Lines")
        self._dialogs = dialogs
        self._current = current
        self._waiting = waiting
        self._is_unit_chosen = False
        self.text = configured(QPlainTextEdit(), tabChangesFocus=True, accessibleName="The script")
        self.text.setPlaceholderText("Paste or type the script here. It needs no times.")
        self.preview = configured(QListWidget(), alternatingRowColors=True, wordWrap=True, accessibleName="Its lines")
        self.preview.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.summary = plain_label(style="faint", wrap=True)
        self.unit = choice(_UNITS)
        self.speakers = configured(QCheckBox("Take labels such as “ANA:” for &speakers"), checked=True)
        tracks = {"": "A new track"} | ({current.id: current.name} if current else {})
        self.target = choice(tracks, current.id if current and is_preferred else "")
        self.open_button = configured(QPushButton("&Open a Text File…"), autoDefault=False)
        self.buttons.addButton(self.open_button, self.buttons.ButtonRole.ResetRole)
        self.form.addRow(
            hbox(vbox(plain_label("Script"), self.text), vbox(plain_label("Lines"), self.preview), spacing=12)
        )
        self.form.addRow("A &line for each", self.unit)
        self.form.addRow("", self.speakers)
        self.form.addRow("&Put them on", self.target)
        self.form.addRow(self.summary)
        self.resize(780, 500)
        typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        typing.timeout.connect(self._show_lines)
        self.text.textChanged.connect(typing.start)
        self.unit.activated.connect(self._choose_unit)
        self.speakers.toggled.connect(self._show_lines)
        self.open_button.clicked.connect(self._open_file)
        self.text.setPlainText(QApplication.clipboard().text()[:_MOST_BYTES])
        self.text.selectAll()  # Whatever was on the clipboard, the next paste replaces it.
        self._show_lines()

    @property
    def lines(self) -> list[ScriptLine]:
        text = self.text.toPlainText()
        unit = self.unit.currentData() if self._is_unit_chosen else likely_unit(text)
        language = spoken_language(self._current) if self._current else ENGLISH
        return parse_script(text, unit, language, has_speakers=self.speakers.isChecked())

    @property
    def track(self) -> Track:
        return self._current if self._current and self.target.currentData() else script_track()

    def _choose_unit(self) -> None:
        self._is_unit_chosen = True
        self._show_lines()

    def _open_file(self) -> None:
        for path in self._dialogs.files_to_open("Open a script", [file_filter("Text", [".txt", ".md"])])[:1]:
            try:
                with naming_file(path):
                    if path.stat().st_size > _MOST_BYTES:
                        raise StudioError(f"{path}: is too large to be a script")
                    self.text.setPlainText(read_text(path))
            except StudioError as error:
                self.summary.setText(f"{error}. From a word processor, copy the text and paste it here.")

    def _show_lines(self) -> None:
        if not self._is_unit_chosen:
            self.unit.setCurrentIndex(self.unit.findData(likely_unit(self.text.toPlainText())))
        lines = self.lines
        self.preview.clear()
        self.preview.addItems(
            [f"[{line.speaker}]  {line.text}" if line.speaker else line.text for line in lines[:_MOST_LISTED]]
        )
        self.accept_button.setEnabled(bool(lines))
        after = f", after the {self._waiting} still waiting" if self._waiting else ""
        self.summary.setText(
            f"{counted(len(lines), 'line')}{after}. Next, play the video and press Enter where each begins."
        )
