"""Small questions to the user. None of them changes a project."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.preferences import Preferences


class FileKind(NamedTuple):
    title: str
    suffix: str


class Destination(NamedTuple):
    path: Path
    kind: FileKind


def file_filter(title: str, suffixes: Sequence[str]) -> str:
    patterns = " ".join(f"*{suffix}" for suffix in dict.fromkeys(suffixes))
    return f"{title} ({patterns})"


def show(parent: QWidget, title: str, content: QWidget) -> None:
    dialog = FormDialog(parent, title, "Close", can_cancel=False)
    content.setAccessibleName(title)
    dialog.form.addRow(content)
    dialog.resize(720, 480)
    dialog.ask()


class Dialogs:
    """`parent` is the widget that dialogs open over. A feature's own dialogs take it too."""

    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self.parent = parent
        self._preferences = preferences

    def confirm(self, title: str, question: str, verb: str) -> bool:
        box = QMessageBox(QMessageBox.Icon.Question, title, question, QMessageBox.StandardButton.Cancel, self.parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        yes = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
        box.exec()
        box.deleteLater()
        return box.clickedButton() is yes

    def text(self, title: str, label: str, current: str = "") -> str | None:
        answer, accepted = QInputDialog.getText(self.parent, title, label, text=current)
        return answer.strip() if accepted else None

    def seconds(self, title: str, label: str) -> float | None:
        day = 86_400
        answer, accepted = QInputDialog.getDouble(self.parent, title, label, minValue=-day, maxValue=day, decimals=3)
        return answer if accepted else None

    def one_of(self, title: str, label: str, choices: Sequence[str], current: int = 0) -> int | None:
        answer, accepted = QInputDialog.getItem(self.parent, title, label, list(choices), current, editable=False)
        return choices.index(answer) if accepted else None

    def one_or_typed(self, title: str, label: str, choices: Sequence[str]) -> str | None:
        answer, accepted = QInputDialog.getItem(self.parent, title, label, list(choices) or [""])
        return answer.strip() if accepted else None

    def files_to_open(self, title: str, filters: Sequence[str]) -> list[Path]:
        all_filters = ";;".join([*filters, "All files (*)"])
        names, _ = QFileDialog.getOpenFileNames(self.parent, title, self._preferences.last_folder, all_filters)
        paths = [Path(name) for name in names]
        if paths:
            self.remember_folder(paths[0].parent)
        return paths

    def folder_to_open(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self.parent, title, self._preferences.last_folder)
        return Path(name) if name else None

    def file_to_write(self, title: str, name: str, kinds: Sequence[FileKind]) -> Destination | None:
        """A suffix that the user types counts for more than the kind that is chosen in the list."""
        by_filter = {file_filter(kind.title, [kind.suffix]): kind for kind in kinds}
        suggestion = self._suggestion(name)
        dialog = QFileDialog(self.parent, title, str(suggestion.parent), acceptMode=QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(by_filter))
        dialog.setDefaultSuffix(kinds[0].suffix)
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(by_filter[chosen].suffix))
        # A dot in the name would pass for a suffix.
        dialog.selectFile(suggestion.name + kinds[0].suffix if "." in suggestion.name else suggestion.name)
        accepted = dialog.exec()
        dialog.deleteLater()
        if not accepted:
            return None
        path = Path(dialog.selectedFiles()[0])
        chosen = by_filter[dialog.selectedNameFilter()]
        fitting = (kind for kind in (chosen, *kinds) if kind.suffix == path.suffix.lower())
        return Destination(path, next(fitting, chosen))

    def new_folder(self, title: str, name: str) -> Path | None:
        options = QFileDialog.Option.DontConfirmOverwrite
        answer, _ = QFileDialog.getSaveFileName(self.parent, title, str(self._suggestion(name)), options=options)
        return Path(answer) if answer else None

    def remember_folder(self, folder: Path) -> None:
        self._preferences.last_folder = str(folder)

    def _suggestion(self, name: str) -> Path:
        return Path(self._preferences.last_folder or Path.home(), as_file_name(name))
