"""The correction queue's panel. Every key works from its one text box."""

import sys
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QMargins, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from commentary_studio.app.features.review.queue_runner import QueueRunner
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label, vbox
from commentary_studio.app.widgets.text_box import TextBox, is_undo_or_redo
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.doubts import THRESHOLD_SETTING
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.evidence_wording import verdict
from commentary_studio.core.domain.tags import tags_text
from commentary_studio.core.jobs.time_left import rough_duration
from commentary_studio.core.review.queue import LEAST_VERDICTS, Calibration, calibrate, machine_tracks, verdicts_in
from commentary_studio.core.review.states import note_of

_KEYS = (
    "Enter accepts, Tab shows an alternative, Del marks it false, and typing replaces it. "
    "PgDn skips, Alt with a digit tags, and Esc stops."
)
_EMPTY = "No line of a machine's is waiting"
_TAKES_KEYS = (QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit)


class _QueueBox(TextBox):
    next_wording_wanted = Signal()
    marked_false = Signal()
    skipped = Signal()

    def _is_a_command(self, event: QKeyEvent) -> bool:
        """Undo takes back the typing first, and only then the last verdict."""
        is_undo = event.matches(QKeySequence.StandardKey.Undo)
        has_own_step = self.document().isUndoAvailable() if is_undo else self.document().isRedoAvailable()
        return not (is_undo_or_redo(event) and has_own_step) and super()._is_a_command(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            is_untouched = self.textCursor().selectedText().replace("\u2029", "\n") == self.text
            signals = {Qt.Key.Key_Tab: self.next_wording_wanted, Qt.Key.Key_PageDown: self.skipped}
            if is_untouched:  # Once a word is being changed, Del deletes a letter.
                signals[Qt.Key.Key_Delete] = self.marked_false
            if is_untouched and sys.platform == "darwin":  # A Mac's Delete key is Backspace.
                signals[Qt.Key.Key_Backspace] = self.marked_false
            for key, signal in signals.items():
                if event.key() == key and not self.isReadOnly():
                    signal.emit()
                    return True
        return super().event(event)


class QueuePanel(QWidget):
    def __init__(self, session: Session, runner: QueueRunner, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._runner = runner
        self._line_id = ""
        self._calibration: Calibration | None = None
        self.tracks = configured(choice({}), accessibleName="Tracks to correct", minimumContentsLength=8)
        self.run_button = configured(QPushButton(), objectName="primary")
        self.pace = plain_label(wrap=True)
        self.place = plain_label(style="faint", wrap=True)
        self.box = configured(_QueueBox(), accessibleName="The line to judge", undoRedoEnabled=True)
        self.box.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 12)
        self.keys = plain_label(_KEYS, "faint", wrap=True)
        self.calibration = plain_label(style="faint", wrap=True)
        self.calibrate_button = QPushButton("Use That Threshold")
        self.train_button = QPushButton("Train on the Corrections…")
        afterwards = hbox(self.calibrate_button, self.train_button, spacing=4)
        top = hbox(self.tracks, self.run_button, spacing=6, stretch=self.tracks)
        parts = top, self.pace, self.place, self.box, self.keys, self.calibration, afterwards
        layout = vbox(*parts, spacing=6, margins=QMargins(8, 2, 8, 6))
        layout.addStretch()
        self.setLayout(layout)
        self._connect(actions)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _connect(self, actions: Mapping[str, QAction]) -> None:
        runner = self._runner
        self.run_button.clicked.connect(lambda: runner.stop() if runner.is_running else runner.start())
        self.tracks.activated.connect(lambda: runner.choose_track(self.tracks.currentData()))
        self.box.entered.connect(lambda: runner.accept(self.box.text))
        self.box.textChanged.connect(self._keep_typed_text)
        self.box.left.connect(lambda: QTimer.singleShot(0, self, self._take_back_the_keys))
        self.box.escaped.connect(runner.stop)
        self.box.marked_false.connect(runner.mark_false)
        self.box.skipped.connect(runner.skip)
        self.box.next_wording_wanted.connect(self._show_next_wording)
        self.calibrate_button.clicked.connect(self._use_threshold)
        self.train_button.clicked.connect(actions["new_run"].trigger)
        runner.changed.connect(self._show)
        for signal in (self._session.edited, self._session.opened):
            signal.connect(self._reload)

    def _reload(self) -> None:
        if self.isVisible() and not self._runner.is_running:
            self._runner.load()

    def _show(self) -> None:
        runner = self._runner
        line = runner.line
        self.run_button.setText("Stop" if runner.is_running else "Resume" if runner.state.judged else "Start")
        self.run_button.setEnabled(bool(runner.waiting))
        self.pace.setText(self._pace_text())
        for widget in (self.place, self.box, self.keys):
            widget.setVisible(line is not None)
        for other in (self.calibration, self.calibrate_button, self.train_button):
            other.setVisible(line is None)
        self._show_line(line)
        if line is None or not self.tracks.count():
            self._list_tracks()
        if line is None:
            self._show_calibration()

    def _show_line(self, line: Utterance | None) -> None:
        if line is None or line.id != self._line_id:
            self._line_id = line.id if line else ""
            self._offer(self._runner.drafts.get(line.id, "").strip() or line.text if line else "")
        if line:
            contents = self._session.contents
            place = self._runner.waiting[0]
            alternatives = details_of(line).alternatives
            others = counted(len(alternatives), "alternative") if alternatives else ""
            names = contents.video(place.video_id).name, contents.track(place.track_id).name
            found = verdict(line, self._session.diagnostics.threshold)
            self.place.setText(" · ".join(filter(None, (*names, found, others, tags_text(line), note_of(line)))))

    def _offer(self, text: str) -> None:
        with QSignalBlocker(self.box):
            self.box.setPlainText(text)
        self.box.selectAll()
        if text:
            self.box.setFocus()

    def _keep_typed_text(self) -> None:
        if self._line_id:
            self._runner.drafts[self._line_id] = self.box.text

    def _show_next_wording(self) -> None:
        if line := self._runner.line:
            others = (*(details_of(line).alternatives or ()), self._runner.drafts.get(line.id, ""))
            wordings = list(filter(str.strip, dict.fromkeys((line.text, *others))))
            number = wordings.index(self.box.text) + 1 if self.box.text in wordings else 0
            self._offer(wordings[number % len(wordings)] if wordings else "")

    def _take_back_the_keys(self) -> None:
        """After a click on the picture or the timeline, typed letters would otherwise run as commands."""
        other = QApplication.focusWidget()
        is_here = other is not None and other.window() is self.window()
        if self._runner.is_running and self.box.isVisible() and is_here and not isinstance(other, _TAKES_KEYS):
            self.box.setFocus()

    def _pace_text(self) -> str:
        left = len(self._runner.waiting)
        parts = [f"{counted(left, 'line')} left" if left else _EMPTY]
        if pace := self._runner.state.lines_an_hour:
            parts.append(f"{pace:,.0f} lines an hour")
            parts += [f"{rough_duration(3600 * left / pace)} to go"] if left else []
        return " · ".join(parts)

    def _list_tracks(self) -> None:
        self.tracks.clear()
        self.tracks.addItem("Every machine's track", "")
        for name in dict.fromkeys(track.name for _, track in machine_tracks(self._session.contents.videos)):
            self.tracks.addItem(name, name)
        self.tracks.setCurrentIndex(max(0, self.tracks.findData(self._runner.state.track_name)))

    def _show_calibration(self) -> None:
        verdicts = verdicts_in(self._session.contents.videos)
        found = self._calibration = calibrate(verdicts)
        advice = f"Verdicts on {LEAST_VERDICTS} true and {LEAST_VERDICTS} false checked lines can tune that."
        if found:
            effect = f"{found.false_caught:.0%} of the false lines and {found.true_doubted:.0%} of the true ones"
            advice = f"Your {len(verdicts):,} verdicts suggest {found.threshold:.0%}, which doubts {effect}."
        self.calibration.setText(f"A line is doubtful under {self._session.diagnostics.threshold:.0%}. {advice}")
        self.calibrate_button.setEnabled(found is not None and found.threshold != self._session.diagnostics.threshold)

    def _use_threshold(self) -> None:
        if found := self._calibration:
            change = THRESHOLD_SETTING, self._session.project.setting(THRESHOLD_SETTING), found.threshold
            self._session.attempt(lambda: Edit("Set the threshold", settings=(change,)))
