"""One row that says how far the picture bears a line out."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from commentary_studio.app.widgets.building import NO_MARGINS, hbox, plain_label
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import confidence_of, is_doubtful
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.domain.evidence_wording import verdict

DOUBT_ICON = "help-circle"
_ICON_SIZE = 16


class VerdictRow(QWidget):
    """Its size does not depend on the line, so that nothing moves as the selection does."""

    def __init__(self, *trailing: QWidget) -> None:
        super().__init__()
        self._line: Utterance | None = None
        self._threshold = 0.0
        self._mark = QLabel()
        self._mark.setFixedSize(_ICON_SIZE, _ICON_SIZE)
        self.label = plain_label(" ")
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(hbox(self._mark, self.label, *trailing, spacing=5, margins=NO_MARGINS, stretch=self.label))

    def show_line(self, line: Utterance | None, threshold: float) -> None:
        self._line = line
        self._threshold = threshold
        self.label.setText(verdict(line, threshold) if line else " ")
        if line is None:
            self._mark.clear()
            return
        name, colour = _icon_and_colour(line, threshold)
        self._mark.setPixmap(icon(name, colour).pixmap(_ICON_SIZE))
        style = f"color: {colour}"
        if style != self.label.styleSheet():
            self.label.setStyleSheet(style)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.show_line(self._line, self._threshold)


def _icon_and_colour(line: Utterance, threshold: float) -> tuple[str, str]:
    if is_doubtful(line, threshold):
        return DOUBT_ICON, colours().doubt
    if confidence_of(line) is not None:
        return "eye-check-outline", colours().text
    if evidence_of(line):  # The line has changed since it was checked.
        return "history", colours().faint
    return "eye-off-outline", colours().faint
