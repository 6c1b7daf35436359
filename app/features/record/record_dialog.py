"""How to record, with the microphone already listening so that its level can be set."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from commentary_studio.app.features.record.level_meter import LevelMeter
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.features.record.take_dialogs import TranscriptionFields, WhoFields
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Span, Track, Video
from commentary_studio.core.domain.takes import annotator_of, round_of
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.recording.microphone import Microphone
from commentary_studio.core.recording.settings import RecordingSettings

_ABOUT = {
    "protocol": "From the first frame, with no pause and other tracks hidden. It stops a minute after the end.",
    "free": "Space pauses, and you may move the playhead before resuming. Ctrl+R stops.",
    "continue": "The new sound is heard in place of any that was there. The old is kept.",
    "range": "It stops by itself. The new sound is heard in place of the old, which is kept.",
}


class RecordDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        video: Video,
        preferences: Preferences,
        microphones: list[str],
        position_ms: int,
        continued: Track | None,
        span: Span | None,
    ) -> None:
        super().__init__(parent, "Record commentary", "Record")
        settings = self._before = preferences.recording
        self._position_ms, self._continued, self._span = position_ms, continued, span
        self._microphone: Microphone | None = None
        self.who = WhoFields(self, video, settings.annotator)
        self.mode = choice(self._modes(), "protocol" if settings.protocol else "free")
        self.microphone = choice(
            {"": "The system's default"} | {name: name for name in microphones}, settings.microphone
        )
        self.meter, self.advice = LevelMeter(), plain_label(style="warning", wrap=True)
        self._about = plain_label(style="faint", wrap=True)
        self._about.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.count_in = configured(QSpinBox(), maximum=10, value=settings.count_in_seconds, suffix=" s")
        self.latency = configured(QSpinBox(), maximum=2000, singleStep=10, value=settings.latency_ms, suffix=" ms")
        self.latency.setToolTip("Takes are moved this much earlier. A wireless microphone may need 200 ms.")
        self.mute = configured(QCheckBox("M&ute the video's sound"), checked=settings.mute_video)
        self.transcribe = configured(QCheckBox("&Transcribe afterwards"), checked=settings.transcribe)
        rows = (("&Record", self.mode), ("", self._about), ("&Microphone", self.microphone), ("Level", self.meter))
        more = (("", self.advice), ("Count-&in", self.count_in), ("Latenc&y", self.latency), ("", self.mute))
        for title, field in (*rows, *more, ("", self.transcribe)):
            self.form.addRow(title, field)
        self.fields = TranscriptionFields(self, preferences.transcription)
        self.setMinimumWidth(560)
        self._timer = QTimer(self, interval=40)
        self._timer.timeout.connect(self._show_level)
        self.meter.advised.connect(self.advice.setText)
        self.mode.currentIndexChanged.connect(self._show_mode)
        self.microphone.currentIndexChanged.connect(self._listen)
        self.finished.connect(self._stop_listening)
        self._show_mode()
        self._listen()

    @property
    def booking(self) -> TakePlan:
        mode = self.mode.currentData()
        continued = self._continued if mode in ("continue", "range") else None
        settings = RecordingSettings(
            annotator=self._before.annotator if continued else self.who.answer[0],
            microphone=self.microphone.currentData(),
            protocol=self._before.protocol if continued else mode == "protocol",
            count_in_seconds=self.count_in.value(),
            mute_video=self.mute.isChecked(),
            latency_ms=self.latency.value(),
            transcribe=self.transcribe.isChecked(),
        )
        start_ms = self._span[0] if self._span else 0 if mode == "protocol" else self._position_ms
        return TakePlan(settings, continued or self.who.track, start_ms, self._span, mode == "protocol")

    def _modes(self) -> dict[str, str]:
        if self._span:
            return {"range": f"Again from {short_clock(self._span[0])} to {short_clock(self._span[1])}"}
        at = short_clock(self._position_ms)
        modes = {"protocol": "The whole video, by the paper's protocol", "free": f"From {at}, on a new track"}
        return modes | ({"continue": f"From {at}, on “{self._continued.name}”"} if self._continued else {})

    def _show_mode(self) -> None:
        mode, track = self.mode.currentData(), self._continued
        self._about.setText(_ABOUT[mode])
        is_continuing = mode in ("continue", "range")
        if is_continuing and track:
            self.who.show(annotator_of(track) or track.name, round_of(track))
        elif not self.who.annotator.isEnabled():
            self.who.annotator.setText(self._before.annotator)
            self.who.annotator.textEdited.emit(self._before.annotator)
        for field in (self.who.annotator, self.who.round):
            field.setEnabled(not is_continuing)

    def _listen(self) -> None:
        self._stop_listening()
        self.meter.reset()
        try:
            self._microphone = Microphone(self.microphone.currentData())
            self._timer.start()
        except StudioError as error:
            self.advice.setText(str(error))

    def _show_level(self) -> None:
        if self._microphone and (peak := self._microphone.read_peak()) is not None:
            self.meter.show_peak(peak)

    def _stop_listening(self) -> None:
        self._timer.stop()
        if self._microphone:
            self._microphone.close()
        self._microphone = None
