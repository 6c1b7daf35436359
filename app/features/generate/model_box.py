"""The drop-down list of commentary models."""

from PySide6.QtWidgets import QComboBox

from commentary_studio.core.catalogue.models import AUTOMATIC
from commentary_studio.core.runs.model_choice import ModelChoice, choices_among
from commentary_studio.core.runs.models import offered


class ModelBox(QComboBox):
    def __init__(self, current: ModelChoice) -> None:
        super().__init__(editable=True, sizeAdjustPolicy=self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        automatic = ModelChoice(AUTOMATIC)
        self._choices = {automatic.label: automatic} | choices_among(offered("utterance"))
        label = next((label for label, choice in self._choices.items() if choice == current), current.label)
        self._choices[label] = current
        self.setToolTip("A model from the list, a Hugging Face id, or a folder. File ▸ Model Server adds a server's")
        self.addItems(list(self._choices))
        self.setCurrentText(label)
        if field := self.lineEdit():
            field.setCursorPosition(0)

    @property
    def choice(self) -> ModelChoice:
        return self._choices.get(self.currentText(), ModelChoice(self.currentText().strip()))
