"""Choosing matches, naming teams, and how to caption."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER
from commentary_studio.core.domain.actions import LABELS, Action
from commentary_studio.core.domain.commentary import Match, Video, parse_notes
from commentary_studio.core.formats.soccernet_matches import MatchOptions, VideoSize
from commentary_studio.core.runs.models import offered

_GAME = Qt.ItemDataRole.UserRole


class MatchesDialog(FormDialog):
    def __init__(self, parent: QWidget, games: Mapping[str, Sequence[Path]]) -> None:
        super().__init__(parent, "Open SoccerNet matches", "Open")
        self.search = configured(QLineEdit(), placeholderText="A team, league or season", accessibleName="Search")
        self.tree = configured(QTreeWidget(), headerHidden=True, uniformRowHeights=True, accessibleName="Matches")
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self._leaves = self._fill(list(games))
        self.size_wanted = choice({size: size for size in get_args(VideoSize)})
        self.captions = choice({"": "With names", "anonymised": "Anonymised"})
        self.confidence = configured(
            QDoubleSpinBox(), maximum=1.0, singleStep=0.05, value=MatchOptions().least_confidence
        )
        self._count = plain_label(style="faint")
        for widget in (self.search, self.tree, self._count):
            self.form.addRow(widget)
        for title, field in (
            ("&Video size", self.size_wanted),
            ("&Captions", self.captions),
            ("&Spotting confidence", self.confidence),
        ):
            self.form.addRow(title, field)
        self.search.textChanged.connect(self._filter)
        self.tree.itemSelectionChanged.connect(self._show_count)
        self._leaves[0].setSelected(len(games) == 1)
        self._filter("" if len(games) > 20 else " ")
        self.resize(640, 580)

    @property
    def games(self) -> list[str]:
        """A league or season stands for all its matches that the search has left."""

        def is_chosen(item: QTreeWidgetItem | None) -> bool:
            return item is not None and (item.isSelected() or is_chosen(item.parent()))

        return [leaf.data(0, _GAME) for leaf in self._leaves if not leaf.isHidden() and is_chosen(leaf)]

    @property
    def options(self) -> MatchOptions:
        return MatchOptions(
            size=self.size_wanted.currentData(),
            anonymised=bool(self.captions.currentData()),
            least_confidence=self.confidence.value(),
        )

    def _fill(self, games: list[str]) -> list[QTreeWidgetItem]:
        items: dict[tuple[str, ...], QTreeWidgetItem] = {(): self.tree.invisibleRootItem()}
        for parts in (tuple(game.split("/")) for game in games):
            for depth in range(1, len(parts) + 1):
                if parts[:depth] not in items:
                    items[parts[:depth]] = QTreeWidgetItem(items[parts[: depth - 1]], [parts[depth - 1]])
                    items[parts[:depth]].setData(0, _GAME, "/".join(parts[:depth]))
        self._branches = [item for parts, item in items.items() if parts and item.childCount()]
        return [items[tuple(game.split("/"))] for game in games]

    def _filter(self, text: str) -> None:
        for leaf in self._leaves:
            leaf.setHidden(not all(word in leaf.data(0, _GAME).casefold() for word in text.casefold().split()))
        for branch in reversed(self._branches):
            branch.setHidden(all(child.isHidden() for n in range(branch.childCount()) if (child := branch.child(n))))
        self.tree.expandAll() if text else self.tree.expandToDepth(0)
        self._show_count()

    def _show_count(self) -> None:
        self._count.setText(
            f"{len(self.games)} of {len(self._leaves)} chosen. A league or a season opens all its matches."
        )
        self.accept_button.setEnabled(bool(self.games))


class TeamsDialog(FormDialog):
    def __init__(self, parent: QWidget, match: Match | None) -> None:
        super().__init__(parent, "Teams", "Save")
        self._match = match or Match(home="", away="")
        self.home, self.away = QLineEdit(self._match.home), QLineEdit(self._match.away)
        self.players = [
            configured(QLineEdit("; ".join(names)), placeholderText="Optional; parted by commas", cursorPosition=0)
            for names in (self._match.home_players, self._match.away_players)
        ]
        for title, field in (
            ("&Home team", self.home),
            ("Its players", self.players[0]),
            ("&Away team", self.away),
            ("Its players", self.players[1]),
        ):
            self.form.addRow(title, field)
            field.textChanged.connect(self._check)
        self._check()

    @property
    def match(self) -> Match:
        home, away = (parse_notes("", field.text(), "").names for field in self.players)
        return replace(
            self._match,
            home=self.home.text().strip(),
            away=self.away.text().strip(),
            home_players=home,
            away_players=away,
        )

    def _check(self) -> None:
        self.accept_button.setEnabled(len({self.match.home, self.match.away, ""}) == 3)


class ActionDialog(FormDialog):
    def __init__(self, parent: QWidget, action: Action, match: Match) -> None:
        super().__init__(parent, "Change the action", "Change")
        self.label = choice({label: label for label in LABELS}, action.label)
        self.side = choice({"home": match.home, "away": match.away, "": "Neither"}, action.side)
        self.form.addRow("&Action", self.label)
        self.form.addRow("&Team", self.side)


class CaptionDialog(FormDialog):
    def __init__(self, parent: QWidget, video: Video, model: str) -> None:
        super().__init__(parent, "Commentate on the actions", "Generate")
        self.source = choice({track.name: track.name for track in video.tracks if track.kind == "actions"})
        self.model = choice({row.name: row.label for row in offered("soccer")}, model or DEFAULT_SOCCER)
        self.talkativeness = configured(QSlider(Qt.Orientation.Horizontal), maximum=10, pageStep=1, value=5)
        self.details = QCheckBox("Allow &details that the labels lack, which may be false")
        self.seed = configured(QSpinBox(), maximum=2**31 - 1)
        rows = (
            ("&Actions", self.source),
            ("&Model", self.model),
            ("&Talkativeness", self.talkativeness),
            ("S&eed", self.seed),
        )
        for title, field in (*rows, ("", self.details)):
            self.form.addRow(title, field)
        self.form.addRow(
            plain_label("Goals, cards and substitutions always get a line. Nothing is downloaded.", "faint")
        )
