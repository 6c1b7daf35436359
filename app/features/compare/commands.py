"""Comparing tracks, and looking into a generated one. Metrics are imported late, so that the window starts quickly."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from commentary_studio.app.features.compare.line_sources import LineSources
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, FileKind, show
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.app.widgets.building import plain_label
from commentary_studio.app.widgets.late_panel import Dock, LatePanel
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Utterance, Video, new_id
from commentary_studio.core.generation.remake import remake_command
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event, Report
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import choices_among
from commentary_studio.core.runs.models import offered

if TYPE_CHECKING:
    from commentary_studio.app.features.compare.panel import ComparePanel
    from commentary_studio.core.evaluation.comparing.comparison import Comparison
    from commentary_studio.core.evaluation.metrics.paper_table import TableChoice

_REPORT_KINDS = (
    FileKind("Report", ".html"),
    FileKind("Rows and scores", ".csv"),
    FileKind("Scores in Markdown", ".md"),
    FileKind("Scores in LaTeX", ".tex"),
)


def late_compare_panel(
    dock: Dock,
    session: Session,
    playback: Playback,
    actions: Mapping[str, QAction],
    tag: Callable[[Sequence[Utterance], int], None],
    note: Callable[[Utterance], None],
) -> "LatePanel[ComparePanel]":
    def build() -> "ComparePanel":
        from commentary_studio.app.features.compare.panel import ComparePanel

        panel = ComparePanel(session, playback, actions)
        panel.tag_wanted.connect(tag)
        panel.note_wanted.connect(note)
        return panel

    return LatePanel(dock, build)


@dataclass(kw_only=True, eq=False)
class CompareCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    panel: "LatePanel[ComparePanel]"
    generate: Callable[[Sequence[GenerationSettings], list[Video], str, list[str], bool], None]  # As `queue_each`.

    @property
    def _comparison(self) -> "Comparison":
        panel = self.panel.show()
        panel.refresh()  # It may not have noticed the last edit yet.
        comparison = panel.comparison
        if comparison is None:
            raise StudioError("Choose two or more tracks in the Compare panel first.")
        if panel.is_stale or not comparison.is_whole:
            raise StudioError("The tracks are still being scored.")
        return comparison

    @property
    def _table_choice(self) -> "TableChoice":
        """The table that the user last made for a paper, or else one of the few metrics that are turned on."""
        from commentary_studio.core.evaluation.metrics.paper_table import MOST_COLUMNS, TableChoice

        panel = self.panel.show()
        few = panel.settings.metrics if len(panel.settings.metrics) <= MOST_COLUMNS else ()
        return panel.table_choice or TableChoice(metrics=few)

    def run_models(self, *, whole_project: bool = False) -> None:
        from commentary_studio.app.features.compare.dialogs import RunModelsDialog
        from commentary_studio.core.evaluation.metrics.systems import usual_references

        panel = self.panel.show()
        if whole_project and not panel.split:
            panel.scope.setCurrentIndex(panel.scope.findData("project"))
        videos = [video for video in panel.videos if existing_file(video) or actions_track(video)]
        if not videos:
            raise StudioError("None of these videos has its file at hand or any actions, so there is nothing to tell.")
        names = list(dict.fromkeys(track.name for video in videos for track in video.tracks if track.utterances))
        models = choices_among(offered("utterance"))
        people = (track.name for track in usual_references(videos) if track.utterances)
        usual = next((name for name in (*panel.references, *people, *names) if name in names), "")
        dialog = RunModelsDialog(self.dialogs.parent, names, usual, models, videos, preselects=not whole_project)
        if panel.split:
            dialog.form.addRow(
                plain_label(f"Only the {panel.split} split is run, as the Compare panel shows.", "faint")
            )
        if dialog.ask():
            settings = [model.set_in(self.preferences.generation) for model in dialog.chosen]
            self.generate(
                settings, videos, dialog.spans.currentData(), dialog.match_models.ticked, dialog.writes_freely
            )

    def paper_table(self) -> None:
        from commentary_studio.app.features.compare.paper_dialog import PaperTableDialog

        dialog = PaperTableDialog(self.dialogs.parent, self._comparison.evaluation, self._table_choice)
        if dialog.ask():
            self.panel.show().table_choice = dialog.choice
            self.copy_scores(dialog.form_wanted.currentData())

    def copy_scores(self, form: str) -> None:
        from commentary_studio.core.evaluation.metrics.paper_table import TABLE_WRITERS, paper_table

        table = paper_table(self._comparison.evaluation, self._table_choice)
        QApplication.clipboard().setText(TABLE_WRITERS[form](table))
        self.session.messages.say("The table of scores is on the clipboard.")

    def judge(self) -> None:
        """Passages that this model has judged already are not asked again."""
        from commentary_studio.app.features.compare.dialogs import JudgeDialog
        from commentary_studio.core.evaluation.comparing import judgements, judging
        from commentary_studio.core.evaluation.comparing.passages import sample_of

        systems = self._comparison.systems
        if len(systems) < 2:
            raise StudioError("A judge needs two systems to choose between.")
        if not (models := choices_among([])):
            raise StudioError("A judge is a model on a server. Set one up in File ▸ Model Server.")
        dialog = JudgeDialog(self.dialogs.parent, systems, models)
        if not dialog.ask():
            return
        panel, project, gesture = self.panel.show(), self.session.project, new_id()
        wanted = sample_of(dialog.passages, dialog.most.value())
        passages = judgements.not_yet_judged(wanted, judgements.stored_judgements(project), dialog.model.name)
        if not passages:
            raise StudioError(f"{dialog.model.label} has judged those passages already.")
        job = judging.job_for(dialog.model.set_in(GenerationSettings()), systems, passages)

        def work(report: Report) -> object:
            def keeping(event: Event) -> None:
                if isinstance(event, judging.Judged):
                    panel.judged.emit(project, event.judgement, gesture)
                report(event)

            return judging.judge(job, keeping)

        if self.jobs.may_run(job):
            kept = "What it has judged so far is kept."
            self.jobs.run_in_background("Judging", work, lambda _: "The model has judged.", if_unfinished=kept)

    def vote(self) -> None:
        usual = self.preferences.user_name
        if self._comparison and (voter := self.dialogs.text("Blind A/B", "Who is voting?", usual)):
            self.speech.stop()
            self.panel.show().begin_voting(voter)

    def choose_scoring(self) -> None:
        from commentary_studio.app.features.compare.dialogs import ScoringDialog

        panel = self.panel.show()
        dialog = ScoringDialog(self.dialogs.parent, panel.settings)
        if dialog.ask():
            panel.settings = dialog.settings
            panel.refresh()

    def show_statistics(self) -> None:
        from commentary_studio.app.features.compare.dialogs import show_table
        from commentary_studio.core.evaluation.metrics.presenting import statistics_table

        show_table(self.dialogs.parent, "Statistics", statistics_table(self._comparison.statistics))

    def inspect(self) -> None:
        show(
            self.dialogs.parent,
            "Where this line came from",
            LineSources(self._track, self._line, self.playback.reader, self.session.diagnostics.threshold),
        )

    def copy_command(self) -> None:
        QApplication.clipboard().setText(remake_command(self.session.project.path, self._video, self._track))
        self.session.messages.say("The command that remakes this track is on the clipboard.")

    def export(self) -> None:
        from commentary_studio.core.evaluation.comparing.comparison import with_current_marks
        from commentary_studio.core.evaluation.comparing.report import write_report

        panel = self.panel.show()
        comparison = replace(self._comparison, matrices=list(panel.results.heat_map.matrices))
        comparison = with_current_marks(comparison, panel.videos, panel.current)
        tallies = panel.tallies
        table = self._table_choice
        if target := self.dialogs.file_to_write("Export the comparison", "Comparison", _REPORT_KINDS):
            work = partial(write_report, comparison, tallies, target.path, guard=self.session.guard(), table=table)
            self.jobs.run_in_background("Writing the report", work, lambda _: f"Exported {target.path}")
