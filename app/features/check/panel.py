"""The Evidence panel: the claims and frames behind the selected line."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QMargins, QSize, Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolBar, QWidget

from commentary_studio.app.features.check.claims import ClaimsTable
from commentary_studio.app.features.check.frames import FrameStrip
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import NO_MARGINS, action_button, plain_label, plain_tip, vbox, widget_with
from commentary_studio.app.widgets.verdict import VerdictRow
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import has_same_words, is_current
from commentary_studio.core.domain.evidence import Evidence, evidence_of
from commentary_studio.core.domain.evidence_wording import shortened

_ICON_AND_TEXT = Qt.ToolButtonStyle.ToolButtonTextBesideIcon


class EvidencePanel(QWidget):
    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._shown: Evidence | None = None
        self._is_stale = False
        self.wording = plain_label(wrap=True)
        self.as_checked = plain_label(style="faint", wrap=True)
        self.verdict = VerdictRow()
        self._tools = _toolbar(actions)
        self.claims = ClaimsTable()
        self.frames = FrameStrip(playback)
        self.hint = plain_label(style="faint", wrap=True)
        self._check_button = action_button(actions["check"], _ICON_AND_TEXT)
        self._hint_page = self._build_hint_page()
        self._claims_page = widget_with(
            vbox(self.claims, self.frames, spacing=1, margins=NO_MARGINS, stretch=self.claims)
        )
        self._pages = QStackedWidget()
        self._lay_out()
        self.claims.currentCellChanged.connect(lambda: self.frames.show_finding(self.claims.finding))
        session.closing.connect(self.frames.stop_decoding)
        for signal in (session.edited, session.selection_changed):
            signal.connect(self._refresh)

    def take_focus(self) -> None:
        if self.claims.isVisible():
            self.claims.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._shown:
            self.claims.show_findings(self._shown.findings, is_stale=self._is_stale)

    def _lay_out(self) -> None:
        font = self.wording.font()
        font.setBold(True)
        self.wording.setFont(font)
        two_rows = 2 * self.fontMetrics().lineSpacing() + 2
        for label in (self.wording, self.as_checked):
            label.setFixedHeight(two_rows)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._pages.addWidget(self._hint_page)
        self._pages.addWidget(self._claims_page)
        top = vbox(self.verdict, self.wording, self.as_checked, spacing=3, margins=QMargins(6, 4, 4, 0))
        self.setLayout(vbox(self._tools, top, self._pages, spacing=0, margins=NO_MARGINS, stretch=self._pages))

    def _build_hint_page(self) -> QWidget:
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = vbox(spacing=10)
        layout.addStretch()
        layout.addWidget(self.hint)
        layout.addWidget(self._check_button, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch()
        return widget_with(layout)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        line = self._session.line
        evidence = evidence_of(line) if line else None
        as_checked = _as_checked(line, evidence) if line and evidence else ""
        self.wording.setText(shortened(line.text) if line else "")
        self.wording.setToolTip(plain_tip(line.text if line else ""))
        self.verdict.show_line(line, self._session.diagnostics.threshold)
        self.as_checked.setText(as_checked)
        self.as_checked.setVisible(bool(as_checked))
        self.hint.setText(_hint(line, evidence))
        self._check_button.setVisible(line is not None and evidence is None)
        self._pages.setCurrentWidget(self._claims_page if evidence and evidence.findings else self._hint_page)
        self._show_claims(evidence, is_stale=bool(as_checked))

    def _show_claims(self, evidence: Evidence | None, *, is_stale: bool) -> None:
        if evidence == self._shown and is_stale == self._is_stale:
            return  # An edit elsewhere leaves the chosen claim chosen.
        self._shown = evidence
        self._is_stale = is_stale
        self.claims.show_findings(evidence.findings if evidence else (), is_stale=is_stale)


def _toolbar(actions: Mapping[str, QAction]) -> QToolBar:
    bar = QToolBar(iconSize=QSize(16, 16))
    bar.addActions([actions["previous_doubt"], actions["next_doubt"]])
    bar.addSeparator()
    for name in ("accept", "reject"):  # In words, since a bare cross would read as closing the panel.
        bar.addWidget(action_button(actions[name], _ICON_AND_TEXT, flat=True))
    return bar


def _as_checked(line: Utterance, evidence: Evidence) -> str:
    """What the line was when it was checked, if it is something else now."""
    if not has_same_words(line, evidence):
        return f"It was checked as “{shortened(evidence.text)}”"
    if not is_current(line, evidence):
        start_ms, end_ms = evidence.span
        return f"It was checked at {short_clock(start_ms)} to {short_clock(end_ms)}."
    return ""


def _hint(line: Utterance | None, evidence: Evidence | None) -> str:
    if line is None:
        return "Select one line to see the claims and frames behind it."
    if evidence is None:
        return "This line has no evidence yet. A check scores every line of its track, and changes no words."
    return "The check has no claims or frames to show for this line."
