"""Comparing tracks, and looking into a generated one."""

import getpass
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from commentary_studio.app.features.compare.line_sources import LineSources
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import without_rejected
from commentary_studio.core.generation.remake import remake_command
from commentary_studio.core.runs.models import offered

if TYPE_CHECKING:
    from commentary_studio.core.evaluation.comparing.comparison import Comparison


class ComparingCommands(Commands):
    """The metrics are imported when they are first used, so that the window starts without them."""

    @property
    def _comparison(self) -> "Comparison":
        if (comparison := self._window.compare.show().comparison) is None:
            raise StudioError("Choose two or more tracks in the Compare panel first.")
        return comparison

    def run_models(self) -> None:
        from commentary_studio.app.features.compare.dialogs import RunModelsDialog

        panel = self._window.compare.show()
        names = list(dict.fromkeys(track.name for video in panel.videos for track in video.tracks if track.utterances))
        dialog = RunModelsDialog(self._window, names, panel.reference.currentData() or "", offered("utterance"))
        if not names or not dialog.ask():
            return
        name = dialog.spans.currentData()
        wanted = [(video, track) for video in panel.videos for track in video.tracks if track.name == name]
        for model in dialog.chosen:
            for video, track in wanted:
                spans = tuple((line.start_ms, line.end_ms) for line in without_rejected(track).utterances)
                with self._session.reporting():
                    settings = replace(self._window.preferences.generation, utterance_model=model)
                    self._window.generating.start(settings, spans, video)

    def vote(self) -> None:
        usual = self._window.preferences.recording.annotator or getpass.getuser()
        if self._comparison and (voter := dialogs.text(self._window, "Blind A/B", "Who is voting?", usual)):
            self._window.speech.stop()
            self._window.compare.show().begin_voting(voter)

    def choose_scoring(self) -> None:
        from commentary_studio.app.features.compare.dialogs import ScoringDialog

        panel = self._window.compare.show()
        if (dialog := ScoringDialog(self._window, panel.settings)).ask():
            panel.settings = dialog.settings
            panel.refresh()

    def show_statistics(self) -> None:
        from commentary_studio.app.features.compare.dialogs import show_table
        from commentary_studio.core.evaluation.metrics.presenting import statistics_table

        show_table(self._window, "Statistics", statistics_table(self._comparison.statistics))

    def export(self) -> None:
        from commentary_studio.core.evaluation.comparing.report import write_report

        panel = self._window.compare.show()
        comparison, tallies = replace(self._comparison, matrices=list(panel.results.heat_map.matrices)), panel.tallies
        kinds, suggestion = (
            [("Report", ".html"), ("Rows and scores", ".csv")],
            self._window.files.suggestion("Comparison"),
        )
        if answer := dialogs.file_to_write(self._window, "Export the comparison", suggestion, kinds):
            work = partial(write_report, comparison, tallies, answer[0])
            self._in_background("Writing the report", work, lambda _: f"Exported {answer[0]}")

    def inspect(self) -> None:
        dialogs.show(
            self._window, "Where this line came from", LineSources(self._track, self._line, self._playback.reader)
        )

    def copy_command(self) -> None:
        QApplication.clipboard().setText(remake_command(self._session.project.path, self._video, self._track))
        self._window.status.say("The command that remakes this track is on the clipboard.")
