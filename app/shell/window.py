"""The main window's frame: its docks, and remembering their places. It knows no feature."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from commentary_studio.app.shell.workspaces import WORKSPACES
from commentary_studio.app.widgets.building import configured
from commentary_studio.app.widgets.late_panel import Dock
from commentary_studio.core.preferences import Preferences

_Area = Qt.DockWidgetArea
_LIBRARY = "Library"
_LIBRARY_SHARE = 0.16
_DOCKS = (_LIBRARY, "Script", "Cast", "Gaps", "Evidence", "Queue", "Compare", "Runs", "Timeline")
_USUAL_SIZE = QSize(1440, 860)
_LAYOUT_VERSION = 1  # Qt passes over a stored layout of another version, whose docks may be other ones.


class MainWindow(QMainWindow):
    files_dropped = Signal(list)
    closing = Signal()
    workspace_wanted = Signal(str)  # For the sake of a dock that is not in this one.

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._is_closed = False
        self._workspace = ""
        self._before_full_screen: tuple[bytes, Qt.WindowState] | None = None
        self.may_close: Callable[[], bool] = lambda: True
        self.docks = {title: self._make_dock(title) for title in _DOCKS}
        self.setAcceptDrops(True)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        if self.size() != _USUAL_SIZE and not preferences.window_geometry:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(preferences.window_geometry)

    @property
    def shows_only_player(self) -> bool:
        return self._before_full_screen is not None

    def show_workspace(self, name: str) -> None:
        """Its docks go where the user last had them."""
        if name != self._workspace:
            self._keep_layout()
            self._workspace = name
            self.reset_layout()
            self._restore(self._preferences.layout_of(name))

    def reset_layout(self) -> None:
        self.leave_full_screen()
        panels = WORKSPACES[self._workspace].panels
        for dock in self.docks.values():
            dock.hide()
            self.removeDockWidget(dock)
            dock.setFloating(False)
        corner = _Area.RightDockWidgetArea if panels.is_right_tall else _Area.BottomDockWidgetArea
        self.setCorner(Qt.Corner.BottomRightCorner, corner)
        library = self._add_tabs(_Area.LeftDockWidgetArea, [_LIBRARY])
        right = self._add_tabs(_Area.RightDockWidgetArea, panels.right)
        bottom = self._add_tabs(_Area.BottomDockWidgetArea, panels.bottom)
        widths = [round(self.width() * share) for share in (_LIBRARY_SHARE, panels.right_share)]
        self.resizeDocks([library, right], widths, Qt.Orientation.Horizontal)
        self.resizeDocks([bottom], [round(self.height() * panels.bottom_share)], Qt.Orientation.Vertical)

    def show_script(self) -> None:
        self.docks["Script"].bring_forward()

    def toggle_library(self) -> None:
        self.docks[_LIBRARY].setVisible(self.docks[_LIBRARY].isHidden())

    def toggle_full_screen(self) -> None:
        """The keys go on working, since it is the same window."""
        if self.shows_only_player:
            self.leave_full_screen()
            return
        self._before_full_screen = self._layout(), self.windowState()
        for part in (self.menuBar(), self.statusBar(), *self.docks.values()):
            part.hide()
        self.showFullScreen()

    def leave_full_screen(self) -> None:
        if self._before_full_screen:
            layout, state = self._before_full_screen
            self._before_full_screen = None
            self.setWindowState(state)
            self.menuBar().show()
            self.statusBar().show()
            self._restore(layout)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.leave_full_screen()

    def show_title(self, project: Path) -> None:
        name = project.stem.replace("[*]", "[*][*]")  # Qt would take it for the mark of an unsaved file.
        self.setWindowTitle(f"{name} – Commentary Studio")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.files_dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        if not self.may_close():
            event.ignore()
            return
        self._is_closed = True
        self.closing.emit()
        self._keep_layout()
        self._preferences.window_geometry = bytes(self.saveGeometry().data())
        self._preferences.save()

    def _layout(self) -> bytes:
        return bytes(self.saveState(_LAYOUT_VERSION).data())

    def _restore(self, layout: bytes) -> None:
        """Qt remembers the places of docks that were removed, and would bring those back too."""
        self.restoreState(layout, _LAYOUT_VERSION)
        for title, dock in self.docks.items():
            if title != _LIBRARY and title not in WORKSPACES[self._workspace].panels.titles:
                self.removeDockWidget(dock)

    def _keep_layout(self) -> None:
        self.leave_full_screen()
        if self._workspace and self.isVisible():
            self._preferences.keep_layout(self._workspace, self._layout())

    def _make_dock(self, title: str) -> Dock:
        dock = configured(Dock(title, self), objectName=title)
        dock.setWidget(QWidget())
        dock.setTitleBarWidget(QWidget())  # Height is scarce on a laptop.
        dock.wanted.connect(partial(self._make_way_for, title))
        return dock

    def _add_tabs(self, area: Qt.DockWidgetArea, titles: Sequence[str]) -> Dock:
        first, *others = (self.docks[title] for title in titles)
        self.addDockWidget(area, first)
        for dock in others:
            self.tabifyDockWidget(first, dock)
        for dock in (first, *others):
            dock.show()
        first.raise_()
        return first

    def _make_way_for(self, title: str) -> None:
        self.leave_full_screen()
        holders = [name for name, space in WORKSPACES.items() if title in space.panels.titles]
        if holders and self._workspace not in holders:
            self.workspace_wanted.emit(holders[0])

    def createPopupMenu(self) -> None:
        """Qt's own would offer the other workspaces' docks."""
