"""A track's name and buttons, left of its lines. They seldom change, so each is drawn once and kept."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from commentary_studio.app.timeline.geometry import BUTTON_SIZE, HEADER_WIDTH, TRACK_HEIGHT
from commentary_studio.app.widgets.theme import Colours, icon
from commentary_studio.core.domain.commentary import TrackKind

HEADER_BUTTONS = ("speak", "hide", "lock")


def header_button(name: str, top: int) -> QRect:
    left = HEADER_WIDTH - 6 - (BUTTON_SIZE + 2) * (len(HEADER_BUTTONS) - HEADER_BUTTONS.index(name))
    return QRect(left, top + TRACK_HEIGHT - BUTTON_SIZE - 3, BUTTON_SIZE, BUTTON_SIZE)


class HeaderLook(NamedTuple):
    name: str
    kind: TrackKind
    lines: int
    hidden: bool
    locked: bool
    current: bool
    spoken: bool


@lru_cache(maxsize=64)
def header_picture(look: HeaderLook, height: int, palette: Colours, pixel_ratio: float) -> QPixmap:
    picture = QPixmap(QSize(HEADER_WIDTH, height) * pixel_ratio)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(QColor(palette.selection if look.current else palette.window))
    buttons = {
        "speak": (look.spoken, "account-voice"),
        "hide": (look.hidden, "eye-off" if look.hidden else "eye-outline"),
        "lock": (look.locked, "lock" if look.locked else "lock-open-variant-outline"),
    }
    with QPainter(picture) as painter:
        painter.fillRect(0, 0, 5, height, QColor(palette.kinds[look.kind]))
        painter.fillRect(0, height - 1, HEADER_WIDTH, 1, QColor(palette.border))
        painter.setPen(QColor(palette.faint if look.hidden else palette.text))
        painter.drawText(
            12, 17, painter.fontMetrics().elidedText(look.name, Qt.TextElideMode.ElideRight, HEADER_WIDTH - 18)
        )
        painter.setPen(QColor(palette.faint))
        painter.drawText(12, 37, f"{look.kind.capitalize()} · {look.lines}")
        for name, (on, glyph) in buttons.items():
            icon(glyph, palette.accent if on else palette.faint).paint(
                painter, header_button(name, 0).adjusted(1, 1, -1, -1)
            )
    return picture
