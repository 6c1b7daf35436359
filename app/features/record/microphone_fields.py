"""Choosing the microphone, which listens meanwhile so that its level can be set."""

import msgspec
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from commentary_studio.app.features.record.level_meter import LevelMeter
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.recording.microphone import Microphone
from commentary_studio.core.recording.settings import RecordingSettings

_METER_TICK_MS = 40


class MicrophoneFields:
    """Adds its rows to the dialog."""

    def __init__(self, dialog: FormDialog, settings: RecordingSettings, microphones: list[str]) -> None:
        self._microphone: Microphone | None = None
        self.microphone = choice(
            {"": "The system's default"} | {name: name for name in microphones}, settings.microphone
        )
        self.meter = LevelMeter()
        self.advice = plain_label(style="warning", wrap=True)
        self.count_in = configured(QSpinBox(), maximum=10, value=settings.count_in_seconds, suffix=" s")
        self.latency = configured(QSpinBox(), maximum=2000, singleStep=10, value=settings.latency_ms, suffix=" ms")
        self.latency.setToolTip("Takes are moved this much earlier. A wireless microphone may need 200 ms.")
        self.mute = configured(QCheckBox("M&ute the video's sound"), checked=settings.mute_video)
        self.mute.setToolTip("Leave it on unless you wear headphones, or the microphone will pick the video up.")
        dialog.form.addRow("&Microphone", self.microphone)
        dialog.form.addRow("Level", self.meter)
        dialog.form.addRow("", self.advice)
        dialog.form.addRow("Count-&in", self.count_in)
        dialog.form.addRow("Latenc&y", self.latency)
        dialog.form.addRow("", self.mute)
        self._timer = QTimer(dialog, interval=_METER_TICK_MS)
        self._timer.timeout.connect(self._show_level)
        self.meter.advised.connect(self.advice.setText)
        self.microphone.currentIndexChanged.connect(self._listen)
        dialog.finished.connect(self._stop_listening)
        self._listen()

    def applied_to(self, settings: RecordingSettings) -> RecordingSettings:
        return msgspec.structs.replace(
            settings,
            microphone=self.microphone.currentData(),
            count_in_seconds=self.count_in.value(),
            mute_video=self.mute.isChecked(),
            latency_ms=self.latency.value(),
        )

    def _listen(self) -> None:
        self._stop_listening()
        self.meter.reset()
        try:
            self._microphone = Microphone(self.microphone.currentData())
            self._timer.start()
        except StudioError as error:
            self.advice.setText(str(error))

    def _show_level(self) -> None:
        peak = self._microphone.read_peak() if self._microphone else None
        if peak is not None:
            self.meter.show_peak(peak)

    def _stop_listening(self) -> None:
        self._timer.stop()
        if self._microphone:
            self._microphone.close()
        self._microphone = None


class MicrophoneDialog(FormDialog):
    def __init__(self, parent: QWidget, settings: RecordingSettings, microphones: list[str]) -> None:
        super().__init__(parent, "Microphone", "Save")
        self.form.addRow(plain_label("Say a line as loudly as you will read. The bar should stay green.", "faint"))
        self.fields = MicrophoneFields(self, settings, microphones)
