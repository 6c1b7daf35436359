"""A dock, and a panel that is built only when it is first shown, so that the window starts without its libraries."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDockWidget, QWidget

from commentary_studio.app.widgets.building import stacked

_Panel = TypeVar("_Panel", bound=QWidget)


class Dock(QDockWidget):
    wanted = Signal()  # It may be in another workspace.

    def bring_forward(self) -> None:
        self.wanted.emit()
        self.show()
        self.raise_()


class LatePanel(Generic[_Panel]):
    def __init__(self, dock: Dock, build: Callable[[], _Panel]) -> None:
        self.dock = dock
        self._build = build
        self.built: _Panel | None = None
        self.is_on_show = False
        dock.visibilityChanged.connect(self._on_visibility)

    def show(self) -> _Panel:
        self.dock.bring_forward()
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
