"""Underlining misspelt words in the text box, and offering others."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QMenu, QTextEdit

from commentary_studio.app.features.editing.text_box import TextBox, in_units
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import menu_text
from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.review.spelling import SETTING, Speller, has_dictionary
from commentary_studio.core.review.states import language_of


class SpellCheck(QObject):
    def __init__(self, session: Session, box: TextBox) -> None:
        super().__init__(box)
        self._session, self._box = session, box
        self.menu = QMenu(box)
        box.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        box.customContextMenuRequested.connect(self._offer_at)
        box.textChanged.connect(self._underline)

    def offer_next(self) -> bool:
        """For the misspelt word at the cursor or after it, in this line or a later one. False if there is none."""
        track, speller = self._session.track, self._speller()
        assert track
        if speller is None:
            raise StudioError(f"There is no dictionary for this track's language ({language_of(track)}).")
        lines, line = self._session.listed, self._session.line
        here = lines.index(line) if line else 0
        found = next((other for other in lines[here:] + lines[:here] if speller.misspelt(other.text)), None)
        if found is None:
            return False
        self._session.select(track.id, [found.id])
        self._box.setFocus()
        words, at = speller.misspelt(self._box.text), self._box.character_at(self._box.textCursor().position())
        word = next((word for word in words if word.end() >= at), words[0])
        self._box.select(*word.span())
        self._offer(speller, word[0], self._box.cursorRect().bottomLeft())
        return True

    def _speller(self) -> Speller | None:
        video, track = self._session.video, self._session.track
        if not video or not track or not has_dictionary(language_of(track)):
            return None
        known = *video.notes.names, video.notes.topic, *self._session.project.setting(SETTING, ())
        return Speller(language_of(track), known)

    def _underline(self) -> None:
        text, marks = self._box.text, []
        speller = self._speller() if text else None
        for word in speller.misspelt(text) if speller else ():
            mark, cursor, look = QTextEdit.ExtraSelection(), QTextCursor(self._box.document()), QTextCharFormat()
            cursor.setPosition(in_units(text, word.start()))
            cursor.setPosition(in_units(text, word.end()), QTextCursor.MoveMode.KeepAnchor)
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(QColor(colours().playhead))
            mark.cursor, mark.format = cursor, look
            marks.append(mark)
        self._box.setExtraSelections(marks)

    def _offer_at(self, point: QPoint) -> None:
        at, speller = self._box.character_at(self._box.cursorForPosition(point).position()), self._speller()
        words = (
            [word for word in speller.misspelt(self._box.text) if word.start() <= at <= word.end()] if speller else []
        )
        if speller and words:
            self._box.select(*words[0].span())
            self._offer(speller, words[0][0], point)
        else:
            usual = self._box.createStandardContextMenu()
            usual.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            usual.popup(self._box.mapToGlobal(point))

    def _offer(self, speller: Speller, word: str, point: QPoint) -> None:
        self.menu.clear()
        for other in () if self._box.isReadOnly() else speller.suggestions(word):
            self.menu.addAction(menu_text(other), partial(self._box.insertPlainText, other))
        self.menu.addSeparator()
        self.menu.addAction(f"“{menu_text(word)}” is right in this project", partial(self._learn, word))
        self.menu.popup(self._box.mapToGlobal(point))
        self.menu.setActiveAction(next(action for action in self.menu.actions() if not action.isSeparator()))

    def _learn(self, word: str) -> None:
        known = self._session.project.setting(SETTING, [])
        self._session.attempt(lambda: Edit("Add word", settings=((SETTING, known, [*known, word]),)))
        self._underline()
