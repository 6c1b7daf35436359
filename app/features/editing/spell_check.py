"""Underlining misspelt words in the text box, and offering others."""

import re
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QMenu, QTextEdit

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import menu_text
from commentary_studio.app.widgets.text_box import TextBox
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.review.spelling import SETTING, Speller, has_dictionary
from commentary_studio.core.review.states import language_of


class SpellCheck(QObject):
    def __init__(self, session: Session, box: TextBox) -> None:
        super().__init__(box)
        self._session = session
        self._box = box
        self.menu = QMenu(box)
        box.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        box.customContextMenuRequested.connect(self._offer_at)
        box.textChanged.connect(self._underline)

    def offer_next(self) -> bool:
        """Offers corrections for the next misspelt word, in this line or another. Returns False if there is none."""
        track = self._session.track
        assert track
        speller = self._speller()
        if speller is None:
            raise StudioError(f"There is no dictionary for this track's language ({language_of(track)}).")
        line = self._next_misspelt_line(speller)
        if line is None:
            return False
        self._session.select(track.id, [line.id])
        self._box.setFocus()
        words = speller.misspelt(self._box.text)
        index = self._box.character_at(self._box.textCursor().position())
        word = next((word for word in words if word.end() >= index), words[0])
        self._box.select(*word.span())
        self._offer(speller, word.group(), self._box.cursorRect().bottomLeft())
        return True

    def _next_misspelt_line(self, speller: Speller) -> Utterance | None:
        """The search begins with the selected line, and goes round."""
        lines = self._session.listed
        here = lines.index(self._session.line) if self._session.line else 0
        return next((line for line in lines[here:] + lines[:here] if speller.misspelt(line.text)), None)

    def _speller(self) -> Speller | None:
        video = self._session.video
        track = self._session.track
        if not video or not track or not has_dictionary(language_of(track)):
            return None
        known = (*video.notes.names, video.notes.topic, *self._session.project.setting(SETTING, ()))
        return Speller(language_of(track), known)

    def _underline(self) -> None:
        speller = self._speller() if self._box.text else None
        words = speller.misspelt(self._box.text) if speller else []
        self._box.setExtraSelections([self._wavy_line(word) for word in words])

    def _wavy_line(self, word: re.Match[str]) -> QTextEdit.ExtraSelection:
        look = QTextCharFormat()
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(QColor(colours().playhead))
        mark = QTextEdit.ExtraSelection()
        mark.cursor = self._box.cursor_over(*word.span())
        mark.format = look
        return mark

    def _offer_at(self, point: QPoint) -> None:
        """Away from a misspelt word, the box shows its usual menu."""
        index = self._box.character_at(self._box.cursorForPosition(point).position())
        if speller := self._speller():
            for word in speller.misspelt(self._box.text):
                if word.start() <= index <= word.end():
                    self._box.select(*word.span())
                    self._offer(speller, word.group(), point)
                    return
        usual = self._box.createStandardContextMenu()
        usual.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        usual.popup(self._box.mapToGlobal(point))

    def _offer(self, speller: Speller, word: str, point: QPoint) -> None:
        self.menu.clear()
        if not self._box.isReadOnly():
            for suggestion in speller.suggestions(word):
                self.menu.addAction(menu_text(suggestion), partial(self._box.insertPlainText, suggestion))
        self.menu.addSeparator()
        self.menu.addAction(f"“{menu_text(word)}” is right in this project", partial(self._learn, word))
        self.menu.popup(self._box.mapToGlobal(point))
        self.menu.setActiveAction(next(action for action in self.menu.actions() if not action.isSeparator()))

    def _learn(self, word: str) -> None:
        known = self._session.project.setting(SETTING, [])
        self._session.attempt(lambda: Edit("Add word", settings=((SETTING, known, [*known, word]),)))
        self._underline()
