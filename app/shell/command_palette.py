"""Finding any command by typing part of its name, whichever workspace's menus have it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from commentary_studio.app.widgets.building import configured, plain_label, vbox
from commentary_studio.app.widgets.theme import colours

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Command(NamedTuple):
    action: QAction
    group: str
    words: str = ""

    @property
    def title(self) -> str:
        return self.action.text().replace("&&", "&").strip()

    @property
    def keys(self) -> str:
        return self.action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def matching(commands: Sequence[Command], typed: str) -> list[Command]:
    """Those with every word that was typed. What can be used now comes first, and then what fits by its title."""
    words = typed.casefold().split()

    def has_all(*texts: str) -> bool:
        return all(word in " ".join(texts).casefold() for word in words)

    def rank(command: Command) -> tuple[bool, bool, bool]:
        begins_so = command.title.casefold().startswith(" ".join(words))
        return not command.action.isEnabled(), not begins_so, not has_all(command.title)

    found = (command for command in commands if has_all(command.title, command.group, command.words, command.keys))
    return sorted(found, key=rank)


class CommandPalette(QDialog):
    def __init__(self, parent: QWidget, commands: Sequence[Command]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Find a command")
        self._commands = commands
        self.found: list[Command] = []
        self.search = configured(QLineEdit(), placeholderText="Type what you want to do", accessibleName="Command")
        self.list = configured(QTreeWidget(), headerHidden=True, rootIsDecorated=False, accessibleName="Commands")
        self.list.setColumnCount(3)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.remark = plain_label(style="faint")
        self.setLayout(vbox(self.search, self.list, self.remark))
        self.resize(640, 420)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self.accept)
        self.list.itemClicked.connect(self.accept)
        self._list("")

    @property
    def chosen(self) -> Command | None:
        row = self.list.currentIndex().row()
        return self.found[row] if row >= 0 else None

    def ask(self) -> QAction | None:
        chosen = self.chosen if self.exec() == QDialog.DialogCode.Accepted else None
        self.deleteLater()
        return chosen.action if chosen else None

    def accept(self) -> None:
        if self.chosen and self.chosen.action.isEnabled():
            super().accept()
        elif self.chosen:
            self.remark.setText("That needs something that is not there now, such as a video or a selected line.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QCoreApplication.sendEvent(self.list, event)
        return False

    def _list(self, typed: str) -> None:
        self.found = matching(self._commands, typed)
        self.list.clear()
        for command in self.found:
            tick = "  ✓" if command.action.isChecked() else ""
            row = QTreeWidgetItem(self.list, [command.title + tick, command.group, command.keys])
            for column in range(command.action.isEnabled(), 3):
                row.setForeground(column, QColor(colours().faint))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.remark.setText("Enter runs the command." if self.found else "No command has those words.")
