"""The Evidence panel: the claims and frames behind the selected line."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolBar, QToolButton, QVBoxLayout, QWidget

from commentary_studio.app.features.check.claims import ClaimsTable
from commentary_studio.app.features.check.frames import FrameStrip
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.app.widgets.verdict import VerdictRow
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import has_same_words, is_current
from commentary_studio.core.domain.evidence import Evidence, evidence_of
from commentary_studio.core.domain.evidence_wording import brief


class EvidencePanel(QWidget):
    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._shown: Evidence | None = None
        self._is_stale = False
        self.wording = plain_label(wrap=True)
        self.earlier = plain_label(style="faint", wrap=True)
        self.verdict = VerdictRow()
        self._tools = _toolbar(actions)
        self.claims = ClaimsTable()
        self.frames = FrameStrip(playback)
        self.hint = plain_label(style="faint", wrap=True)
        self._check_button = configured(QToolButton(), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._check_button.setDefaultAction(actions["check"])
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
        for label in (self.wording, self.earlier):
            label.setFixedHeight(two_rows)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        found = configured(QVBoxLayout(found_page := QWidget()), spacing=1)
        found.setContentsMargins(0, 0, 0, 0)
        found.addWidget(self.claims, 1)
        found.addWidget(self.frames)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        empty = configured(QVBoxLayout(empty_page := QWidget()), spacing=10)
        empty.addStretch()
        empty.addWidget(self.hint)
        empty.addWidget(self._check_button, 0, Qt.AlignmentFlag.AlignCenter)
        empty.addStretch()
        self._pages.addWidget(empty_page)
        self._pages.addWidget(found_page)
        top = configured(QVBoxLayout(), spacing=3)
        top.setContentsMargins(6, 4, 4, 0)
        for widget in (self.verdict, self.wording, self.earlier):
            top.addWidget(widget)
        layout = configured(QVBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._tools)
        layout.addLayout(top)
        layout.addWidget(self._pages, 1)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        line = self._session.line
        evidence = evidence_of(line) if line else None
        self.wording.setText(brief(line.text) if line else "")
        self.wording.setToolTip(plain_tip(line.text if line else ""))
        self.verdict.show_line(line)
        self.earlier.setText(_as_checked(line, evidence) if line and evidence else "")
        self.earlier.setVisible(bool(self.earlier.text()))
        self.hint.setText(_hint(line, evidence))
        self._check_button.setVisible(line is not None and evidence is None)
        self._pages.setCurrentIndex(1 if evidence and evidence.findings else 0)
        is_stale = bool(self.earlier.text())
        if (evidence, is_stale) != (self._shown, self._is_stale):  # An edit elsewhere leaves the chosen claim chosen.
            self._shown = evidence
            self._is_stale = is_stale
            self.claims.show_findings(evidence.findings if evidence else (), is_stale=is_stale)


def _toolbar(actions: Mapping[str, QAction]) -> QToolBar:
    bar = QToolBar(iconSize=QSize(16, 16))
    bar.addActions([actions["previous_doubt"], actions["next_doubt"]])
    bar.addSeparator()
    for name in ("accept", "reject"):  # In words, since a bare cross would read as closing the panel.
        button = configured(QToolButton(), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon, autoRaise=True)
        button.setDefaultAction(actions[name])
        bar.addWidget(button)
    return bar


def _as_checked(line: Utterance, evidence: Evidence) -> str:
    """What the line was when it was checked, if it is something else now."""
    if not has_same_words(line, evidence):
        return f"It was checked as “{brief(evidence.text)}”"
    if not is_current(line, evidence):
        return f"It was checked at {short_clock(evidence.span[0])} to {short_clock(evidence.span[1])}."
    return ""


def _hint(line: Utterance | None, evidence: Evidence | None) -> str:
    if line is None:
        return "Select one line to see the claims and frames behind it."
    if evidence is None:
        return "This line has no evidence yet. A check scores every line of its track, and changes no words."
    return "The check has no claims or frames to show for this line."
