"""The selected line's times, speaker and text. Typing is committed at each pause."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QToolButton, QVBoxLayout, QWidget

from commentary_studio.app.features.editing.spell_check import SpellCheck
from commentary_studio.app.features.editing.text_box import TextBox
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, menu_text, plain_label
from commentary_studio.app.widgets.difference import DifferenceLabel
from commentary_studio.app.widgets.verdict import VerdictRow
from commentary_studio.core.base.timecodes import parse_time, short_clock
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Utterance, count_words, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.evidence import EVIDENCE
from commentary_studio.core.review.states import note_of

_TYPING_PAUSE_MS = 300


class LineEditor(QWidget):
    saving_failed = Signal(bool)

    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._line_id, self._gesture, self._typed = "", new_id(), False
        self.unsaved: dict[str, str] = {}  # Text that the disk refused, by its line. It is tried again at every step.
        self.box = TextBox()
        self.box.addAction(actions["listen"])
        actions["listen"].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)  # Elsewhere Tab moves the focus.
        self.spelling, self.difference = SpellCheck(session, self.box), DifferenceLabel(brief=True)
        self.difference.setToolTip("How it differs from the machine's text")
        self.start = self._field(
            "Start", lambda contents, line, text: line_edits.set_start(contents, line, parse_time(text))
        )
        self.end = self._field("End", lambda contents, line, text: line_edits.set_end(contents, line, parse_time(text)))
        self.speaker = self._field("Speaker", line_edits.set_speaker)
        self.alternatives = QMenu(self)
        self.alternatives.aboutToShow.connect(partial(self._list_alternatives, actions["regenerate"]))
        self.alternatives_button = configured(
            QToolButton(), text="Alternatives", popupMode=QToolButton.ToolButtonPopupMode.InstantPopup
        )
        self.alternatives_button.setMenu(self.alternatives)
        self._pace, self._flag = plain_label(style="faint"), plain_label(style="warning", wrap=True)
        evidence_button = configured(
            QToolButton(), autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextOnly
        )
        evidence_button.setDefaultAction(actions["evidence"])
        self.verdict = VerdictRow(evidence_button)
        self._lay_out()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._commit_text)
        self.box.textChanged.connect(self._on_typing)
        self.box.left.connect(self._commit_text)
        session.settling.connect(self._settle)
        for signal in (session.edited, session.selection_changed, session.flags_changed):
            signal.connect(self._refresh)

    def begin_typing(self) -> None:
        self.box.setFocus()
        self.box.moveCursor(QTextCursor.MoveOperation.End)

    def cursor_character(self) -> int | None:
        """Where the text cursor is, if the user is typing."""
        return self.box.character_at(self.box.textCursor().position()) if self.box.hasFocus() else None

    def _lay_out(self) -> None:
        times = configured(QHBoxLayout(), spacing=4)
        for field in (self.start, self.end):
            field.setFixedWidth(self.fontMetrics().horizontalAdvance("0:00:00.000") + 12)
        for widget in (self.start, self.end, self.speaker, self.alternatives_button):
            times.addWidget(widget)
        status = QHBoxLayout()
        status.addWidget(self._flag, 1)
        status.addWidget(self._pace)
        layout = configured(QVBoxLayout(self), spacing=4)
        layout.setContentsMargins(6, 6, 6, 4)
        layout.addLayout(times)
        layout.addWidget(self.box)
        layout.addWidget(self.difference)
        layout.addLayout(status)
        layout.addWidget(self.verdict)

    def _field(self, title: str, make_edit: Callable[[Contents, Utterance, str], Edit]) -> QLineEdit:
        field = configured(QLineEdit(), placeholderText=title, toolTip=title, accessibleName=title)

        def commit() -> None:
            contents = self._session.contents
            if field.isModified() and self._line_id in contents:
                field.setModified(False)
                self._session.attempt(lambda: make_edit(contents, contents.line(self._line_id), field.text()))
                self._refresh()

        field.editingFinished.connect(commit)
        self._session.settling.connect(commit)
        return field

    def _on_typing(self) -> None:
        self._typed = True
        if not self._pause.isActive():
            self._pause.start()

    def _commit_text(self) -> None:
        contents, typed, self._typed = self._session.contents, self._typed, False
        if typed:
            self.unsaved[self._line_id] = self.box.text
        for line_id, text in list(self.unsaved.items()):
            edit = line_id in contents and partial(line_edits.set_text, contents, contents.line(line_id), text)
            if not edit or self._session.attempt(edit, self._gesture):
                self.unsaved.pop(line_id, None)
        self.saving_failed.emit(bool(self.unsaved))

    def _settle(self) -> None:
        self._commit_text()
        self._gesture = new_id()

    def _refresh(self) -> None:
        line, track = self._session.line, self._session.track
        same_line, self._line_id = line is not None and line.id == self._line_id, line.id if line else ""
        self._typed = self._typed and same_line
        wording = self.unsaved.get(line.id, line.text) if line else ""
        if not self._typed and self.box.text != wording:
            self.box.setPlainText(wording)
            self.box.moveCursor(QTextCursor.MoveOperation.End)
            self._typed = False
        texts = (short_clock(line.start_ms, 3), short_clock(line.end_ms, 3), line.speaker) if line else ("", "", "")
        editable = bool(line and track and not track.locked and track.kind != "actions")
        for field, text in zip((self.start, self.end, self.speaker), texts, strict=True):
            field.setReadOnly(not editable)
            if not (field.isModified() and same_line):
                field.setText(text)
        self.box.setReadOnly(not editable)
        self.alternatives_button.setEnabled(editable)
        count = len(self._session.selection)
        self.box.setPlaceholderText(
            "Type the line" if line else f"{count} lines selected" if count else "Select a line to edit it"
        )
        flag = self._session.flags(track).get(line.id, "") if line and track else ""
        note = f"Note: {note_of(line)}" if line and note_of(line) else ""
        self._flag.setText("The track is locked" if track and track.locked else note or flag)
        # It comes and goes with the track and not with the line, so that the table above keeps its height.
        self.verdict.setVisible(any(EVIDENCE in other.details for other in track.utterances) if track else False)
        self.verdict.show_line(line)
        self.difference.setVisible(line is not None and line.machine_text not in (None, line.text))
        if line and line.machine_text is not None:
            self.difference.compare(line.machine_text, line.text)
        review = f"{line.review.capitalize()} · " if line and (line.machine_text or line.review != "unreviewed") else ""
        self._pace.setText(
            f"{review}{count_words(line.text)} words in {(line.end_ms - line.start_ms) / 1000:.1f} s" if line else " "
        )

    def _list_alternatives(self, regenerate: QAction) -> None:
        self._session.settling.emit()
        self.alternatives.clear()
        line = self._session.line
        for text in line.details.get("alternatives", ()) if line else ():
            self.alternatives.addAction(menu_text(str(text)), partial(self._choose, str(text)))
        self.alternatives.addSeparator()
        self.alternatives.addAction(regenerate)

    def _choose(self, text: str) -> None:
        if line := self._session.line:
            self._session.attempt(lambda: line_edits.choose_alternative(self._session.contents, line, text))
