"""Running several models, asking one to judge, how to score, and a data set's statistics."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QSpinBox, QTableWidget, QTableWidgetItem, QWidget

from commentary_studio.app.services.dialogs import show
from commentary_studio.app.widgets.building import LARGEST_INT, choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.app.widgets.tick_list import TickList
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Video, commentary_of
from commentary_studio.core.evaluation.comparing.passages import USUAL_PASSAGES, Passage, passages_between
from commentary_studio.core.evaluation.metrics.evaluation import TITLES, InnerName, ScoringSettings
from commentary_studio.core.evaluation.metrics.glossary import MEANINGS
from commentary_studio.core.evaluation.metrics.systems import System
from commentary_studio.core.evaluation.metrics.tokens import TokenizerName
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.runs.model_choice import ModelChoice, is_at_hand
from commentary_studio.core.runs.models import offered
from commentary_studio.core.sports.jobs import COMPOSED

_NEEDS = {
    "similarity": ", with a 90 MB model",
    "moments_told": ", with the same model",
    "meteor": ", with Java",
    "spice": ", with Java",
}


class RunModelsDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        track_names: Sequence[str],
        usual: str,
        models: dict[str, ModelChoice],
        videos: Sequence[Video],
        *,
        preselects: bool,
    ) -> None:
        super().__init__(parent, "Run models", "Run")
        self._models = list(models.values())
        self.spans = choice({name: name for name in track_names} | {"": "The model's own choice"}, usual)
        self.models = configured(QListWidget(), selectionMode=QListWidget.SelectionMode.MultiSelection)
        self.models.addItems(list(models))
        self.form.addRow("At the &times of", self.spans)
        self.form.addRow("&Models", self.models)
        has_files = any(map(existing_file, videos))
        self.form.setRowVisible(self.models, has_files)
        matches = sum(actions_track(video) is not None for video in videos)
        titles = {COMPOSED: "Match story"} | {row.name: row.label for row in offered("soccer")} if matches else {}
        self.match_models = configured(TickList(titles, [COMPOSED]), maximumHeight=90)
        self.form.addRow("For matc&hes", self.match_models)
        self.form.setRowVisible(self.match_models, bool(matches))
        self.freely = configured(QCheckBox("Captioners write &freely, as in the soccer paper"), checked=True)
        self.freely.setToolTip("Their lines are then for scoring. They have details that may be false.")
        self.form.addRow("", self.freely)
        self.form.setRowVisible(self.freely, bool(matches))
        self._captions = {track.name for video in videos if actions_track(video) for track in commentary_of(video)}
        about = f"Each model makes a new track in {counted(len(videos) - matches, 'video')}." * (len(videos) > matches)
        if matches:
            about += (
                f" In {matches:,} with actions, the lines follow those: the ones that the chosen track tells, if any."
            )
            about += " A server's model calls the open play."
        self.form.addRow(plain_label(about.strip(), "faint", wrap=True))
        self.models.itemSelectionChanged.connect(self._enable)
        self.match_models.itemChanged.connect(self._enable)
        self.spans.currentIndexChanged.connect(self._enable)
        for row, model in enumerate(self._models):
            self.models.item(row).setSelected(preselects and has_files and is_at_hand(model))
        self._enable()

    def _enable(self) -> None:
        self.accept_button.setEnabled(bool(self.chosen or self.match_models.ticked))
        has_captioner = bool({*self.match_models.ticked} - {COMPOSED})
        self.freely.setEnabled(has_captioner and self.spans.currentData() in self._captions)

    @property
    def writes_freely(self) -> bool:
        return self.freely.isEnabled() and self.freely.isChecked()

    @property
    def chosen(self) -> list[ModelChoice]:
        return [self._models[row] for row in sorted(index.row() for index in self.models.selectedIndexes())]


class JudgeDialog(FormDialog):
    def __init__(self, parent: QWidget, systems: Sequence[System], models: dict[str, ModelChoice]) -> None:
        super().__init__(parent, "Ask a model to judge", "Judge")
        self._systems = systems
        self._models = models
        self.passages: list[Passage] = []
        names = {system.name: system.name for system in systems}
        self.first = choice(names, systems[0].name)
        self.second = choice(names, systems[1].name)
        self.judge = choice({label: label for label in models})
        self.most = configured(QSpinBox(), minimum=1, maximum=LARGEST_INT, value=USUAL_PASSAGES)
        self._about = plain_label(style="faint", wrap=True)
        self.form.addRow("&Between", self.first)
        self.form.addRow("&And", self.second)
        self.form.addRow("&Model", self.judge)
        self.form.addRow("Most &passages", self.most)
        self.form.addRow(self._about)
        self.first.currentIndexChanged.connect(self._find_passages)
        self.second.currentIndexChanged.connect(self._find_passages)
        self.most.valueChanged.connect(self._describe)
        self._find_passages()

    @property
    def model(self) -> ModelChoice:
        return self._models[self.judge.currentData()]

    def _find_passages(self) -> None:
        self.passages = passages_between(*(self._systems[own.currentIndex()] for own in (self.first, self.second)))
        self._describe()

    def _describe(self) -> None:
        requests = counted(2 * min(self.most.value(), len(self.passages)), "request")
        self._about.setText(
            f"The two differ in {counted(len(self.passages), 'passage')} of up to 20 s that have a picture or a "
            f"reference. The model is not told whose lines are whose, and sees each in both orders: {requests}."
        )
        self.accept_button.setEnabled(bool(self.passages))


class ScoringDialog(FormDialog):
    def __init__(self, parent: QWidget, settings: ScoringSettings) -> None:
        super().__init__(parent, "Metrics", "Score")
        self.tokenizer = choice({name: name for name in get_args(TokenizerName)}, settings.tokenizer)
        self.inner = choice({name: TITLES[name] for name in get_args(InnerName)}, settings.inner[0])
        self.words = configured(
            QLineEdit(str(settings.significant_words or "")), placeholderText="The soccer paper's list"
        )
        self.words.setToolTip("The path of a file with a group of words on each row")
        titles = {
            name: f"{meaning} ({TITLES.get(name, name)}){_NEEDS.get(name, '')}" for name, meaning in MEANINGS.items()
        }
        is_off = {*_NEEDS} - {*settings.optional_metrics, *["moments_told"] * settings.similarity}
        self.metrics = TickList(titles, ticked=settings.metrics or MEANINGS.keys() - is_off)
        self.metrics.setMinimumHeight(300)
        self.metrics.itemChanged.connect(lambda: self.accept_button.setEnabled(bool(self.metrics.ticked)))
        self.form.addRow("&Metrics", self.metrics)
        self.form.addRow("&Tokenizer", self.tokenizer)
        self.form.addRow("&Whole tracks by", self.inner)
        self.form.addRow("&Significant words", self.words)

    @property
    def settings(self) -> ScoringSettings:
        words_file = self.words.text().strip()
        return ScoringSettings(
            tokenizer=self.tokenizer.currentData(),
            inner=(self.inner.currentData(),),
            significant_words=Path(words_file).expanduser() if words_file else None,
            metrics=tuple(self.metrics.ticked),
        )


def show_table(parent: QWidget, title: str, rows: Sequence[Sequence[str]]) -> None:
    """The first row and the first column are the headings."""
    (_, *headings), *body = rows
    table = configured(QTableWidget(len(body), len(headings)), accessibleName=title)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setHorizontalHeaderLabels(headings)
    for row, (heading, *cells) in enumerate(body):
        table.setVerticalHeaderItem(row, QTableWidgetItem(heading))
        for column, cell in enumerate(cells):
            table.setItem(row, column, QTableWidgetItem(cell))
    table.resizeColumnsToContents()
    show(parent, title, table)
