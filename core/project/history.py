"""Undo and redo."""

from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.project.project import Project


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._done: list[tuple[Edit, str | None]] = []
        self._undone: list[tuple[Edit, str | None]] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1][0].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1][0].label if self._undone else None

    def do(self, edit: Edit, gesture: str | None = None) -> None:
        """Consecutive edits of one `gesture`, such as a job's lines, undo as one step."""
        if not edit:
            return
        self._project.apply(edit)
        self._undone.clear()
        if gesture and self._done and self._done[-1][1] == gesture:
            edit = self._done.pop()[0].then(edit)
        self._done.append((edit, gesture))

    def undo(self) -> Edit:
        edit = self._done[-1][0].inverse()
        self._project.apply(edit, undoing=True)
        self._undone.append(self._done.pop())
        return edit

    def redo(self) -> Edit:
        edit = self._undone[-1][0]
        self._project.apply(edit)
        self._done.append(self._undone.pop())
        return edit
