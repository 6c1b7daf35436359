"""The choices that hold for every project."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QDoubleSpinBox, QPushButton, QWidget

from commentary_studio.app.features.generate.dialogs import DEVICES, PRECISIONS
from commentary_studio.app.features.generate.model_box import ModelBox
from commentary_studio.app.features.record.take_dialogs import TranscriptionFields
from commentary_studio.app.features.speak.voice_fields import VoiceFields
from commentary_studio.app.widgets.building import choice, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import ModelChoice

_THEMES = {"system": "As the system's", "light": "Light", "dark": "Dark"}


class PreferencesDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        preferences: Preferences,
        edit_keys: Callable[[], None],
        manage_models: Callable[[], None],
    ) -> None:
        super().__init__(parent, "Preferences", "Save")
        usual = preferences.generation
        self.theme = choice(_THEMES, preferences.theme)
        self.device = choice(DEVICES, usual.device)
        self.precision = choice(PRECISIONS, usual.precision)
        self.model = ModelBox(ModelChoice.of(usual))
        self.cache_size = QDoubleSpinBox(decimals=1, maximum=10_000, suffix=" GB")
        self.cache_size.setValue(preferences.cache_gigabytes)
        self.cache_size.setToolTip("Beyond this size, what was used longest ago is dropped, and made again if needed.")
        self.form.addRow("&Theme", self.theme)
        self.form.addRow("Cache si&ze", self.cache_size)
        self.form.addRow(plain_label("MODELS", "faint"))
        self.form.addRow("&Device", self.device)
        self.form.addRow("&Precision", self.precision)
        self.form.addRow("&Commentary model", self.model)
        self.transcription = TranscriptionFields(self, preferences.transcription)
        self.form.addRow(plain_label("THE VOICE OF NEW GENERATED TRACKS", "faint"))
        self.voice = VoiceFields(self, Track("", voice=preferences.voice))
        other_dialogs = hbox(_button("&Keyboard Shortcuts…", edit_keys), _button("&Manage Models…", manage_models))
        other_dialogs.addStretch()
        self.form.addRow(other_dialogs)
        self.setMinimumWidth(540)

    def store_in(self, preferences: Preferences) -> None:
        device = self.device.currentData()
        generation = replace(preferences.generation, device=device, precision=self.precision.currentData())
        preferences.generation = self.model.choice.set_in(generation)
        preferences.transcription = replace(self.transcription.settings, device=device)
        preferences.voice = self.voice.voice
        preferences.cache_gigabytes = self.cache_size.value()


def _button(text: str, on_click: Callable[[], None]) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.clicked.connect(on_click)
    return button
