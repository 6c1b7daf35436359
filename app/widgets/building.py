"""Small helps for building widgets, and for keeping users' text plain in them."""

import html
from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QComboBox, QLabel, QVBoxLayout, QWidget

_Object = TypeVar("_Object", bound=QObject)


def configured(target: _Object, **properties: object) -> _Object:
    """Sets Qt properties. Constructors take them too, but their type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise AttributeError(f"{type(target).__name__} has no property {name} that takes {value!r}")
    return target


def stacked(*widgets: QWidget) -> QWidget:
    """One above another; the last takes the spare room."""
    layout = configured(QVBoxLayout(holder := QWidget()), spacing=0)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is widgets[-1]))
    return holder


def plain_label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Qt would otherwise render any text that looks like HTML."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(style)
    return label


def choice(options: Mapping[str, str], current: str = "") -> QComboBox:
    """Titles by their values. A long title does not widen it."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for value, title in options.items():
        box.addItem(title, value)
    box.setCurrentIndex(max(0, box.findData(current)))
    return box


def plain_tip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def rich(text: str) -> str:
    """For a widget that always reads its text as HTML."""
    return html.escape(text)


def menu_text(text: str) -> str:
    return " ".join(text.split()).replace("&", "&&")
