"""Small helps for building widgets, and for keeping users' text plain in them."""

import html
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QLabel

_Object = TypeVar("_Object", bound=QObject)


def configured(target: _Object, **properties: object) -> _Object:
    """Sets Qt properties. Constructors take them too, but their type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise AttributeError(f"{type(target).__name__} has no property {name} that takes {value!r}")
    return target


def plain_label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Qt would otherwise render any text that looks like HTML."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(style)
    return label


def plain_tip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    return " ".join(text.split()).replace("&", "&&")
