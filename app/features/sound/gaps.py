"""The list of gaps: where nobody speaks in the video, and a line could go."""

from collections.abc import Callable

from PySide6.QtCore import QMargins
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from commentary_studio.app.services.listening import Listening
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.widgets.building import configured, hbox, plain_label, vbox
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, is_commentary, without_rejected, words_that_fit
from commentary_studio.core.domain.quiet import Quiet, joined_spans

_USUAL_SECONDS = 1.5


class GapsPanel(QWidget):
    def __init__(
        self,
        session: Session,
        playback: Playback,
        listening: Listening,
        times: TimeDisplay,
        add_line: Callable[[int], None],
    ) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self._listening = listening
        self._times = times
        self._add_line = add_line
        self.gaps: list[Span] = []
        self.least = configured(QDoubleSpinBox(), decimals=1, minimum=0.5, singleStep=0.5, value=_USUAL_SECONDS)
        configured(self.least, prefix="At least ", suffix=" s", accessibleName="The shortest gap to list")
        self.only_free = configured(QCheckBox("Only time that no line uses"), checked=True)
        self.list = configured(QTreeWidget(), rootIsDecorated=False, alternatingRowColors=True, accessibleName="Gaps")
        self.list.setUniformRowHeights(True)
        self.list.setHeaderLabels(["From", "To", "Length", "Room for"])
        self.summary = plain_label(style="faint", wrap=True)
        self.write_button = QPushButton("Write a Line Here")
        foot = hbox(self.summary, self.write_button, stretch=self.summary)
        top = hbox(self.least, self.only_free, spacing=12, stretch=self.only_free)
        self.setLayout(vbox(top, self.list, foot, margins=QMargins(6, 4, 8, 8), stretch=self.list))
        self.list.itemSelectionChanged.connect(self._go_to_selected)
        self.list.itemActivated.connect(self._write)
        self.write_button.clicked.connect(self._write)
        for signal in (session.edited, session.selection_changed, listening.changed, times.changed):
            signal.connect(self._refresh)
        self.least.valueChanged.connect(self._refresh)
        self.only_free.toggled.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def step(self, direction: int) -> None:
        self._list()
        now_ms = self._playback.position_ms
        rows = [row for row, (start_ms, _) in enumerate(self.gaps) if (start_ms - now_ms) * direction > 0]
        if rows:
            self.list.setCurrentIndex(self.list.model().index(rows[0 if direction > 0 else -1], 0))
            self._go_to_selected()
        else:
            self._session.messages.say(f"There is no {'later' if direction > 0 else 'earlier'} gap.")

    @property
    def _selected(self) -> Span | None:
        return next((self.gaps[index.row()] for index in self.list.selectionModel().selectedRows()), None)

    def _refresh(self) -> None:
        if self.isVisible():
            self._list()

    def _list(self) -> None:
        selected = self._selected
        self.list.blockSignals(True)
        self.list.clear()
        self.gaps = self._find()
        for start_ms, end_ms in self.gaps:
            length = f"{(end_ms - start_ms) / 1000:.1f} s"
            room = counted(words_that_fit(end_ms - start_ms), "word")
            row = QTreeWidgetItem(self.list, [*map(self._times.format, (start_ms, end_ms)), length, room])
            if (start_ms, end_ms) == selected:
                self.list.setCurrentItem(row)
        self.list.blockSignals(False)
        self.write_button.setEnabled(self._selected is not None)
        self.summary.setText(self._summary_text())

    def _find(self) -> list[Span]:
        video, track = self._session.video, self._session.track
        if video is None or self._listening.is_busy:
            return []
        taken = list(video.notes.quiet_ms)
        if track and is_commentary(track) and self.only_free.isChecked():
            taken += [(line.start_ms, line.end_ms) for line in without_rejected(track).utterances]
        gaps = Quiet(self._listening.soundtrack.speech, joined_spans(taken)).gaps(
            0, video.duration_ms or self._playback.end_ms
        )
        return [gap for gap in gaps if gap[1] - gap[0] >= 1000 * self.least.value()]

    def _summary_text(self) -> str:
        if self._listening.state:
            return self._listening.state
        total = short_clock(sum(end_ms - start_ms for start_ms, end_ms in self.gaps), 0)
        no_speech = "" if self._listening.soundtrack.speech else " No speech was found in this video."
        return f"{counted(len(self.gaps), 'gap')}, {total} in all.{no_speech}" if self._session.video else ""

    def _go_to_selected(self) -> None:
        self.write_button.setEnabled(self._selected is not None)
        if gap := self._selected:
            self._playback.seek(gap[0])

    def _write(self) -> None:
        if gap := self._selected:
            with self._session.messages.reporting():
                self._add_line(gap[0])
