"""Choosing a playbook, seeing which one was recognised, and editing one."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import QMargins, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QFontDatabase
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.generation.playbooks import (
    own_playbooks_folder,
    playbook_text,
    playbook_titles,
    save_playbook,
)
from commentary_studio.core.generation.writers import BUILT_IN

_FIRST_TO_EDIT = "clean-and-jerk"


class PlaybookBox(QComboBox):
    """There are hundreds, so typing any part of a title finds it."""

    def __init__(self, nothing: str = "") -> None:
        """`nothing` titles the choice of no playbook, if that is offered."""
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, minimumContentsLength=10)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._nothing = nothing
        completer = self.completer()
        assert completer
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCompletionMode(completer.CompletionMode.PopupCompletion)

    @property
    def name(self) -> str:
        """What was typed, if that is no title in the list."""
        index = self.findText(self.currentText(), Qt.MatchFlag.MatchFixedString)
        return str(self.itemData(index)) if index >= 0 else self.currentText().strip()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason and (field := self.lineEdit()):
            QTimer.singleShot(0, field, field.selectAll)  # After the click, so that typing starts a search.

    def show_playbook(self, name: str) -> None:
        titles = ({"": self._nothing} if self._nothing else {}) | playbook_titles()
        self.clear()
        for own, title in (titles | {name: titles.get(name, name)}).items():
            self.addItem(title, own)
        self.setCurrentIndex(self.findData(name))


class ActivityBar(QWidget):
    """What the built-in commentator took the video for. Choosing another activity generates a new track."""

    def __init__(self, session: Session, regenerate: Callable[[str], None]) -> None:
        super().__init__(visible=False)
        self._session = session
        self._shown: tuple[str, str] | None = None
        self.label = plain_label(style="faint")
        self.box = configured(PlaybookBox("Nothing that it knows"), accessibleName="What the video is of")
        self.box.setToolTip("If this is wrong, choose the right activity, and a new track is generated")
        self.setLayout(hbox(self.label, self.box, spacing=8, margins=QMargins(8, 0, 8, 4), stretch=self.box))
        self.box.activated.connect(lambda _: self._choose(regenerate))
        for signal in (session.edited, session.selection_changed, session.video_changed, session.opened):
            signal.connect(self._follow)

    def _choose(self, regenerate: Callable[[str], None]) -> None:
        if self._shown and self.box.name not in ("", self._shown[1]):
            with self._session.messages.reporting():
                regenerate(self.box.name)

    def _follow(self) -> None:
        track = self._session.track
        self.setVisible(track is not None and origin_of(track).writer == BUILT_IN)
        if track and not self.isHidden() and self._shown != (shown := (track.id, activity_of(track))):
            self._shown = shown
            self.label.setText("Told as" if origin_of(track).playbook else "Recognised")
            self.box.show_playbook(shown[1])


def activity_of(track: Track) -> str:
    """The playbook that most of its lines come from."""
    names = Counter(name for line in track.utterances if isinstance(name := line.details.get("activity"), str))
    return origin_of(track).playbook or next((name for name, _ in names.most_common(1)), "")


class PlaybookDialog(FormDialog):
    def __init__(self, parent: QWidget, current: str, *, has_video: bool) -> None:
        super().__init__(parent, "Playbooks", "Save and Try on This Video" if has_video else "Save")
        self.saved_name = ""
        self.source = PlaybookBox()
        self.source.show_playbook(current or _FIRST_TO_EDIT)
        self.name = QLineEdit()
        self.text = configured(QPlainTextEdit(), tabChangesFocus=True, minimumHeight=300)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.error = plain_label(style="warning", wrap=True)
        about = (
            "A step is called when a frame fits its looks, so its wordings should claim only what those show. "
            f"Yours takes the place of a playbook of the same name, and is a file in {own_playbooks_folder()}."
        )
        self.form.addRow("Start &from", self.source)
        self.form.addRow("&Name", self.name)
        self.form.addRow("&Playbook", self.text)
        self.form.addRow(plain_label(about, "faint", wrap=True))
        self.form.addRow(self.error)
        self.setMinimumWidth(820)
        self.source.activated.connect(self._show)
        self._show()

    def accept(self) -> None:
        try:
            self.saved_name = save_playbook(self.name.text(), self.text.toPlainText())
        except StudioError as error:
            self.error.setText(str(error))
        else:
            super().accept()

    def _show(self) -> None:
        self.error.clear()
        try:
            text = playbook_text(self.source.name)
        except StudioError as error:
            self.error.setText(str(error))
            return
        self.name.setText(self.source.name)
        # As an edit, so that Undo brings back what was being written.
        self.text.selectAll()
        self.text.insertPlainText(text)
        self.text.moveCursor(self.text.textCursor().MoveOperation.Start)
