"""Opening, creating and copying projects."""

from dataclasses import dataclass
from pathlib import Path

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, FileKind
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import can_write_beside
from commentary_studio.core.base.wording import counted
from commentary_studio.core.project.connection import SUFFIX
from commentary_studio.core.project.project import Project

_PROJECT_KIND = FileKind("Commentary Studio project", SUFFIX)


@dataclass(kw_only=True, eq=False)
class ProjectCommands(Commands):
    dialogs: Dialogs
    unsaved_text: dict[str, str]  # What the editor could not save, by line.

    def open(self, path: Path) -> None:
        if path.resolve() == self.session.project.path or not self.may_leave():
            return
        if can_write_beside(path):
            self.session.open(Project(path))
        else:
            self._offer_copy(path)

    def new(self) -> None:
        if self.may_leave() and (path := self._ask_for_file("New project", "Untitled")):
            self.session.open(Project(path, create=True))

    def save_as(self) -> None:
        if path := self._ask_for_file("Save project as", self.session.project.path.stem):
            self.session.about_to_close.emit()
            self.session.leaving_video.emit()
            self.session.open(self.session.project.copied_to(path))
            self.session.settling.emit()  # Text that the old file's disk refused goes into the copy.

    def may_leave(self) -> bool:
        self.session.settling.emit()
        count = len(self.unsaved_text)
        question = f"What you typed in {counted(count, 'line')} could not be saved. Make room on the disk to keep it."
        if count and not self.dialogs.confirm("Unsaved text", question, "Discard It"):
            return False
        self.unsaved_text.clear()
        return True

    def _offer_copy(self, path: Path) -> None:
        with Project(path, read_only=True) as original:
            question = f"{path.name} is read-only, or in a folder that is, so edits could not be saved in it."
            if not self.dialogs.confirm("Open project", question, "Work in a Copy…"):
                return
            if copy := self._ask_for_file("Copy the project to", path.stem):
                self.session.open(original.copied_to(copy))

    def _ask_for_file(self, title: str, name: str) -> Path | None:
        target = self.dialogs.file_to_write(title, name, [_PROJECT_KIND])
        if target is None:
            return None
        path = target.path
        if path.suffix != SUFFIX:
            path = path.with_name(path.name + SUFFIX)
        if path.exists():
            raise StudioError(f"{path}: exists already, and a project is never replaced; choose another name")
        return path
