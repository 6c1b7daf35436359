"""Choosing matches, and how to find and tell their actions."""

from collections.abc import Mapping, Sequence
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

from commentary_studio.app.widgets.building import LARGEST_INT, choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.domain.actions import LABELS, Action, actions_track
from commentary_studio.core.domain.commentary import Match, Track, Video
from commentary_studio.core.formats.soccernet_matches import MatchOptions, VideoSize
from commentary_studio.core.runs.models import offered
from commentary_studio.core.soccer.jobs import COMPOSED

_GAME = Qt.ItemDataRole.UserRole  # An item's path, such as "league/season/match".
_MOST_OPENED = 20  # With more matches than this, the tree begins with its seasons folded.
_COMPOSED_TITLE = "Match story (composed, with names and a memory)"


class MatchesDialog(FormDialog):
    def __init__(self, parent: QWidget, games: Mapping[str, Sequence[Path]]) -> None:
        super().__init__(parent, "Open SoccerNet matches", "Open")
        self.search = configured(QLineEdit(), placeholderText="A team, league or season", accessibleName="Search")
        self.tree = configured(QTreeWidget(), headerHidden=True, uniformRowHeights=True, accessibleName="Matches")
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        items = self._fill_tree(list(games))
        self._branches = [item for item in items.values() if item.childCount()]
        self._leaves = [items[game] for game in games]
        self.size_wanted = choice({size: size for size in get_args(VideoSize)})
        self.captions = choice({"": "With names", "anonymised": "Anonymised"})
        self.confidence = configured(
            QDoubleSpinBox(), maximum=1.0, singleStep=0.05, value=MatchOptions().least_confidence
        )
        self._count = plain_label(style="faint")
        self._lay_out()
        self.search.textChanged.connect(self._filter)
        self.tree.itemSelectionChanged.connect(self._show_count)
        self._leaves[0].setSelected(len(games) == 1)
        self._unfold(fully=len(games) <= _MOST_OPENED)
        self._show_count()

    @property
    def games(self) -> list[str]:
        """A league or season stands for all its matches that the search has left."""
        return [leaf.data(0, _GAME) for leaf in self._leaves if not leaf.isHidden() and _is_chosen(leaf)]

    @property
    def options(self) -> MatchOptions:
        return MatchOptions(
            size=self.size_wanted.currentData(),
            anonymised=bool(self.captions.currentData()),
            least_confidence=self.confidence.value(),
        )

    def _lay_out(self) -> None:
        self.form.addRow(self.search)
        self.form.addRow(self.tree)
        self.form.addRow(self._count)
        self.form.addRow("&Video size", self.size_wanted)
        self.form.addRow("&Captions", self.captions)
        self.form.addRow("&Spotting confidence", self.confidence)
        self.resize(640, 580)

    def _fill_tree(self, games: list[str]) -> dict[str, QTreeWidgetItem]:
        """Returns every item by its path, with parents before their children."""
        items: dict[str, QTreeWidgetItem] = {}
        for game in games:
            parent = self.tree.invisibleRootItem()
            names = game.split("/")
            for depth, name in enumerate(names, start=1):
                path = "/".join(names[:depth])
                if path not in items:
                    items[path] = QTreeWidgetItem(parent, [name])
                    items[path].setData(0, _GAME, path)
                parent = items[path]
        return items

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        for leaf in self._leaves:
            leaf.setHidden(not all(word in leaf.data(0, _GAME).casefold() for word in words))
        for branch in reversed(self._branches):
            children = map(branch.child, range(branch.childCount()))
            branch.setHidden(all(child.isHidden() for child in children if child))
        self._unfold(fully=bool(text))
        self._show_count()

    def _unfold(self, *, fully: bool) -> None:
        if fully:
            self.tree.expandAll()
        else:
            self.tree.expandToDepth(0)

    def _show_count(self) -> None:
        self._count.setText(
            f"{len(self.games)} of {len(self._leaves)} chosen. A league or a season opens all its matches."
        )
        self.accept_button.setEnabled(bool(self.games))


def _is_chosen(item: QTreeWidgetItem | None) -> bool:
    return item is not None and (item.isSelected() or _is_chosen(item.parent()))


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
        names = {track.name: track.name for track in video.tracks if track.kind == "actions"}
        self.source = choice(names, (actions_track(video) or Track("")).name)
        self.model = choice({COMPOSED: _COMPOSED_TITLE} | {row.name: row.label for row in offered("soccer")}, model)
        self.talkativeness = configured(QSlider(Qt.Orientation.Horizontal), maximum=10, pageStep=1, value=5)
        self.details = QCheckBox("Allow &details that the labels lack, which may be false")
        self.seed = configured(QSpinBox(), maximum=LARGEST_INT)
        about = "Goals, cards and substitutions always get a line. Nothing is downloaded."
        self.form.addRow("&Actions", self.source)
        self.form.addRow("&Model", self.model)
        self.form.addRow("&Talkativeness", self.talkativeness)
        self.form.addRow("S&eed", self.seed)
        self.form.addRow("", self.details)
        self.form.addRow(plain_label(about, "faint"))
        self.model.currentIndexChanged.connect(self._follow_model)
        self._follow_model()

    def _follow_model(self) -> None:
        is_captioner = self.model.currentData() != COMPOSED
        self.details.setEnabled(is_captioner)
        self.details.setChecked(self.details.isChecked() and is_captioner)


class SpotDialog(FormDialog):
    def __init__(self, parent: QWidget, model: str) -> None:
        super().__init__(parent, "Find the actions", "Find")
        runs = {row.name: f"The scoreboard, and {row.label}" for row in offered("spotter")}
        self.model = choice({"": "The scoreboard and the captions"} | runs, model)
        self.listens = configured(QCheckBox("&Listen to what is said at each goal (this needs Whisper)"), checked=True)
        about = "This finds goals, the start and end of each half, and the cards and substitutions that captions show."
        self.form.addRow(plain_label(about, wrap=True))
        self.form.addRow("&Read", self.model)
        self.form.addRow("", self.listens)
