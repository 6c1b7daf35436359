"""Undo and redo."""

from typing import NamedTuple

from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.project.project import Project


class _Step(NamedTuple):
    edit: Edit
    gesture: str | None


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].edit.label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].edit.label if self._undone else None

    def do(self, edit: Edit, gesture: str | None = None) -> None:
        """Consecutive edits of one `gesture`, such as a job's lines, undo as one step."""
        if not edit:
            return
        self._project.apply(edit)
        self._undone.clear()
        if gesture and self._done and self._done[-1].gesture == gesture:
            edit = self._done.pop().edit.then(edit)
        self._done.append(_Step(edit, gesture))

    def undo(self) -> Edit:
        edit = self._done[-1].edit.inverse()
        self._project.apply(edit, undoing=True)
        self._undone.append(self._done.pop())
        return edit

    def redo(self) -> Edit:
        edit = self._undone[-1].edit
        self._project.apply(edit)
        self._done.append(self._undone.pop())
        return edit
