"""What the editor says about the selected line, in rows whose heights never change."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from commentary_studio.app.services.diagnostics import is_voiced
from commentary_studio.app.services.session import COMMENTATE, Session
from commentary_studio.app.widgets.building import NO_MARGINS, plain_label, plain_tip, vbox, widget_with
from commentary_studio.app.widgets.difference import DifferenceLabel
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, count_words
from commentary_studio.core.domain.flags import LATE
from commentary_studio.core.domain.line_takes import as_heard, chosen_take
from commentary_studio.core.review.states import note_of


class LineStatus(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pace = plain_label(" ", "faint")
        self.warning = plain_label(style="warning")
        self.difference = DifferenceLabel(brief=True)
        remarks = widget_with(vbox(self.warning, self.difference, spacing=0, margins=NO_MARGINS))
        remarks.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        for label in (self.pace, self.warning, self.difference):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(vbox(self.pace, remarks, spacing=0, margins=NO_MARGINS))

    def show_line(self, track: Track | None, line: Utterance | None) -> None:
        is_changed = line is not None and line.machine_text not in (None, line.text)
        warning = self._warning_text(track, line)
        self.warning.setText(warning)
        self.warning.setToolTip(plain_tip(warning))
        self.warning.setWordWrap(not is_changed)
        self.warning.setVisible(bool(warning))
        self.difference.setVisible(is_changed)
        if line and line.machine_text is not None:
            self.difference.compare(line.machine_text, line.text)
            self.difference.setToolTip(f"How it differs from the machine's text:<br>{self.difference.text()}")
        self.pace.setText(self._pace_text(track, line) if track and line else " ")

    def _warning_text(self, track: Track | None, line: Utterance | None) -> str:
        if track and track.locked:
            return "The track is locked"
        if track is None or line is None:
            return ""
        if line.id in self._session.diagnostics.dragged:
            return self._session.diagnostics.drag_flags.get(line.id, "")
        return f"Note: {note_of(line)}" if note_of(line) else self._session.diagnostics.flags(track).get(line.id, "")

    def _pace_text(self, track: Track, line: Utterance) -> str:
        parts = [f"{counted(count_words(line.text), 'word')} in {(line.end_ms - line.start_ms) / 1000:.1f} s"]
        is_reviewed_here = self._session.workspace != COMMENTATE or line.review == "rejected"
        if is_reviewed_here and (line.machine_text or line.review != "unreviewed"):
            parts.insert(0, line.review.capitalize())
        if line.text.strip() and line.review != "rejected" and is_voiced(track):
            parts.append(self._fit_text(track, line))
        return " · ".join(parts)

    def _fit_text(self, track: Track, line: Utterance) -> str:
        diagnostics = self._session.diagnostics
        lengths = diagnostics.spoken_lengths
        if not lengths.likely_ms(track, line):
            return "only labels or symbols, so not spoken"
        verdict = "fits"
        slot = diagnostics.tight_slot(track, line)
        if diagnostics.flags(track).get(line.id) == LATE:
            verdict = "after the end"
        elif slot and slot.problem:
            verdict = "starts late" if slot.start_ms > as_heard(line).start_ms else "does not fit"
        elif slot:
            verdict = f"fits at {max(1.01, slot.speed):.2f}×"
        about = "~" if lengths.measured_ms(track, line) is None else ""
        how = f"in take {take.number}" if (take := chosen_take(line)) else "spoken"
        return f"{about}{lengths.likely_ms(track, line) / 1000:.1f} s {how}, {verdict}"
