"""The pages that export what the project holds as it is: scripts and tables, recordings and the corrected set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from commentary_studio.app.features.publish.page import Context, Page, Planner, Target, Task
from commentary_studio.app.services.session import COMMENTATE
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.core.base.guard import SOUND
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.export.batch import likeliest_first
from commentary_studio.core.formats import WRITABLE, check_output, write_commentary
from commentary_studio.core.formats.base import Format
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.media.videos import frame_clock
from commentary_studio.core.recording.mixdown import write_each_raw, write_recording
from commentary_studio.core.review.states import is_trusted
from commentary_studio.core.teamwork.corrected_set import gather, write_corrected_set

_FIRST_FORMATS = ("docx", "xlsx", "script", "csv", "tsv")  # What people read comes before what programs do.
_FIRST_FOR_COMMENTATORS = ("docx", "xlsx", "csv", "ttml", "srt", "vtt", "script", "tsv", "json")
_WHOLE_PROJECT = "json"  # The one format that loses nothing.


class ScriptPage(Page):
    def __init__(self, context: Context) -> None:
        fitting = [row for row in WRITABLE if context.video.match or not row.holds_match]
        first = _FIRST_FOR_COMMENTATORS if context.session.workspace == COMMENTATE else _FIRST_FORMATS
        fitting.sort(key=lambda row: (*first, row.name).index(row.name))
        self._formats = {row.name: row for row in fitting}
        super().__init__(context, {row.name: f"{row.title} ({row.suffixes[0]})" for row in fitting})
        self.times = choice({"seconds": "", "timecode": ""})
        self._has_chosen_times = False
        self.every_track = QCheckBox("Include &every track")
        self.files = choice({"one": "One file for all the videos", "each": "A file for each video"})
        self.form.add("File &type", self.file_type)
        self.form.add("T&imes", self.times)
        self.form.add("Fi&les", self.files)
        self.form.add("", self.every_track)
        self.files.currentIndexChanged.connect(self.changed)
        self.every_track.toggled.connect(self.changed)
        self.times.currentIndexChanged.connect(self._keep_times)
        self.file_type.currentIndexChanged.connect(self._tick_every_track)
        if context.is_for_project:
            self.file_type.setCurrentIndex(self.file_type.findData(_WHOLE_PROJECT))

    @property
    def suffix(self) -> str:
        return self._format.suffixes[0]

    @property
    def suffixes(self) -> list[str]:
        return [row.suffixes[0] for row in self._formats.values()]

    @property
    def shares_a_file(self) -> bool:
        return self._can_share and self.files.currentData() == "one"

    @property
    def batches_every_track(self) -> bool:
        return self._format.many_tracks and (self._format.holds_match or self.every_track.isChecked())

    @property
    def tracks(self) -> Sequence[Track]:
        """Here the current track comes first even if it is one of actions."""
        return sorted(self.tracks_in(self.context.video), key=lambda track: track != self.context.session.track)

    def tracks_in(self, video: Video) -> Sequence[Track]:
        return likeliest_first((track for track in video.tracks if track.utterances), self.context.current_id(video))

    def show_target(self, target: Target, *, is_many: bool) -> None:
        """Times are written as the window shows them, unless some video has no frame rate."""
        clock = None if is_many else frame_clock(self.context.video)
        can_count = is_many or clock is not None
        is_usual = self.context.shows_timecode(self.context.video) and all(map(frame_clock, target.videos))
        with QSignalBlocker(self.times):
            self.times.setItemText(1, f"As timecode, {clock.title}" if clock else "As timecode")
            self.times.setEnabled(can_count)
            if not (self._has_chosen_times and can_count):
                self.times.setCurrentIndex(int(is_usual))
        super().show_target(target, is_many=is_many)

    def planner(self, target: Target, path: Path) -> Planner:
        row, guard = self._format, self.context.session.guard()
        in_project = self.context.session.contents.videos
        has_every_track = self.batches_every_track
        as_timecode = row.counts_frames and self.times.currentData() == "timecode"

        def plan(video: Video, output: Path, main: Path | None) -> Task:
            check_output(output, row.name, guard, main)
            videos = [video] if main else list(target.videos)
            if row.holds_match:
                videos = [other for other in in_project if _is_of_same_match(other, video)]
            if not has_every_track:
                videos = [replace(own, tracks=(target.tracks[own.id],)) for own in videos]

            def write(report: Report) -> str:
                write_commentary(
                    videos, output, row.name, lambda text: report(Notice(text)), guard, main, in_timecode=as_timecode
                )
                return str(output)

            return Task([output], write)

        return plan

    def refresh(self) -> None:
        row = self._format
        self._show_rows(self.times, when=row.counts_frames)
        self.times.setItemText(0, "In hours, minutes and seconds" if row.is_document else "In seconds")
        self._show_rows(self.files, when=self.is_many and self._can_share)
        has_several = self.is_many or len(self.context.video.tracks) > 1
        self._show_rows(self.every_track, when=row.many_tracks and has_several and not row.holds_match)

    @property
    def _format(self) -> Format:
        return self._formats[self.file_type.currentData()]

    @property
    def _can_share(self) -> bool:
        return self._format.many_videos and not self._format.holds_match

    def _keep_times(self) -> None:
        self._has_chosen_times = True

    def _tick_every_track(self) -> None:
        self.every_track.setChecked(self._format.name == _WHOLE_PROJECT)


def _is_of_same_match(one: Video, other: Video) -> bool:
    return one.id == other.id or bool(one.match and other.match and one.match.game == other.match.game != "")


class RecordingPage(Page):
    word = "recording"

    def __init__(self, context: Context) -> None:
        super().__init__(context, {".wav": "WAV", ".flac": "FLAC"})
        self.takes = choice({"timed": "In time with the video, as one file", "raw": "Raw, with a file for each take"})
        self.form.add("T&akes", self.takes)
        self.form.add("File &type", self.file_type)

    @property
    def batches_every_track(self) -> bool:
        return True

    @property
    def tracks(self) -> Sequence[Track]:
        return sorted(self._recorded(self.context.video), key=lambda track: track != self.context.session.track)

    def batch_of(self, videos: Sequence[Video]) -> Sequence[Video]:
        return [
            replace(video, name=f"{video.name} {track.name}", tracks=(track,))
            for video in videos
            for track in self._recorded(video)
        ]

    def planner(self, target: Target, path: Path) -> Planner:
        session = self.context.session
        project, guard, is_raw = session.project.path, session.guard(), self.takes.currentData() == "raw"
        takes_of = {track.id: session.contents.takes(track.id) for video in target.videos for track in video.tracks}

        def plan(video: Video, output: Path, main: Path | None) -> Task:
            takes = takes_of[(video.tracks[0] if main else target.tracks[video.id]).id]
            guard.check(output, SOUND, main)

            def write(report: Report) -> str:
                if is_raw:
                    write_each_raw(project, takes, output, report, guard)
                else:
                    write_recording(project, takes, output, report, guard, main)
                return str(output)

            return Task([output], write)

        return plan

    def _recorded(self, video: Video) -> list[Track]:
        return [track for track in video.tracks if self.context.session.contents.takes(track.id)]


class CorrectedSetPage(Page):
    word = "corrected"
    first_scope = "all"

    def __init__(self, context: Context) -> None:
        super().__init__(context, {".csv": "Video table (.csv)", ".json": "ActivityNet-style JSON (.json)"})
        self.about = plain_label(wrap=True)
        self.anonymise = QCheckBox("Replace annotators' &names with numbers, and leave out notes and folders")
        self.voices = configured(QCheckBox("Include their &voices, as a folder of recordings"), checked=True)
        self.form.add("Lines", self.about)
        self.form.add("File &type", self.file_type)
        self.form.add("", self.anonymise)
        self.form.add("", self.voices)

    @property
    def shares_a_file(self) -> bool:
        return True

    def show_target(self, target: Target, *, is_many: bool) -> None:
        annotations = gather(self.context.session.contents, list(target.videos))
        trusted = [is_trusted(each.track, line) for each in annotations for line in each.track.utterances]
        approved = counted(trusted.count(True), "approved line")
        self.about.setText(f"{approved}. Left out as unreviewed, unintelligible or rejected: {trusted.count(False):,}.")

    def planner(self, target: Target, path: Path) -> Planner:
        session = self.context.session
        annotations = gather(session.contents, list(target.videos))
        write = partial(write_corrected_set, session.project.path, session.contents.videos, annotations, path)
        task = Task([path], partial(write, anonymise=self.anonymise.isChecked(), voices=self.voices.isChecked()))
        return lambda video, output, main: task
