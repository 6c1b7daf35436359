"""Assignments out, annotators' projects in, and the corrected set."""

from functools import partial
from pathlib import Path

from commentary_studio.app.features.teamwork.dialogs import AssignmentDialog, CorrectedSetDialog, show_instructions
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.project.connection import SUFFIX
from commentary_studio.core.teamwork import assignment, corrected_set, merging


class TeamworkCommands(Commands):
    def assign(self) -> None:
        dialog = AssignmentDialog(self._window, self._contents)
        if not dialog.ask():
            return
        example_id = dialog.example.currentData()
        rows = assignment.rows_to_hand_out(
            self._contents, dialog.video_ids, example_id, with_takes=dialog.with_takes.isChecked()
        )
        terms = assignment.Assignment(
            dialog.instructions.toPlainText(),
            dialog.rounds.value(),
            example_id and self._contents.parent_id(example_id),
        )
        if folder := dialogs.new_folder(self._window, "Name the folder", self._window.files.suggestion("Assignment")):
            work = partial(assignment.write_assignment, self._session.project.path, rows, terms, folder)
            self._in_background("Writing the assignment", work, lambda _: f"The assignment is in {folder}")

    def show_instructions(self) -> None:
        text = assignment.Assignment.of(self._session.project).instructions
        show_instructions(self._window, text or assignment.usual_instructions())

    def greet(self) -> None:
        if assignment.Assignment.of(self._session.project).instructions and not self._session.project.setting("video"):
            self._session.notify("This is an assignment. Annotate ▸ Instructions says what to do.")

    def merge(self) -> None:
        projects = [dialogs.file_filter("Commentary Studio projects", [SUFFIX])]
        for path in dialogs.files_to_open(self._window, self._window.preferences, "Merge projects", projects):
            self.merge_from(path)

    def merge_from(self, path: Path) -> None:
        def take_in(_: None) -> str:
            self._session.settling.emit()
            merged = merging.plan_merge(self._session.project, path)
            self._session.do(merged.edit)
            if merged.conflicts:
                self._session.notify(f"Merged {path.name}: {merged.summary}.")
            return f"Merged {path.name}: {merged.summary}."

        work = partial(merging.copy_sounds, self._session.project.path, merging.sound_ids(self._contents), path)
        self._in_background(f"Merging {path.name}", work, take_in)

    def export_corrected(self) -> None:
        annotations = corrected_set.gather(self._contents, self._contents.videos)
        dialog, project = CorrectedSetDialog(self._window, annotations), self._session.project.path
        if not dialog.ask():
            return
        anonymise, voices = dialog.anonymise.isChecked(), dialog.voices.isChecked()
        kinds = [("Video table", ".csv"), ("ActivityNet-style JSON", ".json")]
        suggestion = self._window.files.suggestion(f"{project.stem} corrected")
        if answer := dialogs.file_to_write(self._window, "Export the corrected set", suggestion, kinds):
            work = partial(
                corrected_set.write_corrected_set, project, annotations, answer[0], anonymise=anonymise, voices=voices
            )
            self._in_background("Exporting the corrected set", work, lambda written: f"Exported {written}")
