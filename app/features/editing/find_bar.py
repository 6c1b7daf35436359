"""Find and replace within the current track."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QToolButton, QWidget

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.line_edits import replace_text, search_pattern


class FindBar(QWidget):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self.wanted = configured(QLineEdit(), placeholderText="Find", accessibleName="Find")
        self.replacement = configured(QLineEdit(), placeholderText="Replace with", accessibleName="Replace with")
        self.match_case = _option_button("Aa", "Match case")
        self.whole_words = _option_button("Word", "Whole words")
        self.count = plain_label(style="faint")
        self._replace_one = configured(QToolButton(), text="Replace")
        self.replace_all = configured(QToolButton(), text="All", toolTip="Replace in the whole track")
        self._close = configured(QToolButton(), text="✕", toolTip="Close (Esc)", accessibleName="Close", autoRaise=True)
        self._lay_out()
        self._connect()
        self.hide()

    def begin(self) -> None:
        self.show()
        self.wanted.setFocus()
        self.wanted.selectAll()
        self._show_count()

    def find_next(self) -> None:
        """Selects the first match after the selected line, going round to the top if need be."""
        track = self._session.track
        matches = self._matches()
        if track is None or not matches:
            self.begin()
            return
        line = self._session.line
        next_index = track.utterances.index(line) + 1 if line else 0
        later_ids = {other.id for other in track.utterances[next_index:]}
        found = next((match for match in matches if match.id in later_ids), matches[0])
        self._session.select(track.id, [found.id])
        self._playback.seek(found.start_ms)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 0, 6, 4)
        grid.setSpacing(4)
        grid.addWidget(self.wanted, 0, 0)
        grid.addLayout(hbox(self.match_case, self.whole_words, self._close), 0, 1)
        grid.addWidget(self.replacement, 1, 0)
        grid.addLayout(hbox(self._replace_one, self.replace_all, self.count), 1, 1)

    def _connect(self) -> None:
        self.wanted.textChanged.connect(self._show_count)
        self.match_case.toggled.connect(self._show_count)
        self.whole_words.toggled.connect(self._show_count)
        self._session.edited.connect(self._show_count)
        self._session.selection_changed.connect(self._show_count)
        self.wanted.returnPressed.connect(self.find_next)
        self.replacement.returnPressed.connect(self._replace_selected)
        self._replace_one.clicked.connect(self._replace_selected)
        self.replace_all.clicked.connect(lambda: self._replace(self._matches()))
        self._close.clicked.connect(self.hide)

    def _pattern(self) -> re.Pattern[str]:
        return search_pattern(
            self.wanted.text(), match_case=self.match_case.isChecked(), whole_words=self.whole_words.isChecked()
        )

    def _matches(self) -> list[Utterance]:
        track = self._session.track
        if track is None or not self.wanted.text():
            return []
        pattern = self._pattern()
        return [line for line in track.utterances if pattern.search(line.text)]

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


def _option_button(text: str, meaning: str) -> QToolButton:
    return configured(QToolButton(), text=text, checkable=True, toolTip=meaning, accessibleName=meaning)
