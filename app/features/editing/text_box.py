"""Where a line is typed."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit


def in_units(text: str, characters: int) -> int:
    """Qt counts UTF-16 units, and Python characters."""
    return len(text[:characters].encode("utf-16-le", "surrogatepass")) // 2


class TextBox(QPlainTextEdit):
    entered = Signal()
    escaped = Signal()
    left = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("Text of the selected line")
        self.setAcceptDrops(False)
        self.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)

    @property
    def text(self) -> str:
        """Unlike `toPlainText`, this keeps no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def character_at(self, units: int) -> int:
        return len(self.text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))

    def select(self, start: int, end: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(in_units(self.text, start))
        cursor.setPosition(in_units(self.text, end), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def insert_word(self, word: str) -> None:
        """In place of the selection, with the spaces that it needs."""
        cursor = self.textCursor()
        before = self.text[: self.character_at(cursor.selectionStart())][-1:]
        after = self.text[self.character_at(cursor.selectionEnd()) :][:1]
        cursor.insertText(" " * bool(before.strip()) + word + " " * after.isalnum())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._is_a_command(event):
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.left.emit()
        super().focusOutEvent(event)

    def _is_a_command(self, event: QKeyEvent) -> bool:
        """Undo belongs to the project, so that there is one history."""
        own = (keys for action in self.actions() if action.isEnabled() for keys in action.shortcuts())
        standard = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
        return any(map(event.matches, standard)) or QKeySequence(event.keyCombination()) in own
