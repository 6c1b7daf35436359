"""The main window's frame: its docks, and remembering their places. It knows no feature."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from commentary_studio.app.shell.workspaces import WORKSPACES
from commentary_studio.app.widgets.building import configured
from commentary_studio.app.widgets.late_panel import Dock
from commentary_studio.core.preferences import Preferences

_Area = Qt.DockWidgetArea
_LIBRARY = "Library"
_LIBRARY_SHARE = 0.16
_TALLEST_USUAL_TIMELINE = 350  # Four tracks. On a larger screen the picture gets the rest.
_DOCKS = (_LIBRARY, "Script", "Cast", "Gaps", "Evidence", "Queue", "Compare", "Runs", "Timeline")
_USUAL_SIZE = QSize(1440, 860)


class _Layout(msgspec.Struct, frozen=True):
    """Shares of the window. Qt's own saved state can crash it, once docks have come and gone with the workspaces."""

    left: float
    right: float
    bottom: float
    shows_library: bool = True


class MainWindow(QMainWindow):
    files_dropped = Signal(list)
    closing = Signal()
    workspace_wanted = Signal(str)  # For the sake of a dock that is not in this one.

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._is_closed = False
        self._workspace = ""
        self._before_full_screen: Qt.WindowState | None = None
        self._layouts: dict[str, _Layout] = {}
        with suppress(msgspec.DecodeError):
            self._layouts = msgspec.json.decode(preferences.window_state, type=dict[str, _Layout])
        self.distractions: list[QWidget] = []  # Parts beside the player that full screen hides too.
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
        """Its docks get the sizes that the user last gave them."""
        if name != self._workspace:
            self.leave_full_screen()
            self._workspace = name
            self._arrange()

    def reset_layout(self) -> None:
        self.leave_full_screen()
        self._layouts.pop(self._workspace, None)
        self._arrange()

    def show_script(self) -> None:
        self.docks["Script"].bring_forward()

    def toggle_library(self) -> None:
        self.leave_full_screen()
        self.docks[_LIBRARY].setVisible(is_shown := self.docks[_LIBRARY].isHidden())
        self._layouts[self._workspace] = msgspec.structs.replace(self._layout, shows_library=is_shown)
        self._size_docks()

    def toggle_full_screen(self) -> None:
        """The keys go on working, since it is the same window."""
        if self.shows_only_player:
            self.leave_full_screen()
            return
        self._before_full_screen = self.windowState()
        for part in (self.menuBar(), self.statusBar(), *self.distractions, *self.docks.values()):
            part.hide()
        self.showFullScreen()

    def leave_full_screen(self) -> None:
        if self._before_full_screen is not None:
            self.setWindowState(self._before_full_screen)
            self._before_full_screen = None
            for part in (self.menuBar(), self.statusBar(), *self.distractions):
                part.show()
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The panels keep their shares, where Qt would give all the change to the player."""
        if self._workspace and not self.shows_only_player:
            self._size_docks()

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
        self.leave_full_screen()
        self._preferences.window_state = msgspec.json.encode(self._layouts)
        self._preferences.window_geometry = bytes(self.saveGeometry().data())
        self._preferences.save()

    def event(self, event: QEvent) -> bool:
        result = super().event(event)
        # Qt takes the mouse for a separator's drag here, and passes over other clicks.
        if event.type() == QEvent.Type.MouseButtonRelease and event.isAccepted() and not self.shows_only_player:
            self._keep_layout()
        return result

    @property
    def _layout(self) -> _Layout:
        panels = WORKSPACES[self._workspace].panels
        most = _TALLEST_USUAL_TIMELINE / self.height() if panels.bottom[0] == "Timeline" else 1
        usual = _Layout(_LIBRARY_SHARE, panels.right_share, min(panels.bottom_share, most))
        return self._layouts.get(self._workspace, usual)

    def _keep_layout(self) -> None:
        """A dock behind another's tab keeps an old size, so the one in front is measured."""
        panels = WORKSPACES[self._workspace].panels
        library = self.docks[_LIBRARY]
        right, bottom = (self._in_front(titles) for titles in (panels.right, panels.bottom))
        self._layouts[self._workspace] = _Layout(
            left=self._layout.left if library.isHidden() else library.width() / self.width(),
            right=right.width() / self.width(),
            bottom=bottom.height() / self.height(),
            shows_library=not library.isHidden(),
        )

    def _in_front(self, titles: Sequence[str]) -> Dock:
        return max((self.docks[title] for title in titles), key=lambda dock: dock.x())

    def _arrange(self) -> None:
        panels = WORKSPACES[self._workspace].panels
        for dock in self.docks.values():
            self.removeDockWidget(dock)
        corner = _Area.RightDockWidgetArea if panels.is_right_tall else _Area.BottomDockWidgetArea
        self.setCorner(Qt.Corner.BottomRightCorner, corner)
        self._add_tabs(_Area.LeftDockWidgetArea, [_LIBRARY])
        self._add_tabs(_Area.RightDockWidgetArea, panels.right)
        self._add_tabs(_Area.BottomDockWidgetArea, panels.bottom)
        self.docks[_LIBRARY].setVisible(self._layout.shows_library)
        self._size_docks()

    def _size_docks(self) -> None:
        panels, layout = WORKSPACES[self._workspace].panels, self._layout
        sides = [self.docks[_LIBRARY], self.docks[panels.right[0]]]
        widths = [round(self.width() * share) for share in (layout.left, layout.right)]
        self.resizeDocks(sides, widths, Qt.Orientation.Horizontal)
        self.resizeDocks(
            [self.docks[panels.bottom[0]]], [round(self.height() * layout.bottom)], Qt.Orientation.Vertical
        )

    def _make_dock(self, title: str) -> Dock:
        dock = configured(Dock(title, self), objectName=title)
        dock.setWidget(QWidget())
        dock.setTitleBarWidget(QWidget())  # Height is scarce on a laptop.
        dock.wanted.connect(partial(self._make_way_for, title))
        return dock

    def _add_tabs(self, area: Qt.DockWidgetArea, titles: Sequence[str]) -> None:
        first, *others = (self.docks[title] for title in titles)
        self.addDockWidget(area, first)
        for dock in others:
            self.tabifyDockWidget(first, dock)
        for dock in (first, *others):
            dock.show()
        first.raise_()

    def _make_way_for(self, title: str) -> None:
        self.leave_full_screen()
        holders = [name for name, space in WORKSPACES.items() if title in space.panels.titles]
        if holders and self._workspace not in holders:
            self.workspace_wanted.emit(holders[0])

    def createPopupMenu(self) -> None:
        """Qt's own would offer the other workspaces' docks."""
