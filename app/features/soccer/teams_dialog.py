"""Naming a match's teams and players, and its score as the video begins."""

from dataclasses import replace

from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QPlainTextEdit, QSpinBox

from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import SIDES
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.soccer.team_sheets import read_sheets, sheet_of, with_sheets

_EXAMPLE = "Optional. A player a row, such as:\nAna Ruiz: goal 23', yellow 45+1'\nBea Sol: on 70' for Ana Ruiz"


class TeamsDialog(FormDialog):
    def __init__(self, dialogs: Dialogs, match: Match | None) -> None:
        super().__init__(dialogs.parent, "Teams", "Save")
        self._dialogs = dialogs
        self._match = match or Match(home="", away="")
        self.home = configured(QLineEdit(), placeholderText="Home team", accessibleName="Home team")
        self.away = configured(QLineEdit(), placeholderText="Away team", accessibleName="Away team")
        self.sheets = [_sheet_box(side) for side in SIDES]
        self.goals = [configured(QSpinBox(), accessibleName=f"Goals of the {side} team") for side in SIDES]
        self.problem = plain_label(style="warning", wrap=True)
        self.import_button = self.buttons.addButton("&Import Team Sheet…", QDialogButtonBox.ButtonRole.ResetRole)
        self.import_button.setAutoDefault(False)
        self._lay_out()
        self._show(self._match)
        self.import_button.clicked.connect(self._import)
        for signal in (self.home.textChanged, self.away.textChanged, *(box.textChanged for box in self.sheets)):
            signal.connect(self._check)
        self._check()

    @property
    def match(self) -> Match:
        score = self.goals[0].value(), self.goals[1].value()
        is_given = any(score) or self._match.opening_score is not None
        match = replace(self._match, home=self.home.text().strip(), away=self.away.text().strip())
        match = replace(match, opening_score=score if is_given else None)
        return with_sheets(match, *(box.toPlainText() for box in self.sheets))

    def _lay_out(self) -> None:
        self.form.addRow("Teams", hbox(self.home, self.away, spacing=12))
        self.form.addRow("Starting score", hbox(*self.goals, spacing=12))
        self.form.addRow("Team sheets", hbox(*self.sheets, spacing=12))
        self.form.addRow(self.problem)
        self.resize(760, 420)

    def _show(self, match: Match) -> None:
        self.home.setText(match.home)
        self.away.setText(match.away)
        for side, box, spinner, goals in zip(
            SIDES, self.sheets, self.goals, match.opening_score or (0, 0), strict=True
        ):
            box.setPlainText(sheet_of(match, side))
            spinner.setValue(goals)

    def _import(self) -> None:
        for path in self._dialogs.files_to_open("Import a team sheet", ["Text files (*.txt)"])[:1]:
            score = self.goals[0].value(), self.goals[1].value()
            try:
                self._show(read_sheets(path, Match(home=self.home.text(), away=self.away.text(), opening_score=score)))
            except StudioError as error:
                self.problem.setText(str(error))

    def _check(self) -> None:
        try:
            match = self.match
            is_named = match.home and match.away and match.home != match.away
            problem = "" if is_named else "Give each team a name of its own."
        except StudioError as error:
            problem = str(error)
        self.problem.setText(problem)
        self.accept_button.setEnabled(not problem)


def _sheet_box(side: str) -> QPlainTextEdit:
    name = f"Sheet of the {side} team"
    return configured(QPlainTextEdit(), placeholderText=_EXAMPLE, accessibleName=name, tabChangesFocus=True)
