"""Exporting a finished file."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from commentary_studio.app.features.publish.dialog import ExportDialog
from commentary_studio.app.features.publish.highlights_dialog import HighlightsDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.marked_range import MarkedRange
from commentary_studio.app.services.speech import Speech
from commentary_studio.app.widgets.subtitle_painting import missing_font_warning, with_painters
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import commentary_of
from commentary_studio.core.export.highlights import Highlights
from commentary_studio.core.export.job import Export
from commentary_studio.core.jobs.lines import with_second_voice
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.speaker import Speaker, spoken_lines


@dataclass(kw_only=True, eq=False)
class PublishCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    marked: MarkedRange

    def export(self) -> None:
        tracks = [track for track in commentary_of(self._video) if spoken_lines(track)]
        if not tracks:
            raise StudioError("This video has no commentary to export yet. Generate some, or add a line.")
        likeliest = self._track.id, self.speech.track_id
        first = min(tracks[::-1], key=lambda track: (track.id != likeliest[0], track.id != likeliest[1], track.hidden))
        dialog = ExportDialog(self.dialogs, self.preferences, self._video, tracks, first, self.marked.span)
        if dialog.ask():
            job = dialog.job
            if job.track.id in self._contents:  # A job may have changed its lines while the dialog was open.
                job = replace(job, track=self._contents.track(job.track.id))
            self.preferences.export_preset = dialog.preset.currentData()
            self.preferences.export_settings = job.settings
            self.preferences.export_folder = str(job.output.parent)
            self.preferences.save()
            self.start(job)

    def export_highlights(self) -> None:
        """A match that has no commentary yet is given its story, which is not kept in the project."""
        video = self._video
        reel = Highlights(video, self._contents.videos)
        tracks = [track for track in reversed(commentary_of(video)) if spoken_lines(track)]
        tracks.sort(key=lambda track: (track.kind == "reference", track != self.session.track, track.hidden))
        if actions_track(video):
            voice = self.preferences.voice
            alone, pair = (reel.composed_track(two_voices=has_two) for has_two in (False, True))
            made = [replace(alone, voice=voice), replace(pair, voice=with_second_voice(voice))]
            place = sum(track.kind != "reference" for track in tracks)
            tracks[place:place] = [replace(track, name=f"{track.name}, written now") for track in made]
        if not tracks:
            raise StudioError("This video has no commentary or actions yet. Generate some, or mark its actions.")
        folder = Path(self.preferences.export_folder or unchanged_file(video).parent)
        dialog = HighlightsDialog(self.dialogs, video, reel, tracks, self.marked.span, folder)
        if dialog.ask():
            job = dialog.job
            self.preferences.export_folder = str(job.output.parent)
            self.preferences.save()
            self.start(job)

    def start(self, job: Export) -> None:
        from commentary_studio.core.export.writing import write_export  # It brings OpenCV, which starting need not.

        job = replace(with_painters(job), pronunciations=self.session.project.setting(SETTING, {}))
        job = replace(job, guard=self.session.guard())
        job.check()
        if job.settings.burn_in and (warning := missing_font_warning(line.text for line in job.track.utterances)):
            self.session.notify(warning)
        speaker = Speaker()
        self.jobs.run_in_background(
            f"Exporting “{job.track.name}”",
            partial(write_export, job, speaker),
            lambda exported: f"Exported “{job.track.name}” to {exported.summary}",
            interrupt=speaker.close,
            if_unfinished="No file was written.",
        )
