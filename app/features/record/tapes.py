"""Bringing each finished tape from its recovery files into the project."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from commentary_studio.app.features.record.recorder import Recorder
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.recording.tape import Tape, unfinished_tapes

_Stored = TypeVar("_Stored")


@dataclass(kw_only=True, eq=False)
class TapeCommands(Commands, ABC, Generic[_Stored]):
    """The base of the two kinds of recording: free commentary, and reading a script."""

    jobs: Jobs
    recorder: Recorder

    def __post_init__(self) -> None:
        self.recorder.tape_ended.connect(self._store)
        self.session.opened.connect(self._recover)
        self.session.about_to_close.connect(self._wind_up)

    @abstractmethod
    def _is_own_kind(self, tape: Tape) -> bool: ...

    @abstractmethod
    def _store_sound(self, project: Path, tape: Tape, report: Report) -> _Stored:
        """The slow part, for any thread."""

    @abstractmethod
    def _add(self, tape: Tape, stored: _Stored) -> None:
        """Makes the edit, and discards the tape."""

    @abstractmethod
    def _follow_up(self, tape: Tape, stored: _Stored, recovered: bool) -> str:
        """Whatever comes next unless the project is closing. It returns what to tell the user."""

    def _wind_up(self) -> None:
        """A project at rest is whole in its one file, so closing waits for its takes."""
        self.recorder.stop(leave_tape=True)
        for folder in unfinished_tapes(self.session.project.path):
            with self.session.messages.reporting():
                if tape := self._tape_to_store(folder):
                    self._add(tape, self._store_sound(self.session.project.path, tape, lambda event: None))

    def _recover(self) -> None:
        for folder in unfinished_tapes(self.session.project.path):
            self._store(folder, recovered=True)

    def _tape_to_store(self, folder: Path) -> Tape | None:
        tape = Tape(folder)
        if not self._is_own_kind(tape):
            return None
        is_stored = any(sound_id.startswith(tape.label.take_id) for sound_id in self._contents.sound_ids())
        if tape.samples and not is_stored:
            return tape
        tape.discard()
        return None

    def _store(self, folder: Path, *, recovered: bool = False) -> None:
        with self.session.messages.reporting():
            if folder.is_dir() and (tape := self._tape_to_store(folder)):
                safe = f"The take is safe in {tape.sound_file}, and joins the project when that is next opened."
                self.jobs.run_in_background(
                    "Storing the take",
                    partial(self._store_sound, self.session.project.path, tape),
                    partial(self._finish, tape, recovered),
                    if_unfinished=safe,
                )

    def _finish(self, tape: Tape, recovered: bool, stored: _Stored) -> str:
        self._add(tape, stored)
        return self._follow_up(tape, stored, recovered)
