"""Assignments out, annotators' projects in, and the corrected set."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from commentary_studio.app.features.teamwork.dialogs import AssignmentDialog, show_instructions
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, file_filter
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.core.project.connection import SUFFIX
from commentary_studio.core.teamwork import assignment, merging


@dataclass(kw_only=True, eq=False)
class TeamworkCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs

    def __post_init__(self) -> None:
        self.session.opened.connect(self._greet)

    def assign(self) -> None:
        dialog = AssignmentDialog(self.dialogs.parent, self._contents)
        if not dialog.ask():
            return
        example_id = dialog.example.currentData()
        rows = assignment.rows_to_hand_out(
            self._contents, dialog.video_ids, example_id, with_takes=dialog.with_takes.isChecked()
        )
        terms = assignment.Assignment(
            dialog.instructions.toPlainText(),
            dialog.rounds.value(),
            self._contents.parent_id(example_id) if example_id else "",
            has_names=dialog.with_names.isChecked(),
        )
        if folder := self.dialogs.new_folder("Name the folder", "Assignment"):
            work = partial(assignment.write_assignment, self.session.project.path, rows, terms, folder)
            self.jobs.run_in_background("Writing the assignment", work, lambda _: f"The assignment is in {folder}")

    def show_instructions(self) -> None:
        text = assignment.Assignment.of(self.session.project).instructions
        show_instructions(self.dialogs.parent, text or assignment.usual_instructions())

    def merge(self) -> None:
        projects = [file_filter("Commentary Studio projects", [SUFFIX])]
        for path in self.dialogs.files_to_open("Merge projects", projects):
            self.merge_from(path)

    def merge_from(self, path: Path) -> None:
        def take_in(_: None) -> str:
            self.session.settling.emit()
            merged = merging.plan_merge(self.session.project, path)
            self.session.do(merged.edit)
            if merged.conflicts:
                self.session.messages.notify(f"Merged {path.name}: {merged.summary}.")
            return f"Merged {path.name}: {merged.summary}."

        work = partial(merging.copy_sounds, self.session.project.path, merging.sound_ids(self._contents), path)
        self.jobs.run_in_background(f"Merging {path.name}", work, take_in)

    def _greet(self) -> None:
        if assignment.Assignment.of(self.session.project).instructions and not self.session.project.setting("video"):
            self.session.messages.notify_everywhere("This is an assignment. Press Instructions to read what to do.")
