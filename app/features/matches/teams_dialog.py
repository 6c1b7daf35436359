"""A match's sport, teams and players, and how it stands as the video begins."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QPlainTextEdit, QPushButton, QSpinBox

from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import SIDES, Action
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.sports.scoring import Rules
from commentary_studio.core.sports.sport import SOCCER, Sport, sport_files, sport_of, with_sport
from commentary_studio.core.sports.team_sheets import read_sheets, sheet_of, with_sheets

_SOCCER_EXAMPLE = (
    "Optional. A player a row, such as:\n9 Ana Ruiz: goal 23', yellow 45+1'\n14 Bea Sol: on 70' for Ana Ruiz"
)
_EXAMPLE = "Optional. A player a row, such as:\n22 Ana Ruiz\n7 Bea Sol"
_AS_STORED = "/stored"
_ENDS = {"": "As the broadcast shows", "left": "The goal on the left", "right": "The goal on the right"}


class TeamsDialog(FormDialog):
    def __init__(self, dialogs: Dialogs, match: Match | None, marks: Sequence[Action] = ()) -> None:
        super().__init__(dialogs.parent, "Sport and teams", "Save")
        self._dialogs = dialogs
        self._marks = marks
        self._match = match = match or Match(home="", away="")
        titles = {name: name.replace("-", " ").capitalize() for name in sport_files()}
        if match.rules:
            titles = {_AS_STORED: f"{match.sport}, as stored with this match"} | titles
        self.sport = choice(titles, _AS_STORED if match.rules else match.sport or SOCCER)
        self.sport.setAccessibleName("Sport")
        self.sport_button = QPushButton("Your Own &File…", autoDefault=False)
        self.home = configured(QLineEdit(), placeholderText="Home side", accessibleName="Home side")
        self.away = configured(QLineEdit(), placeholderText="Away side", accessibleName="Away side")
        self.sheets = [_sheet_box(side) for side in SIDES]
        self.goals = [configured(QSpinBox(), maximum=999, accessibleName=f"Score of the {side} side") for side in SIDES]
        self.sets = [configured(QSpinBox(), maximum=9, accessibleName=f"Sets of the {side} side") for side in SIDES]
        self.best_of = configured(QSpinBox(), minimum=1, maximum=19, singleStep=2, suffix=" sets")
        self.period = configured(QSpinBox(), minimum=1, maximum=19, value=match.half)
        self.kits = [
            configured(
                QLineEdit(kit), placeholderText="Optional, such as red", accessibleName=f"Shirts of the {side} side"
            )
            for side, kit in zip(SIDES, (match.home_kit, match.away_kit), strict=True)
        ]
        self.attacks = choice(_ENDS, match.home_attacks)
        self.problem = plain_label(style="warning", wrap=True)
        self.import_button = self.buttons.addButton("&Import Team Sheet…", QDialogButtonBox.ButtonRole.ResetRole)
        self.import_button.setAutoDefault(False)
        self._lay_out()
        self._show(match)
        self._follow_sport()
        self.best_of.setValue(match.best_of or self.best_of.value())
        self._connect()
        self._check()

    @property
    def match(self) -> Match:
        match = replace(self._with_sport(), home=self.home.text().strip(), away=self.away.text().strip())
        sport = sport_of(match)
        score = self.goals[0].value(), self.goals[1].value()
        sets = self.sets[0].value(), self.sets[1].value()
        has_sets = sport.scoring.set is not None
        match = replace(
            match,
            opening_score=score if any(score) or match.opening_score is not None else None,
            opening_sets=sets if has_sets and any(sets) else None,
            best_of=self.best_of.value() if has_sets and self.best_of.value() != sport.scoring.best_of else 0,
            half=self.period.value() if _has_periods(sport) else min(2, match.half) if sport.is_soccer else 1,
            home_kit=self.kits[0].text().strip(),
            away_kit=self.kits[1].text().strip(),
            home_attacks=self.attacks.currentData() if sport.is_soccer else "",
        )
        if not all(map(sport.has, self._marks)):
            raise StudioError(
                "This video has actions of another sport. To change it, first delete or hide their track."
            )
        Rules(match).opening()
        return with_sheets(match, *(box.toPlainText() for box in self.sheets))

    def _with_sport(self) -> Match:
        name = self.sport.currentData()
        return self._match if name == _AS_STORED else with_sport(self._match, name)

    def _lay_out(self) -> None:
        self._score_label = plain_label()
        self._sets_row = hbox(*self.sets, spacing=12)
        self._kits_row = hbox(*self.kits, spacing=12)
        self._sheets_row = hbox(*self.sheets, spacing=12)
        self.form.addRow("Sport", hbox(self.sport, self.sport_button, spacing=12, stretch=self.sport))
        self.form.addRow("Names", hbox(self.home, self.away, spacing=12))
        self.form.addRow("&Best of", self.best_of)
        self.form.addRow("Starting &period", self.period)
        self.form.addRow("Starting sets", self._sets_row)
        self.form.addRow(self._score_label, hbox(*self.goals, spacing=12))
        self.form.addRow("Shirts", self._kits_row)
        self.form.addRow("Home side first &attacks", self.attacks)
        self.form.addRow("Team sheets", self._sheets_row)
        self.form.addRow(self.problem)
        self.resize(780, 480)

    def _connect(self) -> None:
        self.import_button.clicked.connect(self._import)
        self.sport_button.clicked.connect(self._open_sport)
        self.sport.currentIndexChanged.connect(self._follow_sport)
        self.sport.currentIndexChanged.connect(self._check)
        for signal in (self.home.textChanged, self.away.textChanged, *(box.textChanged for box in self.sheets)):
            signal.connect(self._check)
        for spinner in (*self.goals, *self.sets, self.best_of):
            spinner.valueChanged.connect(self._check)

    def _show(self, match: Match) -> None:
        self.home.setText(match.home)
        self.away.setText(match.away)
        for index, side in enumerate(SIDES):
            self.sheets[index].setPlainText(sheet_of(match, side))
            self.goals[index].setValue((match.opening_score or (0, 0))[index])
            self.sets[index].setValue((match.opening_sets or (0, 0))[index])

    def _follow_sport(self) -> None:
        try:
            sport = sport_of(self._with_sport())
        except StudioError:
            return  # The check says why.
        scoring = sport.scoring
        self.best_of.setValue(scoring.best_of)
        self._score_label.setText(f"Starting {'games' if scoring.game else 'points' if scoring.set else 'score'}")
        self.form.setRowVisible(self.best_of, scoring.set is not None)
        self.form.setRowVisible(self._sets_row, scoring.set is not None)
        self.form.setRowVisible(self.period, _has_periods(sport))
        self.form.setRowVisible(self._kits_row, sport.is_soccer)
        self.form.setRowVisible(self.attacks, sport.is_soccer)
        for box in self.sheets:
            box.setPlaceholderText(_SOCCER_EXAMPLE if sport.is_soccer else _EXAMPLE)

    def _open_sport(self) -> None:
        for path in self._dialogs.files_to_open("Open a sport", ["Sports (*.toml)"])[:1]:
            self.sport.addItem(path.name, str(path))
            self.sport.setCurrentIndex(self.sport.count() - 1)

    def _import(self) -> None:
        for path in self._dialogs.files_to_open("Import a team sheet", ["Text files (*.txt)"])[:1]:
            score = self.goals[0].value(), self.goals[1].value()
            sets = self.sets[0].value(), self.sets[1].value()
            known = Match(home=self.home.text(), away=self.away.text(), opening_score=score, opening_sets=sets)
            try:
                self._show(read_sheets(path, known))
            except StudioError as error:
                self.problem.setText(str(error))

    def _check(self) -> None:
        try:
            match = self.match
            is_named = match.home and match.away and match.home != match.away
            problem = "" if is_named else "Give each side a name of its own."
        except StudioError as error:
            problem = str(error)
        self.problem.setText(problem)
        self.accept_button.setEnabled(not problem)


def _has_periods(sport: Sport) -> bool:
    """Soccer's half is read from the broadcast, or comes with the data set."""
    return not sport.is_soccer and sport.scoring.set is None


def _sheet_box(side: str) -> QPlainTextEdit:
    return configured(QPlainTextEdit(), accessibleName=f"Sheet of the {side} team", tabChangesFocus=True)
