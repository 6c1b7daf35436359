"""The main window's frame: its docks, and remembering their places. It knows no feature."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from commentary_studio.app.shell.side_panels import Widener, place_new_dock
from commentary_studio.app.widgets.building import configured
from commentary_studio.app.widgets.late_panel import LatePanel
from commentary_studio.core.preferences import Preferences

_Area = Qt.DockWidgetArea
_BESIDE_SCRIPT = ("Evidence", "Queue", "Compare", "Runs")
_DOCKS = {
    "Library": _Area.LeftDockWidgetArea,
    "Script": _Area.RightDockWidgetArea,
    **dict.fromkeys(_BESIDE_SCRIPT, _Area.RightDockWidgetArea),
    "Timeline": _Area.BottomDockWidgetArea,
}
_USUAL_SIZE = QSize(1440, 860)


class MainWindow(QMainWindow):
    files_dropped = Signal(list)
    closing = Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._is_closed = False
        self.may_close: Callable[[], bool] = lambda: True
        self.docks = {title: self._add_dock(title, area) for title, area in _DOCKS.items()}
        self.setAcceptDrops(True)

    def arrange(self, wide_panels: list[LatePanel[Any]]) -> None:
        """Puts the filled docks where the user last had them."""
        script = self.docks["Script"]
        self.setTabPosition(_Area.RightDockWidgetArea, QTabWidget.TabPosition.North)
        for title in _BESIDE_SCRIPT:
            self.tabifyDockWidget(script, self.docks[title])
        script.raise_()
        self._widener = Widener(self, script, wide_panels)
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        if self.size() != _USUAL_SIZE and not self._preferences.window_geometry:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.resizeDocks([self.docks["Library"], script], [220, 400], Qt.Orientation.Horizontal)
        self.restoreGeometry(self._preferences.window_geometry)
        self.restoreState(self._preferences.window_state)
        for title in _BESIDE_SCRIPT:
            place_new_dock(self, self.docks[title], script, self._preferences.window_state)

    def show_script(self) -> None:
        self.docks["Script"].show()
        self.docks["Script"].raise_()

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
        self._widener.restore()
        self._preferences.window_geometry = bytes(self.saveGeometry().data())
        self._preferences.window_state = bytes(self.saveState().data())
        self._preferences.save()

    def _add_dock(self, title: str, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = configured(QDockWidget(title, self), objectName=title)
        dock.setWidget(QWidget())
        if title != "Library":
            dock.setTitleBarWidget(QWidget())  # Height is scarce on a laptop.
        self.addDockWidget(area, dock)
        return dock
