"""Qt's actions, made from rows of menu items, and the menus and toolbar that show a workspace's share of them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.shell.menu_item import App, MenuItem, MenuRows, items_of
from commentary_studio.app.shell.workspaces import SUBMENUS, WORKSPACES, Workspace
from commentary_studio.app.widgets.theme import icon


class Menus(Generic[App]):
    """`app` is only handed on to the items' functions."""

    def __init__(self, window: QMainWindow, session: Session, rows: MenuRows[App], app: App) -> None:
        self._window = window
        self._session = session
        self._app = app
        self._items = {item.name: item for item in items_of(rows)}
        self._icons_shown: dict[str, tuple[str, bool]] = {}
        self._main_button = ""
        self.rows = rows
        self.actions = {item.name: self._add_action(item) for item in self._items.values()}
        self.submenus = {name: QMenu(name.removeprefix(">"), window) for name in SUBMENUS}
        for name, menu in self.submenus.items():
            self._fill(menu, SUBMENUS[name])
        self.toolbar = QToolBar(iconSize=QSize(18, 18), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._bar_menus: list[QMenu] = []

    @property
    def workspace(self) -> Workspace:
        return WORKSPACES[self._session.workspace]

    def show_workspace(self) -> None:
        bar = self._window.menuBar()
        for menu in self._bar_menus:
            bar.removeAction(menu.menuAction())
            menu.deleteLater()
        self._bar_menus = [bar.addMenu(title) for title in self.workspace.menus]
        for menu, names in zip(self._bar_menus, self.workspace.menus.values(), strict=True):
            self._fill(menu, names)
        self.toolbar.clear()
        self._fill(self.toolbar, self.workspace.toolbar)
        self._main_button = ""
        self.refresh()

    def bind_keys(self, overrides: Mapping[str, str]) -> None:
        for item in self._items.values():
            keys = item.keys_with(overrides)
            hint = f"  ({keys[0].toString(QKeySequence.SequenceFormat.NativeText)})" if keys else ""
            self.actions[item.name].setShortcuts(keys)
            self.actions[item.name].setToolTip(item.title + hint)

    def refresh(self) -> None:
        if self._session.is_hurrying:
            return
        self._accent_main_button()
        for item in self._items.values():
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

    def add_context_menu(self, widget: QWidget, names_at: Callable[[QPoint], Iterable[str]]) -> None:
        """It has only the items that can be used at that moment."""

        def show(point: QPoint) -> None:
            names = [name for name in names_at(point) if not name or self._applies(name)]
            if any(names):
                menu = QMenu(widget)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                self._fill(menu, names)
                menu.popup(widget.mapToGlobal(point))

        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(show)

    def _applies(self, name: str) -> bool:
        if name in SUBMENUS:
            return any(map(self._applies, filter(None, SUBMENUS[name])))
        return self.actions[name].isEnabled()

    def _accent_main_button(self) -> None:
        """The accent moves on as the work does: from Generate, say, to Export."""
        *later, first = self.workspace.main_buttons
        due = next((name for name in later if self._items[name].needs(self._app)), first)
        if due != self._main_button:
            self._main_button = due
            for action in self.toolbar.actions():
                button = self.toolbar.widgetForAction(action)
                button.setObjectName("primary" if action is self.actions[due] else "")
                button.setStyleSheet(f"/* {due} */")  # A new sheet has the theme applied again.

    def _fill(self, holder: QMenu | QToolBar, names: Iterable[str]) -> None:
        for name in names:
            if name:
                holder.addAction(self.submenus[name].menuAction() if name in SUBMENUS else self.actions[name])
            else:
                holder.addSeparator()

    def _add_action(self, item: MenuItem[App]) -> QAction:
        action = QAction(item.text, self._window, checkable=item.checked is not None, iconText=item.button)
        action.triggered.connect(lambda: self._run(item))
        self._window.addAction(action)
        return action

    def _run(self, item: MenuItem[App]) -> None:
        self._session.settling.emit()
        with self._session.messages.refusing():
            item.run(self._app)
        self.refresh()

    def _show_icon(self, item: MenuItem[App]) -> None:
        """The main button's is white, which would not show in a light menu."""
        name = item.icon(self._app) if callable(item.icon) else item.icon
        is_main = item.name == self._main_button
        if name and (name, is_main) != self._icons_shown.get(item.name):
            self._icons_shown[item.name] = name, is_main
            self.actions[item.name].setIcon(icon(name, "white" if is_main else None))
            self.actions[item.name].setIconVisibleInMenu(not is_main)
