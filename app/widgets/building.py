"""Small functions that build widgets and layouts, and that keep users' text plain in them."""

import html
from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import QMargins, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QComboBox, QHBoxLayout, QLabel, QLayout, QToolButton, QVBoxLayout, QWidget

NO_MARGINS = QMargins(0, 0, 0, 0)
LARGEST_INT = 2**31 - 1  # Spin boxes and scroll bars hold 32-bit numbers.

_Object = TypeVar("_Object", bound=QObject)


def configured(target: _Object, **properties: object) -> _Object:
    """Sets Qt properties. Constructors take them too, but their type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise AttributeError(f"{type(target).__name__} has no property {name} that takes {value!r}")
    return target


def hbox(
    *parts: QWidget | QLayout,
    spacing: int | None = None,
    margins: QMargins | None = None,
    stretch: QWidget | None = None,
) -> QBoxLayout:
    """Lays parts out from left to right. `stretch` is the part that takes the spare room."""
    return _fill(QHBoxLayout(), parts, spacing, margins, stretch)


def vbox(
    *parts: QWidget | QLayout,
    spacing: int | None = None,
    margins: QMargins | None = None,
    stretch: QWidget | None = None,
) -> QBoxLayout:
    """Lays parts out from top to bottom. `stretch` is the part that takes the spare room."""
    return _fill(QVBoxLayout(), parts, spacing, margins, stretch)


def _fill(
    layout: QBoxLayout,
    parts: tuple[QWidget | QLayout, ...],
    spacing: int | None,
    margins: QMargins | None,
    stretch: QWidget | None,
) -> QBoxLayout:
    if spacing is not None:
        layout.setSpacing(spacing)
    if margins is not None:
        layout.setContentsMargins(margins)
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    if stretch is not None:
        layout.setStretchFactor(stretch, 1)
    return layout


def widget_with(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stacked(*widgets: QWidget) -> QWidget:
    """Puts widgets one above another, with no gaps. The last takes the spare room."""
    return widget_with(vbox(*widgets, spacing=0, margins=NO_MARGINS, stretch=widgets[-1]))


def plain_label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never renders its text as HTML. `style` is one of the label names in theme.qss."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(style)
    return label


def choice(options: Mapping[str, str], current: str = "") -> QComboBox:
    """A drop-down list, which a long title does not widen. `options` maps each value to its title."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for value, title in options.items():
        box.addItem(title, value)
    box.setCurrentIndex(max(0, box.findData(current)))
    return box


def action_button(action: QAction, style: Qt.ToolButtonStyle, *, flat: bool = False) -> QToolButton:
    button = QToolButton(toolButtonStyle=style, autoRaise=flat)
    button.setDefaultAction(action)
    return button


def plain_tip(text: str) -> str:
    """Escapes text for a tooltip, which renders anything that looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Puts text on one line, and keeps its ampersands from becoming mnemonics."""
    return " ".join(text.split()).replace("&", "&&")
