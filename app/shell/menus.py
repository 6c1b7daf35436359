"""Qt's actions, menus and toolbars, made from rows of menu items."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.shell.menu_item import App, MenuItem, MenuRows, items_of
from commentary_studio.app.widgets.building import configured
from commentary_studio.app.widgets.theme import icon

_PRIMARY = "generate"  # Its button has the accent colour, so its icon is white.


class Menus(Generic[App]):
    """`app` is only handed on to the items' functions. In a list of names, an empty one is a separator."""

    def __init__(self, window: QMainWindow, session: Session, rows: MenuRows[App], app: App) -> None:
        self._session = session
        self._app = app
        self._items = items_of(rows)
        self._icons_shown: dict[str, str] = {}
        self.rows = rows
        self.actions = {item.name: self._add_action(window, item) for item in self._items}
        self.by_title = {title: window.menuBar().addMenu(title) for title in rows}
        for title, menu in self.by_title.items():
            self._fill(menu, [item.name if item else "" for item in rows[title]])

    def bind_keys(self, overrides: Mapping[str, str]) -> None:
        for item in self._items:
            keys = item.keys_with(overrides)
            hint = f"  ({keys[0].toString(QKeySequence.SequenceFormat.NativeText)})" if keys else ""
            self.actions[item.name].setShortcuts(keys)
            self.actions[item.name].setToolTip(item.title + hint)

    def refresh(self) -> None:
        if self._session.is_hurrying:
            return
        for item in self._items:
            action = self.actions[item.name]
            is_allowed = item.while_recording if self._session.is_recording else item.needs
            action.setEnabled(bool(is_allowed(self._app)))
            if item.checked:
                action.setChecked(bool(item.checked(self._app)))
            if item.detail:
                action.setText(f"{item.text} {item.detail(self._app) or ''}")
            self._show_icon(item)

    def repaint_icons(self) -> None:
        self._icons_shown.clear()
        self.refresh()

    def toolbar(self, labelled: Sequence[str], others: Sequence[str]) -> QToolBar:
        bar = QToolBar(iconSize=QSize(18, 18))
        for name in labelled:
            button = configured(QToolButton(), iconSize=bar.iconSize())
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setDefaultAction(self.actions[name])
            button.setObjectName("primary" if name == _PRIMARY else "")
            bar.addWidget(button)
        self._fill(bar, others)
        return bar

    def add_context_menu(self, widget: QWidget, names_at: Callable[[QPoint], Iterable[str]]) -> None:
        def show(point: QPoint) -> None:
            menu = QMenu(widget)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._fill(menu, names_at(point))
            menu.popup(widget.mapToGlobal(point))

        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(show)

    def _fill(self, holder: QMenu | QToolBar, names: Iterable[str]) -> None:
        for name in names:
            if name:
                holder.addAction(self.actions[name])
            else:
                holder.addSeparator()

    def _add_action(self, window: QMainWindow, item: MenuItem[App]) -> QAction:
        action = QAction(item.text, window, checkable=item.checked is not None, iconVisibleInMenu=item.name != _PRIMARY)
        action.triggered.connect(lambda: self._run(item))
        window.addAction(action)
        return action

    def _run(self, item: MenuItem[App]) -> None:
        self._session.settling.emit()
        with self._session.reporting():
            item.run(self._app)
        self.refresh()

    def _show_icon(self, item: MenuItem[App]) -> None:
        name = item.icon(self._app) if callable(item.icon) else item.icon
        if name and name != self._icons_shown.get(item.name):
            self._icons_shown[item.name] = name
            self.actions[item.name].setIcon(icon(name, "white" if item.name == _PRIMARY else None))
