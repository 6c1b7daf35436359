"""Light and dark looks, and icons that follow them."""

from dataclasses import dataclass
from itertools import cycle
from typing import cast

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from commentary_studio.core.domain.commentary import Track, TrackKind
from commentary_studio.resources import FOLDER


@dataclass(frozen=True, eq=False)
class Colours:
    window: str
    base: str  # Behind lists, text boxes and the timeline.
    stripe: str  # Behind every second row of a table.
    border: str
    text: str
    faint: str
    accent: str
    selection: str
    playhead: str  # Also for whatever is wrong or removed.
    warning: str
    good: str
    mark: str  # Behind the words in which compared lines differ.
    doubt: str
    speech: str  # The video's own.
    kinds: dict[TrackKind, str]
    speakers: tuple[str, ...]


LIGHT = Colours(
    window="#f1f2f4",
    base="#ffffff",
    stripe="#f7f8fa",
    border="#d2d5db",
    text="#1c1f24",
    faint="#626975",
    accent="#1d66d1",
    selection="#d7e6fc",
    playhead="#d92d20",
    warning="#b45309",
    good="#15803d",
    mark="#fdeab8",
    doubt="#a21caf",
    speech="#0e8496",
    kinds={
        "generated": "#b9d5fb",
        "recorded": "#f9c9c0",
        "written": "#dccbf7",
        "reference": "#bfe5c9",
        "actions": "#e0a83a",
    },
    speakers=("#a9e3e0", "#f7dfa0", "#f5c4e4", "#c9e8a8", "#c5c9f7", "#f9cfae", "#b9d5fb", "#d9d3c5"),
)
DARK = Colours(
    window="#26282d",
    base="#1b1d21",
    stripe="#202227",
    border="#3c4048",
    text="#e6e8eb",
    faint="#9aa1ad",
    accent="#3d82e8",
    selection="#27405f",
    playhead="#ff5c50",
    warning="#f5b041",
    good="#4cc38a",
    mark="#54431c",
    doubt="#f0a0f5",
    speech="#3cc4d6",
    kinds={
        "generated": "#2c5791",
        "recorded": "#8d4038",
        "written": "#5c4493",
        "reference": "#2b6845",
        "actions": "#c9952f",
    },
    speakers=("#1d6b6b", "#7a5c17", "#7d3568", "#47691f", "#4a4c9c", "#8a4a22", "#2c5791", "#5e584b"),
)
SERIES = ("#3d82e8", "#e8833d", "#2fa772", "#b565d8", "#d9475c", "#1fa5b8")  # For charts, in either theme.


def colours() -> Colours:
    """The colours of the theme that is in use."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def speaker_colours(track: Track) -> dict[str, str]:
    """Each speaker's, given out in the order in which they first speak."""
    speakers = dict.fromkeys(line.speaker for line in track.utterances if line.speaker)
    return dict(zip(speakers, cycle(colours().speakers), strict=False))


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
    """`name` is one of the Material Design Icons."""
    return cast(QIcon, qtawesome.icon(f"mdi6.{name}", color=colour or colours().text, color_disabled=colours().faint))
