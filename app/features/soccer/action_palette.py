"""Buttons that mark an action at the playhead, shown for a video that is a match."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import menu_text

_LONGEST_NAME = 14


class Mark(NamedTuple):
    button_text: str
    keys: str


# The last may not fit in a narrow window, and are then behind the bar's arrow.
MARKS = {
    "Goal": Mark("Goal", "G"),
    "Shots on target": Mark("Shot on", "S"),
    "Shots off target": Mark("Shot off", "W"),
    "Corner": Mark("Corner", "C"),
    "Foul": Mark("Foul", "F"),
    "Yellow card": Mark("Yellow", "Y"),
    "Red card": Mark("Red", "R"),
    "Substitution": Mark("Sub", "U"),
    "Penalty": Mark("Penalty", "P"),
    "Offside": Mark("Offside", "O"),
    "Direct free-kick": Mark("Direct FK", "D"),
    "Indirect free-kick": Mark("Indirect FK", "I"),
    "Yellow->red card": Mark("2nd yellow", "2"),
    "Kick-off": Mark("Kick-off", "N"),
    "Throw-in": Mark("Throw-in", "T"),
    "Clearance": Mark("Clearance", "E"),
    "Ball out of play": Mark("Out", "B"),
}


class ActionPalette(QToolBar):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._home = actions["home"]
        self._away = actions["away"]
        self.setAccessibleName("Mark an action")
        self.setObjectName("palette")
        self.addActions([self._home, self._away])
        self.addSeparator()
        for label, mark in MARKS.items():
            actions[f"mark {label}"].setIconText(mark.button_text)
            self.addAction(actions[f"mark {label}"])
        for signal in (session.video_changed, session.edited):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        match = self._session.video.match if self._session.video else None
        self.setVisible(match is not None)
        if match:
            self._home.setIconText(menu_text(match.home[:_LONGEST_NAME]))
            self._away.setIconText(menu_text(match.away[:_LONGEST_NAME]))
