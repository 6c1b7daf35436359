"""The pages that export what the project holds as it is: scripts and tables, recordings and the corrected set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from commentary_studio.app.features.publish.page import Context, Page, Planner, Target, Task
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.core.base.guard import SOUND
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.export.batch import likeliest_track, speakable_tracks
from commentary_studio.core.formats import WRITABLE, check_output, write_commentary
from commentary_studio.core.formats.base import Format
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.media.videos import frame_clock
from commentary_studio.core.recording.mixdown import write_each_raw, write_recording
from commentary_studio.core.review.states import is_trusted
from commentary_studio.core.teamwork.corrected_set import gather, write_corrected_set

_FIRST_FORMATS = ("docx", "xlsx", "script", "csv", "tsv")  # What people read comes before what programs do.
_WHOLE_PROJECT = "json"  # The one format that loses nothing.


class ScriptPage(Page):
    def __init__(self, context: Context) -> None:
        fitting = [row for row in WRITABLE if context.video.match or not row.holds_match]
        fitting.sort(key=lambda row: (*_FIRST_FORMATS, row.name).index(row.name))
        self._formats = {row.name: row for row in fitting}
        super().__init__(context, {row.name: f"{row.title} ({row.suffixes[0]})" for row in fitting})
        clock = frame_clock(context.video)
        self.times = choice({"seconds": "In seconds"} | ({"timecode": f"As timecode, {clock.title}"} if clock else {}))
        self.every_track = QCheckBox("Include &every track")
        self.files = choice({"one": "One file for all the videos", "each": "A file for each video"})
        self.form.add("File &type", self.file_type)
        self.form.add("T&imes", self.times)
        self.form.add("Fi&les", self.files)
        self.form.add("", self.every_track)
        self.files.currentIndexChanged.connect(self.changed)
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
    def tracks(self) -> Sequence[Track]:
        tracks = [track for track in self.context.video.tracks if track.utterances]
        return sorted(tracks, key=lambda track: track != self.context.session.track)

    def planner(self, target: Target) -> Planner:
        row, guard = self._format, self.context.session.guard()
        in_project = self.context.session.contents.videos
        has_every_track = row.many_tracks and (row.holds_match or self.every_track.isChecked())
        as_timecode = self._is_table and self.times.currentData() == "timecode"

        def plan(video: Video, output: Path, main: Path | None) -> Task:
            check_output(output, row.name, guard, main)
            videos = [video] if main else list(target.videos)
            if row.holds_match:
                videos = [other for other in in_project if _is_of_same_match(other, video)]
            if not has_every_track:
                videos = [replace(own, tracks=(_counterpart(own, target.track),)) for own in videos]

            def write(report: Report) -> str:
                write_commentary(
                    videos, output, row.name, lambda text: report(Notice(text)), guard, main, in_timecode=as_timecode
                )
                return str(output)

            return Task([output], write)

        return plan

    def refresh(self) -> None:
        row = self._format
        self._show_rows(self.times, when=self._is_table)
        self._show_rows(self.files, when=self.is_many and self._can_share)
        has_several = self.is_many or len(self.context.video.tracks) > 1
        self._show_rows(self.every_track, when=row.many_tracks and has_several and not row.holds_match)

    @property
    def _format(self) -> Format:
        return self._formats[self.file_type.currentData()]

    @property
    def _can_share(self) -> bool:
        return self._format.many_videos and not self._format.holds_match

    @property
    def _is_table(self) -> bool:
        return self._format.write_timecode is not None

    def _tick_every_track(self) -> None:
        self.every_track.setChecked(self._format.name == _WHOLE_PROJECT)


def _counterpart(video: Video, track: Track | None) -> Track:
    """The chosen track may be one of actions, and another video may have nothing else."""
    tracks = [own for own in video.tracks if own.utterances]
    alike = [own for own in tracks if track and own.id == track.id] or [
        own for own in tracks if track and own.name == track.name
    ]
    return alike[-1] if alike else likeliest_track(video) if speakable_tracks(video) else tracks[-1]


def _is_of_same_match(one: Video, other: Video) -> bool:
    return one.id == other.id or bool(one.match and other.match and one.match.game == other.match.game != "")


class RecordingPage(Page):
    word = "recording"
    batches_every_track = True

    def __init__(self, context: Context) -> None:
        super().__init__(context, {".wav": "WAV", ".flac": "FLAC"})
        self.takes = choice({"timed": "In time with the video, as one file", "raw": "Raw, with a file for each take"})
        self.form.add("T&akes", self.takes)
        self.form.add("File &type", self.file_type)

    @property
    def tracks(self) -> Sequence[Track]:
        return sorted(self._recorded(self.context.video), key=lambda track: track != self.context.session.track)

    def batch_of(self, videos: Sequence[Video]) -> Sequence[Video]:
        return [
            replace(video, name=f"{video.name} {track.name}", tracks=(track,))
            for video in videos
            for track in self._recorded(video)
        ]

    def planner(self, target: Target) -> Planner:
        session = self.context.session
        project, guard, is_raw = session.project.path, session.guard(), self.takes.currentData() == "raw"
        takes_of = {track.id: session.contents.takes(track.id) for video in target.videos for track in video.tracks}

        def plan(video: Video, output: Path, main: Path | None) -> Task:
            takes = takes_of[(target.track if target.track and not main else video.tracks[0]).id]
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

    def show_target(self, track: Track | None, videos: Sequence[Video], *, is_many: bool) -> None:
        annotations = gather(self.context.session.contents, list(videos))
        trusted = [is_trusted(each.track, line) for each in annotations for line in each.track.utterances]
        approved = counted(trusted.count(True), "approved line")
        self.about.setText(f"{approved}. Left out as unreviewed, unintelligible or rejected: {trusted.count(False):,}.")

    def planner(self, target: Target) -> Planner:
        session = self.context.session
        annotations = gather(session.contents, list(target.videos))
        write = partial(write_corrected_set, session.project.path, session.contents.videos, annotations, target.path)
        task = Task([target.path], partial(write, anonymise=self.anonymise.isChecked(), voices=self.voices.isChecked()))
        return lambda video, output, main: task
