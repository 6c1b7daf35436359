"""Buttons that mark an action at the playhead, shown for a video that is a match."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar

from commentary_studio.app.services.session import Session
from commentary_studio.app.shell.menu_rows import MARKS
from commentary_studio.app.widgets.building import menu_text

_LONGEST_NAME = 14


class ActionPalette(QToolBar):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._sides = session, (actions["home"], actions["away"])
        self.setAccessibleName("Mark an action")
        self.setObjectName("palette")
        self.addActions(self._sides)
        self.addSeparator()
        for label, (short, _) in MARKS.items():
            actions[f"mark {label}"].setIconText(short)
            self.addAction(actions[f"mark {label}"])
        for signal in (session.video_changed, session.edited):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        match = self._session.video.match if self._session.video else None
        self.setVisible(match is not None)
        for action, name in zip(self._sides, (match.home, match.away) if match else (), strict=False):
            action.setIconText(menu_text(name[:_LONGEST_NAME]))
