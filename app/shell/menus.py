"""Qt actions, menus and toolbars, made from the rows."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from commentary_studio.app.shell.menu_rows import ACTIONS, FILE, TRACK, ActionRow, is_allowed, keys_of
from commentary_studio.app.timeline.geometry import HEADER_WIDTH
from commentary_studio.app.widgets.building import configured, menu_text, plain_tip
from commentary_studio.app.widgets.theme import icon

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

LINE_MENU = (
    "add_line",
    "edit_text",
    "regenerate",
    "evidence",
    "inspect",
    "change_action",
    "name_player",
    "record_again",
    "",
    "accept",
    "reject",
    "note",
    "",
    "split",
    "merge",
    "delete",
    "",
    "cut",
    "copy",
    "paste",
    "copy_to",
)
_TOOLS = ("voice", "", "add_line", "split", "merge", "delete", "regenerate", "check", "next_flag", "", "undo", "redo")
_VIEW_TOOLS = ("", "zoom_out", "zoom_in", "zoom_fit", "", "export", "export_voiced")
_LABELLED_TOOLS = ("generate", "live", "record", "correct", "speak")


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self.actions = {row.name: self._action(row) for row in ACTIONS}
        self.by_title = {title: window.menuBar().addMenu(title) for title in dict.fromkeys(row.menu for row in ACTIONS)}
        for row in ACTIONS:
            if row.starts_group:
                self.by_title[row.menu].addSeparator()
            self.by_title[row.menu].addAction(self.actions[row.name])
        self._recent = QMenu("Recent Projects", window)
        self._recent.aboutToShow.connect(self._list_recent)
        self.by_title[FILE].insertMenu(self.actions["save_as"], self._recent)
        self._icons: dict[str, str] = {}
        self.bind_keys()

    def bind_keys(self) -> None:
        for row in ACTIONS:
            keys = keys_of(row, self._window.preferences.keys)
            self.actions[row.name].setShortcuts(keys)
            hint = f"  ({keys[0].toString(QKeySequence.SequenceFormat.NativeText)})" if keys else ""
            self.actions[row.name].setToolTip(row.title + hint)

    def refresh(self, *, repaint_icons: bool = False) -> None:
        window, history = self._window, self._window.session.history
        icons = {row.name: row.icon for row in ACTIONS if row.icon}
        icons["play"] = "pause" if window.playback.playing else "play"
        icons["mute"] = "volume-off" if window.playback.muted else "volume-high"
        for row in ACTIONS:
            action = self.actions[row.name]
            action.setEnabled(is_allowed(row, window))
            action.setChecked(bool(row.checked and row.checked(window)))
            if row.icon and (repaint_icons or icons[row.name] != self._icons.get(row.name)):
                action.setIcon(icon(icons[row.name], "white" if row.name == "generate" else None))
        self._icons = icons
        self.actions["undo"].setText(f"Undo {history.undo_label or ''}")
        self.actions["redo"].setText(f"Redo {history.redo_label or ''}")

    def toolbar(self) -> QToolBar:
        bar = QToolBar(iconSize=QSize(18, 18))
        for name in _LABELLED_TOOLS:
            button = configured(
                QToolButton(), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon, iconSize=bar.iconSize()
            )
            button.setDefaultAction(self.actions[name])
            button.setObjectName("primary" if name == "generate" else "")
            bar.addWidget(button)
        self._fill(bar, (*_TOOLS, *_VIEW_TOOLS))
        return bar

    def offer(self, widget: QWidget, names: Sequence[str]) -> None:
        """Gives a view a context menu."""

        def show(point: QPoint) -> None:
            on_header = widget is self._window.timeline and point.x() < HEADER_WIDTH
            menu = QMenu(widget)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._fill(menu, [row.name for row in ACTIONS if row.menu == TRACK] if on_header else names)
            menu.popup(widget.mapToGlobal(point))

        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(show)

    def _fill(self, holder: QMenu | QToolBar, names: Iterable[str]) -> None:
        for name in names:
            holder.addAction(self.actions[name]) if name else holder.addSeparator()

    def _action(self, row: ActionRow) -> QAction:
        action = QAction(
            row.text, self._window, checkable=row.checked is not None, iconVisibleInMenu=row.name != "generate"
        )
        action.triggered.connect(lambda: self._run(row))
        self._window.addAction(action)
        return action

    def _run(self, row: ActionRow) -> None:
        session = self._window.session
        session.settling.emit()
        with session.reporting():
            row.run(self._window)
        self.refresh()

    def _list_recent(self) -> None:
        self._recent.clear()
        self._recent.setToolTipsVisible(True)
        for path in map(Path, self._window.preferences.recent_projects):
            action = self._recent.addAction(menu_text(path.stem), partial(self._window.files.open_paths, [path]))
            action.setToolTip(plain_tip(str(path)))
