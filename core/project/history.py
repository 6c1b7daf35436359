"""Undo and redo."""

from itertools import count
from typing import NamedTuple

from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.project.project import Project


class _Step(NamedTuple):
    edit: Edit
    gesture: str | None
    began: int  # Orders the steps by when the user asked for them.


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._clock = count()
        self._jobs_began: dict[str | None, int] = {}

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].edit.label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].edit.label if self._undone else None

    def begin_job(self, gesture: str) -> None:
        """The job's edits will make one step, beneath whatever the user does from now on."""
        is_begun = self._done and self._done[-1].gesture == gesture
        self._jobs_began.setdefault(gesture, self._done[-1].began if is_begun else next(self._clock))

    def do(self, edit: Edit, gesture: str | None = None) -> None:
        """Consecutive edits of one `gesture` undo as one step."""
        if not edit:
            return
        self._project.apply(edit)
        is_from_job = gesture in self._jobs_began
        if not is_from_job or any(edit.depends_on(step.edit) or step.gesture == gesture for step in self._undone):
            self._undone.clear()
        step = _Step(edit, gesture, self._jobs_began[gesture] if is_from_job else next(self._clock))
        place = self._place_for(step)
        if gesture and place and self._done[place - 1].gesture == gesture:
            earlier = self._done[place - 1]
            self._done[place - 1] = earlier._replace(edit=earlier.edit.then(edit))
        else:
            self._done.insert(place, step)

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

    def _place_for(self, step: _Step) -> int:
        """It sinks beneath the steps that began later, as far as the two can be undone in either order."""
        place = len(self._done)
        while place and self._done[place - 1].began > step.began:
            if step.edit.depends_on(self._done[place - 1].edit):
                break
            place -= 1
        return place
