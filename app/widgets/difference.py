"""Two wordings as one, with what was removed struck out and what was added in green."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.review.difference import difference

_CONTEXT_WORDS = 3


class DifferenceLabel(QLabel):
    def __init__(self, *, brief: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._brief = brief

    def compare(self, old: str, new: str) -> None:
        palette, pieces = colours(), difference(old, new)
        styles = {
            "same": f"color: {palette.faint if self._brief else palette.text}",
            "removed": f"color: {palette.playhead}; text-decoration: line-through",
            "added": f"color: {palette.good}; text-decoration: underline",
        }
        if self._brief:
            pieces = [
                (kind, _shortened(text, index > 0, index < len(pieces) - 1) if kind == "same" else text)
                for index, (kind, text) in enumerate(pieces)
            ]
        markup, previous = "", ""
        for kind, text in pieces:
            if (previous, kind) == ("removed", "added"):
                markup += "&thinsp;"
            markup += f"<span style='{styles[kind]}'>{html.escape(text)}</span>"
            previous = kind
        self.setText(markup)


def _shortened(text: str, keep_start: bool, keep_end: bool) -> str:
    words = text.split(" ")
    if len(words) <= 2 * _CONTEXT_WORDS + 3:
        return text
    return " ".join([*words[: _CONTEXT_WORDS + 1] * keep_start, "…", *words[-_CONTEXT_WORDS - 1 :] * keep_end])
