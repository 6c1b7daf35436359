"""Running several models, how to score, and a data set's statistics."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QTableWidget, QTableWidgetItem, QWidget

from commentary_studio.app.services.dialogs import show
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.evaluation.metrics.evaluation import TITLES, InnerName, ScoringSettings
from commentary_studio.core.evaluation.metrics.tokens import TokenizerName
from commentary_studio.core.runs.model_choice import ModelChoice, is_at_hand


class RunModelsDialog(FormDialog):
    def __init__(self, parent: QWidget, track_names: Sequence[str], usual: str, models: dict[str, ModelChoice]) -> None:
        super().__init__(parent, "Run several models", "Run")
        self._models = list(models.values())
        self.spans = choice({name: name for name in track_names}, usual)
        self.models = configured(QListWidget(), selectionMode=QListWidget.SelectionMode.MultiSelection)
        self.models.addItems(list(models))
        self.form.addRow("At the &times of", self.spans)
        self.form.addRow("&Models", self.models)
        self.form.addRow(plain_label("Each model makes a new track in every video that is being compared.", "faint"))
        self.models.itemSelectionChanged.connect(lambda: self.accept_button.setEnabled(bool(self.chosen)))
        for row, model in enumerate(self._models):
            self.models.item(row).setSelected(is_at_hand(model))
        self.accept_button.setEnabled(bool(self.chosen))

    @property
    def chosen(self) -> list[ModelChoice]:
        return [self._models[row] for row in sorted(index.row() for index in self.models.selectedIndexes())]


class ScoringDialog(FormDialog):
    def __init__(self, parent: QWidget, settings: ScoringSettings) -> None:
        super().__init__(parent, "Scoring", "Score")
        self.tokenizer = choice({name: name for name in get_args(TokenizerName)}, settings.tokenizer)
        self.inner = choice({name: TITLES[name] for name in get_args(InnerName)}, settings.inner[0])
        self.words = configured(
            QLineEdit(str(settings.significant_words or "")), placeholderText="The soccer paper's list"
        )
        self.words.setToolTip("The path of a file with a group of words on each row")
        self.similarity = configured(
            QCheckBox("Similarity of &meaning, with a 90 MB model"), checked=settings.similarity
        )
        self.meteor = configured(QCheckBox("M&ETEOR, with Java"), checked=settings.meteor)
        self.spice = configured(QCheckBox("S&PICE, with Java"), checked=settings.spice)
        self.form.addRow("&Tokenizer", self.tokenizer)
        self.form.addRow("&Whole tracks by", self.inner)
        self.form.addRow("&Significant words", self.words)
        self.form.addRow("", self.similarity)
        self.form.addRow("", self.meteor)
        self.form.addRow("", self.spice)

    @property
    def settings(self) -> ScoringSettings:
        words_file = self.words.text().strip()
        return ScoringSettings(
            tokenizer=self.tokenizer.currentData(),
            inner=(self.inner.currentData(),),
            significant_words=Path(words_file).expanduser() if words_file else None,
            similarity=self.similarity.isChecked(),
            meteor=self.meteor.isChecked(),
            spice=self.spice.isChecked(),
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
