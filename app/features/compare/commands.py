"""Comparing tracks, and looking into a generated one. Metrics are imported late, so that the window starts quickly."""

import getpass
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDockWidget

from commentary_studio.app.features.compare.line_sources import LineSources
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, FileKind, show
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.app.widgets.late_panel import LatePanel
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Span, Video, without_rejected
from commentary_studio.core.generation.remake import remake_command
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import choices_among
from commentary_studio.core.runs.models import offered

if TYPE_CHECKING:
    from commentary_studio.app.features.compare.panel import ComparePanel
    from commentary_studio.core.evaluation.comparing.comparison import Comparison

_REPORT_KINDS = (FileKind("Report", ".html"), FileKind("Rows and scores", ".csv"))


def late_compare_panel(
    dock: QDockWidget, session: Session, playback: Playback, actions: Mapping[str, QAction]
) -> "LatePanel[ComparePanel]":
    def build() -> "ComparePanel":
        from commentary_studio.app.features.compare.panel import ComparePanel

        return ComparePanel(session, playback, actions)

    return LatePanel(dock, build)


@dataclass(kw_only=True, eq=False)
class CompareCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    panel: "LatePanel[ComparePanel]"
    generate: Callable[[GenerationSettings, tuple[Span, ...], Video], None]

    @property
    def _comparison(self) -> "Comparison":
        comparison = self.panel.show().comparison
        if comparison is None:
            raise StudioError("Choose two or more tracks in the Compare panel first.")
        return comparison

    def run_models(self) -> None:
        from commentary_studio.app.features.compare.dialogs import RunModelsDialog

        panel = self.panel.show()
        names = list(dict.fromkeys(track.name for video in panel.videos for track in video.tracks if track.utterances))
        models = choices_among(offered("utterance"))
        dialog = RunModelsDialog(self.dialogs.parent, names, panel.reference.currentData() or "", models)
        if not names or not dialog.ask():
            return
        name = dialog.spans.currentData()
        wanted = [(video, track) for video in panel.videos for track in video.tracks if track.name == name]
        for model in dialog.chosen:
            for video, track in wanted:
                spans = tuple((line.start_ms, line.end_ms) for line in without_rejected(track).utterances)
                with self.session.reporting():
                    self.generate(model.set_in(self.preferences.generation), spans, video)

    def vote(self) -> None:
        usual = self.preferences.recording.annotator or getpass.getuser()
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
            self.dialogs.parent, "Where this line came from", LineSources(self._track, self._line, self.playback.reader)
        )

    def copy_command(self) -> None:
        QApplication.clipboard().setText(remake_command(self.session.project.path, self._video, self._track))
        self.session.say("The command that remakes this track is on the clipboard.")

    def export(self) -> None:
        from commentary_studio.core.evaluation.comparing.report import write_report

        panel = self.panel.show()
        comparison = replace(self._comparison, matrices=list(panel.results.heat_map.matrices))
        tallies = panel.tallies
        if target := self.dialogs.file_to_write("Export the comparison", "Comparison", _REPORT_KINDS):
            work = partial(write_report, comparison, tallies, target.path)
            self.jobs.run_in_background("Writing the report", work, lambda _: f"Exported {target.path}")
