"""Find and replace within the current track."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QToolButton, QWidget

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.line_edits import replace_text, search_pattern


class FindBar(QWidget):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        self._session, self._playback = session, playback
        self.wanted = configured(QLineEdit(), placeholderText="Find", accessibleName="Find")
        self.replacement = configured(QLineEdit(), placeholderText="Replace with", accessibleName="Replace with")
        self.match_case = configured(
            QToolButton(), text="Aa", checkable=True, toolTip="Match case", accessibleName="Match case"
        )
        self.whole_words = configured(
            QToolButton(), text="Word", checkable=True, toolTip="Whole words", accessibleName="Whole words"
        )
        self.count = plain_label(style="faint")
        replace, self.replace_all = (
            configured(QToolButton(), text="Replace"),
            configured(QToolButton(), text="All", toolTip="Replace in the whole track"),
        )
        close = configured(QToolButton(), text="✕", toolTip="Close (Esc)", accessibleName="Close", autoRaise=True)
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 0, 6, 4)
        layout.setSpacing(4)
        rows = (
            (self.wanted, self.match_case, self.whole_words, close),
            (self.replacement, replace, self.replace_all, self.count),
        )
        for number, (field, *others) in enumerate(rows):
            layout.addWidget(field, number, 0)
            layout.addLayout(buttons := QHBoxLayout(), number, 1)
            for widget in others:
                buttons.addWidget(widget)
        for signal in (
            self.wanted.textChanged,
            self.match_case.toggled,
            self.whole_words.toggled,
            session.edited,
            session.selection_changed,
        ):
            signal.connect(self._show_count)
        self.wanted.returnPressed.connect(self.find_next)
        self.replacement.returnPressed.connect(self._replace_selected)
        replace.clicked.connect(self._replace_selected)
        self.replace_all.clicked.connect(lambda: self._replace(self._matches()))
        close.clicked.connect(self.hide)
        self.hide()

    def begin(self) -> None:
        self.show()
        self.wanted.setFocus()
        self.wanted.selectAll()
        self._show_count()

    def find_next(self) -> None:
        track, matches, line = self._session.track, self._matches(), self._session.line
        if not matches:
            self.begin()
        elif track:
            later = {other.id for other in track.utterances[track.utterances.index(line) + 1 if line else 0 :]}
            found = next((match for match in matches if match.id in later), matches[0])
            self._session.select(track.id, [found.id])
            self._playback.seek(found.start_ms)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()

    def _pattern(self) -> re.Pattern[str]:
        return search_pattern(
            self.wanted.text(), match_case=self.match_case.isChecked(), whole_words=self.whole_words.isChecked()
        )

    def _matches(self) -> list[Utterance]:
        track, pattern = self._session.track, self._pattern()
        return [line for line in track.utterances if pattern.search(line.text)] if track and self.wanted.text() else []

    def _show_count(self) -> None:
        if self.isVisible():
            self.count.setText(f"{len(self._matches())} found" if self.wanted.text() else "")

    def _replace_selected(self) -> None:
        self._replace([line for line in self._matches() if line.id in self._session.selection])
        self.find_next()

    def _replace(self, lines: list[Utterance]) -> None:
        self._session.attempt(
            lambda: replace_text(self._session.contents, lines, self._pattern(), self.replacement.text())
        )
