"""How to record, with the microphone already listening so that its level can be set."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from commentary_studio.app.features.record.level_meter import LevelMeter
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.features.record.take_dialogs import AnnotatorFields, TranscriptionFields
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Span, Track, Video
from commentary_studio.core.domain.takes import annotator_of, round_of
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.recording.microphone import Microphone
from commentary_studio.core.recording.settings import RecordingSettings

_METER_TICK_MS = 40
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
        settings = preferences.recording
        self._usual = settings
        self._position_ms = position_ms
        self._continued = continued
        self._span = span
        self._microphone: Microphone | None = None
        self.annotator_fields = AnnotatorFields(self, video, settings.annotator)
        self.mode = choice(self._modes(), "protocol" if settings.protocol else "free")
        self._about = plain_label(style="faint", wrap=True)
        microphone_titles = {"": "The system's default"} | {name: name for name in microphones}
        self.microphone = choice(microphone_titles, settings.microphone)
        self.meter = LevelMeter()
        self.advice = plain_label(style="warning", wrap=True)
        self.count_in = configured(QSpinBox(), maximum=10, value=settings.count_in_seconds, suffix=" s")
        self.latency = configured(QSpinBox(), maximum=2000, singleStep=10, value=settings.latency_ms, suffix=" ms")
        self.latency.setToolTip("Takes are moved this much earlier. A wireless microphone may need 200 ms.")
        self.mute = configured(QCheckBox("M&ute the video's sound"), checked=settings.mute_video)
        self.transcribe = configured(QCheckBox("&Transcribe afterwards"), checked=settings.transcribe)
        self._lay_out()
        self.fields = TranscriptionFields(self, preferences.transcription)
        self._timer = QTimer(self, interval=_METER_TICK_MS)
        self._connect()
        self._show_mode()
        self._listen()

    @property
    def plan(self) -> TakePlan:
        follows_protocol = self.mode.currentData() == "protocol"
        continued = self._continued if self._is_continuing() else None
        annotator, _ = self.annotator_fields.annotator_and_round
        settings = RecordingSettings(
            annotator=self._usual.annotator if continued else annotator,
            microphone=self.microphone.currentData(),
            protocol=self._usual.protocol if continued else follows_protocol,
            count_in_seconds=self.count_in.value(),
            mute_video=self.mute.isChecked(),
            latency_ms=self.latency.value(),
            transcribe=self.transcribe.isChecked(),
        )
        return TakePlan(
            settings=settings,
            track=continued or self.annotator_fields.track,
            start_ms=self._start_ms(),
            span=self._span,
            follows_protocol=follows_protocol,
        )

    def _lay_out(self) -> None:
        self._about.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.form.addRow("&Record", self.mode)
        self.form.addRow("", self._about)
        self.form.addRow("&Microphone", self.microphone)
        self.form.addRow("Level", self.meter)
        self.form.addRow("", self.advice)
        self.form.addRow("Count-&in", self.count_in)
        self.form.addRow("Latenc&y", self.latency)
        self.form.addRow("", self.mute)
        self.form.addRow("", self.transcribe)
        self.setMinimumWidth(560)

    def _connect(self) -> None:
        self._timer.timeout.connect(self._show_level)
        self.meter.advised.connect(self.advice.setText)
        self.mode.currentIndexChanged.connect(self._show_mode)
        self.microphone.currentIndexChanged.connect(self._listen)
        self.finished.connect(self._stop_listening)

    def _modes(self) -> dict[str, str]:
        if self._span:
            start_ms, end_ms = self._span
            return {"range": f"Again from {short_clock(start_ms)} to {short_clock(end_ms)}"}
        playhead = short_clock(self._position_ms)
        modes = {"protocol": "The whole video, by the paper's protocol", "free": f"From {playhead}, on a new track"}
        if self._continued:
            modes["continue"] = f"From {playhead}, on “{self._continued.name}”"
        return modes

    def _is_continuing(self) -> bool:
        return self.mode.currentData() in ("continue", "range")

    def _start_ms(self) -> int:
        if self._span:
            start_ms, _ = self._span
            return start_ms
        return 0 if self.mode.currentData() == "protocol" else self._position_ms

    def _show_mode(self) -> None:
        """A track that is continued keeps its annotator and round."""
        track = self._continued
        is_continuing = self._is_continuing()
        self._about.setText(_ABOUT[self.mode.currentData()])
        if is_continuing and track:
            self.annotator_fields.show(annotator_of(track) or track.name, round_of(track))
        elif not self.annotator_fields.annotator.isEnabled():
            self.annotator_fields.show_next_round(self._usual.annotator)
        self.annotator_fields.annotator.setEnabled(not is_continuing)
        self.annotator_fields.round.setEnabled(not is_continuing)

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
