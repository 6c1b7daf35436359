"""The File menu's list of recent projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from commentary_studio.app.widgets.building import menu_text, plain_tip
from commentary_studio.core.preferences import Preferences


def offer_recent_projects(menu: QMenu, preferences: Preferences, open_project: Callable[[Path], None]) -> None:
    def list_projects() -> None:
        menu.clear()
        for path in map(Path, preferences.recent_projects):
            action = menu.addAction(menu_text(path.stem), partial(open_project, path))
            action.setToolTip(plain_tip(str(path)))

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(list_projects)
