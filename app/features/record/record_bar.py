"""What a running take shows above the picture."""

from collections.abc import Mapping

from PySide6.QtCore import QMargins
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from commentary_studio.app.features.record.level_meter import LevelMeter
from commentary_studio.app.features.record.recorder import OVERRUN_MS, Recorder
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted

_TITLES = {"idle": "", "counting": "Get ready", "recording": "● Recording", "paused": "Paused"}


class RecordBar(QFrame):
    def __init__(self, recorder: Recorder, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("recording")
        self._recorder = recorder
        self._playback = playback
        self.title = plain_label(style="live")
        self.meter = LevelMeter()
        self.advice = plain_label(style="warning")
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._pause = configured(QToolButton(), toolTip="Pause or resume (Space)")
        stop = configured(QToolButton(), text="Stop", toolTip="Stop and keep the take (Ctrl+R)")
        self._pause.clicked.connect(recorder.toggle_pause)
        stop.clicked.connect(actions["record"].trigger)
        parts = (self.title, self.meter, self.advice, self._pause, stop)
        self.setLayout(hbox(*parts, spacing=10, margins=QMargins(12, 4, 6, 4), stretch=self.advice))
        recorder.changed.connect(self._show_state)
        recorder.heard.connect(self._show_level)
        self.hide()

    def _show_state(self) -> None:
        recorder = self._recorder
        if not self.isVisible():
            self.meter.reset()
        self.setVisible(recorder.active and not (recorder.plan and recorder.plan.lines))  # A script has the prompter.
        self.title.setText(_TITLES[recorder.state])
        self._pause.setVisible(recorder.can_pause)
        self._pause.setText("Resume" if recorder.state == "paused" else "Pause")

    def _show_level(self, peak: float) -> None:
        self.meter.show_peak(peak)
        self.advice.setText(" · ".join(self._remarks()))

    def _remarks(self) -> list[str]:
        tape = self._recorder.tape
        reader = self._playback.reader
        remarks = []
        if self.meter.advice:
            remarks.append(self.meter.advice)
        if tape and tape.overflows:
            remarks.append(counted(tape.overflows, "dropout"))
        past_end_ms = self._playback.position_ms - reader.info.duration_ms if tape and reader else 0
        if past_end_ms > 0:
            remarks.append(f"Video ended; stops in {short_clock(max(0, OVERRUN_MS - past_end_ms), 0)}")
        return remarks
