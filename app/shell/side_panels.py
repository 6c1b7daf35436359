"""Panels that share the script's place, may need more room than it, and are built only when first shown."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from commentary_studio.app.widgets.building import stacked

_Panel = TypeVar("_Panel", bound=QWidget)
_WIDE_SHARE = 0.58


class LatePanel(Generic[_Panel]):
    def __init__(self, dock: QDockWidget, build: Callable[[], _Panel]) -> None:
        self.dock, self._build = dock, build
        self.built: _Panel | None = None
        self.is_on_show = False
        dock.visibilityChanged.connect(self._on_visibility)

    def show(self) -> _Panel:
        self.dock.show()
        self.dock.raise_()
        return self._panel()

    def _panel(self) -> _Panel:
        if self.built is None:
            self.built = self._build()
            # Inside a holder, since a dock whose own widget is hidden works out a negative size.
            self.dock.setWidget(stacked(self.built))
        return self.built

    def _on_visibility(self, visible: bool) -> None:
        self.is_on_show = visible
        if visible:
            self._panel()
        if self.built:
            self.built.setVisible(visible)  # A dock behind another's tab still counts as visible.


def place_new_dock(window: QMainWindow, dock: QDockWidget, beside: QDockWidget, saved_state: bytes) -> None:
    """A layout that was saved before `dock` existed would leave it outside the tabs, taking half their room."""
    if saved_state and dock.objectName().encode("utf-16-be") not in saved_state:
        window.tabifyDockWidget(beside, dock)
        beside.raise_()


class Widener:
    """Gives the right side the window's height and most of its width while such a panel is on show."""

    def __init__(self, window: QMainWindow, script: QDockWidget, panels: list[LatePanel[Any]]) -> None:
        self._window, self._script, self._panels = window, script, panels
        self._usual_width: int | None = None
        self._soon = QTimer(window, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fit)
        for panel in panels:
            panel.dock.visibilityChanged.connect(lambda: self._soon.start())

    def restore(self) -> None:
        if self._usual_width is not None:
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
