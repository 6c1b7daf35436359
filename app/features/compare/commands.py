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
from commentary_studio.app.widgets.late_panel import Dock, LatePanel
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.generation.remake import remake_command
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import choices_among
from commentary_studio.core.runs.models import offered

if TYPE_CHECKING:
    from commentary_studio.app.features.compare.panel import ComparePanel
    from commentary_studio.core.evaluation.comparing.comparison import Comparison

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
    generate: Callable[[Sequence[GenerationSettings], list[Video], str, list[str]], None]  # As `queue_each`.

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

    def run_models(self, *, whole_project: bool = False) -> None:
        from commentary_studio.app.features.compare.dialogs import RunModelsDialog

        panel = self.panel.show()
        if whole_project:
            panel.scope.setCurrentIndex(panel.scope.findData("project"))
        videos = [video for video in panel.videos if existing_file(video) or actions_track(video)]
        if not videos:
            raise StudioError("None of these videos has its file at hand or any actions, so there is nothing to tell.")
        names = list(dict.fromkeys(track.name for video in videos for track in video.tracks if track.utterances))
        models = choices_among(offered("utterance"))
        usual = panel.reference.currentData() or next(iter(names), "")
        dialog = RunModelsDialog(self.dialogs.parent, names, usual, models, videos, preselects=not whole_project)
        if dialog.ask():
            settings = [model.set_in(self.preferences.generation) for model in dialog.chosen]
            self.generate(settings, videos, dialog.spans.currentData(), dialog.match_models.ticked)

    def copy_scores(self, form: str) -> None:
        from commentary_studio.core.evaluation.metrics.presenting import TABLE_WRITERS, score_table

        QApplication.clipboard().setText(TABLE_WRITERS[form](score_table(self._comparison.evaluation, brief=True)))
        self.session.messages.say("The table of scores is on the clipboard.")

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
        if target := self.dialogs.file_to_write("Export the comparison", "Comparison", _REPORT_KINDS):
            work = partial(write_report, comparison, tallies, target.path, guard=self.session.guard())
            self.jobs.run_in_background("Writing the report", work, lambda _: f"Exported {target.path}")
