"""The bar that shows the next line to place."""

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QTextEdit,
    QToolButton,
    QWidget,
)

from commentary_studio.app.features.placing.commands import ScriptPlacer
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, hbox, plain_label, plain_tip, vbox
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.untimed_script import ScriptLine


class PlacingBar(QFrame):
    """It is on show while lines are being placed. Its keys work anywhere in the window, except while typing."""

    closed = Signal()  # It may have had the focus.

    def __init__(self, session: Session, playback: Playback, placer: ScriptPlacer) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._session = session
        self._playback = playback
        self._placer = placer
        self.count = plain_label(style="faint")
        self.line = plain_label()
        self.line.setStyleSheet("font-size: 18px; font-weight: 500")
        self.following = plain_label(style="faint")
        for label in (self.count, self.line, self.following):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.place = configured(
            QPushButton("Place (Enter)"), objectName="primary", toolTip="Start this line at the playhead"
        )
        self.back = configured(
            QToolButton(), text="Back", toolTip="Take the last line back, and rewind (Ctrl+Backspace)"
        )
        self.skip = configured(QToolButton(), text="Skip", toolTip="Leave this line until the end (Shift+Enter)")
        self.discard = configured(QToolButton(), text="Discard", toolTip="Discard all the lines that are left")
        self.stop = configured(
            QToolButton(), text="Stop", toolTip="Stop for now, and keep the lines that are left (Esc)"
        )
        top = hbox(self.count, self.back, self.skip, self.discard, self.stop, self.place, spacing=4, stretch=self.count)
        self.setLayout(vbox(top, self.line, self.following, spacing=2, margins=QMargins(14, 4, 8, 6)))
        self._shortcuts = []
        for button, keys, command in (
            (self.place, "Return; Enter", placer.place),
            (self.back, "Ctrl+Backspace", placer.back),
            (self.skip, "Shift+Return; Shift+Enter", placer.skip),
            (self.discard, "", placer.discard),
            (self.stop, "Esc", placer.stop),
        ):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, Space must still play the video.
            button.clicked.connect(command)
            shortcut = configured(QShortcut(self), autoRepeat=False)
            shortcut.setKeys(QKeySequence.listFromString(keys))
            shortcut.activated.connect(button.click)
            self._shortcuts.append(shortcut)
        placer.changed.connect(self._refresh)
        playback.changed.connect(self._refresh)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_lines()

    def _follow_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        is_typing = isinstance(focused, QLineEdit | QPlainTextEdit | QTextEdit | QAbstractSpinBox)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(not is_typing)

    def _refresh(self) -> None:
        was_hidden = self.isHidden()
        was_shown = self.isVisible()
        self.setVisible(self._placer.is_active and not self._session.is_recording)
        if was_shown and self.isHidden():
            self.closed.emit()
        if not self.isHidden():
            self._show_lines()
            if was_hidden:
                self.setFocus()

    def _show_lines(self) -> None:
        state = self._placer.unplaced
        if not state.waiting:
            return
        line, *later = state.waiting
        left = counted(len(state.waiting), "skipped line" if line.was_skipped else "line")
        self.count.setText(f"{left} left" if self._playback.playing else f"{left} left · Space plays")
        self.back.setEnabled(bool(state.steps))
        self.skip.setEnabled(bool(later))
        self.line.setToolTip(plain_tip(line.text))
        following = f"Then: {_as_shown(later[0])}" if later else "This is the last line."
        for label, text in ((self.line, _as_shown(line)), (self.following, following)):
            label.setText(label.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 30))


def _as_shown(line: ScriptLine) -> str:
    return f"{line.speaker}: {line.text}" if line.speaker else line.text
