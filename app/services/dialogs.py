"""Small questions."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.preferences import Preferences


def show(parent: QWidget, title: str, content: QWidget) -> None:
    dialog = FormDialog(parent, title, "Close", can_cancel=False)
    content.setAccessibleName(title)
    dialog.form.addRow(content)
    dialog.resize(720, 480)
    dialog.ask()


def file_filter(title: str, suffixes: Sequence[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in dict.fromkeys(suffixes))})"


def files_to_open(parent: QWidget, preferences: Preferences, title: str, filters: Sequence[str]) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(
        parent, title, preferences.last_folder, ";;".join([*filters, "All files (*)"])
    )
    if names:
        preferences.last_folder = str(Path(names[0]).parent)
    return [Path(name) for name in names]


def file_to_write(
    parent: QWidget, title: str, suggestion: Path, kinds: Sequence[tuple[str, str]]
) -> tuple[Path, int] | None:
    """`kinds` are titles with their suffixes. Returns the file, and which kind was chosen."""
    filters = [file_filter(name, [suffix]) for name, suffix in kinds]
    suffixes = [suffix for _, suffix in kinds]
    dialog = QFileDialog(parent, title, str(suggestion.parent), acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(filters)
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[filters.index(chosen)]))
    # A dot in the name would pass for a suffix.
    dialog.selectFile(suggestion.name + suffixes[0] * ("." in suggestion.name))
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return None
    path, kind = Path(dialog.selectedFiles()[0]), filters.index(dialog.selectedNameFilter())
    typed = path.suffix.lower()
    return path, kind if typed == suffixes[kind] or typed not in suffixes else suffixes.index(typed)


def folder_to_open(parent: QWidget, preferences: Preferences, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, preferences.last_folder)
    return Path(name) if name else None


def new_folder(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(
        parent, title, str(suggestion), options=QFileDialog.Option.DontConfirmOverwrite
    )
    return Path(name) if name else None


def text(parent: QWidget, title: str, label: str, current: str = "", *, may_be_empty: bool = False) -> str | None:
    answer, accepted = QInputDialog.getText(parent, title, label, text=current)
    return answer.strip() if accepted and (may_be_empty or answer.strip()) else None


def one_of(parent: QWidget, title: str, label: str, choices: Sequence[str], current: int = 0) -> int | None:
    answer, accepted = QInputDialog.getItem(parent, title, label, list(choices), current, editable=False)
    return list(choices).index(answer) if accepted else None


def one_or_typed(parent: QWidget, title: str, label: str, choices: Sequence[str]) -> str:
    answer, accepted = QInputDialog.getItem(parent, title, label, list(choices) or [""])
    return answer.strip() if accepted else ""


def tell(title: str, message: str) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, title, message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def confirm(parent: QWidget, title: str, question: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Question, title, question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is yes
