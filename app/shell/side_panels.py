"""Making room for the panels that share the script's place."""

from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow

from commentary_studio.app.widgets.late_panel import LatePanel

_WIDE_SHARE = 0.58


def place_new_dock(window: QMainWindow, dock: QDockWidget, beside: QDockWidget, saved_state: bytes) -> None:
    """A layout that was saved before `dock` existed would leave it outside the tabs, taking half their room."""
    if saved_state and dock.objectName().encode("utf-16-be") not in saved_state:
        window.tabifyDockWidget(beside, dock)
        beside.raise_()


class Widener:
    """Gives the right side the window's height and most of its width while one of `panels` is on show."""

    def __init__(self, window: QMainWindow, script: QDockWidget, panels: list[LatePanel[Any]]) -> None:
        self._window = window
        self._script = script
        self._panels = panels
        self._usual_width: int | None = None
        self._soon = QTimer(window, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fit)
        for panel in panels:
            panel.dock.visibilityChanged.connect(lambda: self._soon.start())

    def restore(self) -> None:
        if self._usual_width is not None:
            if any(panel.is_on_show for panel in self._panels):
                self._script.raise_()
            self._window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.BottomDockWidgetArea)
            self._window.resizeDocks([self._script], [self._usual_width], Qt.Orientation.Horizontal)
            self._usual_width = None

    def _fit(self) -> None:
        window = self._window
        shown = [
            panel.dock
            for panel in self._panels
            if panel.is_on_show and panel.dock in window.tabifiedDockWidgets(self._script)
        ]
        if not shown:
            self.restore()
        elif self._usual_width is None:
            self._usual_width = self._script.width()
            window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
            window.resizeDocks(shown[:1], [round(window.width() * _WIDE_SHARE)], Qt.Orientation.Horizontal)
