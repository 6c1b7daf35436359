"""The File menu's list of recent projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from commentary_studio.app.widgets.building import menu_text, plain_tip
from commentary_studio.core.preferences import Preferences


class RecentProjectsMenu(QMenu):
    def __init__(self, parent: QWidget, preferences: Preferences, open_project: Callable[[Path], None]) -> None:
        super().__init__("Recent Projects", parent)
        self._preferences = preferences
        self._open_project = open_project
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self._list_projects)

    def _list_projects(self) -> None:
        self.clear()
        for path in map(Path, self._preferences.recent_projects):
            action = self.addAction(menu_text(path.stem), partial(self._open_project, path))
            action.setToolTip(plain_tip(str(path)))
