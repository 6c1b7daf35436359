"""Light and dark looks, and icons that follow them."""

from dataclasses import dataclass
from typing import cast

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from commentary_studio.core.domain.commentary import TrackKind
from commentary_studio.resources import FOLDER


@dataclass(frozen=True, eq=False)
class Colours:
    window: str
    base: str
    stripe: str
    border: str
    text: str
    faint: str
    accent: str
    selection: str
    playhead: str
    warning: str
    good: str
    mark: str
    doubt: str
    kinds: dict[TrackKind, str]


_LIGHT_KINDS: dict[TrackKind, str] = {
    "generated": "#b9d5fb",
    "recorded": "#f9c9c0",
    "written": "#dccbf7",
    "reference": "#bfe5c9",
    "actions": "#e0a83a",
}
_DARK_KINDS: dict[TrackKind, str] = {
    "generated": "#2c5791",
    "recorded": "#8d4038",
    "written": "#5c4493",
    "reference": "#2b6845",
    "actions": "#c9952f",
}
LIGHT = Colours(
    "#f1f2f4",
    "#ffffff",
    "#f7f8fa",
    "#d2d5db",
    "#1c1f24",
    "#626975",
    "#1d66d1",
    "#d7e6fc",
    "#d92d20",
    "#b45309",
    "#15803d",
    "#fdeab8",
    "#a21caf",
    _LIGHT_KINDS,
)
DARK = Colours(
    "#26282d",
    "#1b1d21",
    "#202227",
    "#3c4048",
    "#e6e8eb",
    "#9aa1ad",
    "#3d82e8",
    "#27405f",
    "#ff5c50",
    "#f5b041",
    "#4cc38a",
    "#54431c",
    "#f0a0f5",
    _DARK_KINDS,
)


SERIES = ("#3d82e8", "#e8833d", "#2fa772", "#b565d8", "#d9475c", "#1fa5b8")  # For charts, in either theme.


def colours() -> Colours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(name: str) -> None:
    application = cast(QApplication, QApplication.instance())
    system_is_light = application.styleHints().colorScheme() == Qt.ColorScheme.Light
    chosen = LIGHT if name == "light" or (name == "system" and system_is_light) else DARK
    application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    sheet = (FOLDER / "theme.qss").read_text(encoding="utf-8")
    for role in ("window", "base", "border", "faint", "accent", "selection", "warning", "playhead", "text"):
        sheet = sheet.replace(f"@{role}", getattr(chosen, role))
    application.setStyleSheet(sheet)


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.window), QColor(chosen.window))
    roles = {
        chosen.base: (role.Base, role.ToolTipBase),
        chosen.stripe: (role.AlternateBase,),
        chosen.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        chosen.faint: (role.PlaceholderText,),
        chosen.accent: (role.Highlight, role.Accent, role.Link),
    }
    for colour, names in roles.items():
        for name in names:
            palette.setColor(name, QColor(colour))
    palette.setColor(role.HighlightedText, QColor("white"))
    for name in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, name, QColor(chosen.faint))
    return palette


def icon(name: str, colour: str | None = None) -> QIcon:
    return cast(QIcon, qtawesome.icon(f"mdi6.{name}", color=colour or colours().text, color_disabled=colours().faint))
