"""Two wordings as one, with what was removed struck out and what was added in green."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.review.difference import difference

_CONTEXT_WORDS = 4  # The space beside a change counts as one.


class DifferenceLabel(QLabel):
    """When it is `brief`, the unchanged words are faint, and those far from a change are left out."""

    def __init__(self, *, brief: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._brief = brief

    def compare(self, old: str, new: str) -> None:
        pieces = difference(old, new)
        styles = self._styles()
        markup = ""
        previous_kind = ""
        for index, (kind, text) in enumerate(pieces):
            if self._brief and kind == "same":
                text = _shortened(text, keep_start=index > 0, keep_end=index < len(pieces) - 1)
            if previous_kind == "removed" and kind == "added":
                markup += "&thinsp;"
            markup += f"<span style='{styles[kind]}'>{html.escape(text)}</span>"
            previous_kind = kind
        self.setText(markup)

    def _styles(self) -> dict[str, str]:
        palette = colours()
        return {
            "same": f"color: {palette.faint if self._brief else palette.text}",
            "removed": f"color: {palette.playhead}; text-decoration: line-through",
            "added": f"color: {palette.good}; text-decoration: underline",
        }


def _shortened(text: str, *, keep_start: bool, keep_end: bool) -> str:
    words = text.split(" ")
    if len(words) <= 2 * _CONTEXT_WORDS + 1:
        return text
    start = words[:_CONTEXT_WORDS] if keep_start else []
    end = words[-_CONTEXT_WORDS:] if keep_end else []
    return " ".join([*start, "…", *end])
