"""Projects, videos and commentary files, in and out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name, can_write_beside, refuse_overwriting
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.choosing import is_same_video
from commentary_studio.core.domain.commentary import Track, Video, new_id
from commentary_studio.core.formats import READABLE, WRITABLE, read_commentary, write_commentary
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.media.suffixes import SOUND_SUFFIXES, VIDEO_SUFFIXES
from commentary_studio.core.media.videos import describe_video, expand_folders, found_in, with_file
from commentary_studio.core.project.connection import SUFFIX, is_project
from commentary_studio.core.project.importing import has_commentary_suffix, with_files
from commentary_studio.core.project.project import Project
from commentary_studio.core.teamwork.assignment import assigned_project

_COMMENTARY_SUFFIXES = [suffix for row in READABLE for suffix in row.suffixes]
_VIDEOS, _COMMENTARY = (
    dialogs.file_filter("Videos", VIDEO_SUFFIXES),
    dialogs.file_filter("Commentary", _COMMENTARY_SUFFIXES),
)
_SOCCERNET_FORMATS = ("labels-v2", "dense-captioning")
_PROJECT_KIND = ("Commentary Studio project", SUFFIX)


class FileCommands(Commands):
    def open(self) -> None:
        everything = dialogs.file_filter(
            "Videos, commentary and projects", [*VIDEO_SUFFIXES, *_COMMENTARY_SUFFIXES, SUFFIX]
        )
        self.open_paths(dialogs.files_to_open(self._window, self._window.preferences, "Open", [everything, _VIDEOS]))

    def import_commentary(self) -> None:
        for path in dialogs.files_to_open(self._window, self._window.preferences, "Import commentary", [_COMMENTARY]):
            with self._session.reporting():
                self._add_commentary(path)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Projects go first and commentary last, so that what is dropped together lands together."""
        self._session.settling.emit()
        if self._window.recorder.active:
            self._session.notify("Stop recording first.")
            return
        for path in sorted(
            paths,
            key=lambda path: (
                path.suffix != SUFFIX,
                has_commentary_suffix(path) or path.suffix.lower() in SOUND_SUFFIXES,
            ),
        ):
            with self._session.reporting():
                if found := assigned_project(path):
                    self.open_project(found)
                elif path.is_dir() and (games := find_matches(path)):
                    self._window.soccer.open_games(games, path)
                elif path.is_dir():
                    self._add_videos(expand_folders([path]))
                elif path.suffix == SUFFIX or is_project(path):
                    self.open_project(path)
                elif has_commentary_suffix(path):
                    self._add_commentary(path)
                elif path.suffix.lower() in SOUND_SUFFIXES:
                    self._window.recording.import_file(path)
                else:
                    self._add_videos([path])

    def open_project(self, path: Path) -> None:
        if path.resolve() == self._session.project.path or not self.may_leave():
            return
        if can_write_beside(path):
            self._session.open(Project(path))
            return
        with Project(path, read_only=True) as original:
            question = f"{path.name} is read-only, or in a folder that is, so edits could not be saved in it."
            if dialogs.confirm(self._window, "Open project", question, "Work in a Copy…") and (
                copy := self._ask_project_file("Copy the project to", path.stem)
            ):
                self._session.open(original.copied_to(copy))

    def may_leave(self) -> bool:
        self._session.settling.emit()
        count = len(self._window.script.editor.unsaved)
        question = f"What you typed in {counted(count, 'line')} could not be saved. Make room on the disk to keep it."
        if count and not dialogs.confirm(self._window, "Unsaved text", question, "Discard It"):
            return False
        self._window.script.editor.unsaved.clear()
        return True

    def new_project(self) -> None:
        if self.may_leave() and (path := self._ask_project_file("New project", "Untitled")):
            self._session.open(Project(path, create=True))

    def save_project_as(self) -> None:
        if path := self._ask_project_file("Save project as", self._session.project.path.stem):
            self._session.winding_up.emit()
            self._session.leaving_video.emit()
            self._session.open(self._session.project.copied_to(path))
            self._session.settling.emit()  # Text that the old file's disk refused goes into the copy.

    def export(self) -> None:
        self._export("Export commentary", self._video.name, [self._video], self._track.id)

    def export_project(self) -> None:
        self._export("Export all videos", self._session.project.path.stem, self._contents.videos, None)

    def relink(self) -> None:
        for path in dialogs.files_to_open(self._window, self._window.preferences, "Relink video", [_VIDEOS])[:1]:
            self.relink_to(path)

    def relink_to(self, path: Path) -> None:
        """Also finds the other missing videos that moved to the same folder."""
        found = with_file(self._video, path)
        question = f"{path.name} is not the file that this commentary was made for, so the times may not fit."
        if self._video.fingerprint in (None, found.fingerprint) or dialogs.confirm(
            self._window, "Relink video", question, "Use it"
        ):
            others = found_in(path.parent, (video for video in self._contents.videos if video.id != found.id))
            gesture = new_id()
            for video in (found, *others):
                facts = {"path": video.path, "fingerprint": video.fingerprint, "duration_ms": video.duration_ms}
                self._session.do(library_edits.change(self._contents, video.id, "Relink", **facts), gesture)

    def remove_video(self) -> None:
        self._session.do(library_edits.remove(self._contents, self._video.id, "Remove video"))
        self._window.status.say("The video was removed from the project; its file is untouched. Undo brings it back.")

    def suggestion(self, name: str) -> Path:
        folder = self._window.preferences.last_folder or Path.home()
        return Path(folder, as_file_name(name))

    def _ask_project_file(self, title: str, name: str) -> Path | None:
        answer = dialogs.file_to_write(self._window, title, self.suggestion(name), [_PROJECT_KIND])
        path = answer and (answer[0] if answer[0].suffix == SUFFIX else answer[0].with_name(answer[0].name + SUFFIX))
        if path and path.exists():
            raise StudioError(f"{path}: exists already, and a project is never replaced; choose another name")
        return path

    def _add_videos(self, paths: Sequence[Path]) -> None:
        videos = []
        for path in paths:
            with self._session.reporting():
                videos.append(describe_video(path))
        self._add_and_show(videos, "Add video")

    def _add_and_show(self, videos: Sequence[Video], label: str) -> None:
        if videos:
            self._session.do(library_edits.add_videos(self._contents, videos, label), select=True)
            if not any(is_same_video(video, self._video) for video in videos):
                self._session.show_video((library_edits.find_video(self._contents, videos[0]) or self._video).id)

    def _add_commentary(self, path: Path) -> None:
        found = read_commentary(path, self._session.notify)
        known = (
            [video for video in found if library_edits.find_video(self._contents, video)] if self._session.video else []
        )
        if len(found) == 1 and not known and self._session.video and not found[0].match:
            self._session.do(
                library_edits.add_tracks(self._contents, self._video.id, found[0].tracks, "Import"), select=True
            )
        elif len(found) > 1 and len(known) < len(found) and not found[0].match:
            question = f"{path.name} has commentary for {len(found):,} videos, none of them in this project."
            if known:
                self._session.notify(
                    f"{path.name}: {len(known):,} of its {len(found):,} videos are in this project, and got a track."
                )
                self._add_and_show(known, "Import")
            elif dialogs.confirm(self._window, "Import commentary", question, "Add them all"):
                self._add_and_show(with_files(found, self._session.notify), "Import")
        else:
            self._add_and_show(with_files(found, self._session.notify), "Import")

    def _counterparts(self, video: Video) -> tuple[Track, ...]:
        """The current track, or in another video those of its name."""
        if video.id == self._video.id:
            return (self._track,)
        return tuple(track for track in video.tracks if track.name == self._track.name)

    def _export(self, title: str, name: str, videos: Sequence[Video], track_id: str | None) -> None:
        rows = [
            row
            for row in WRITABLE
            if (track_id or row.many_videos) and (self._video.match or row.name not in _SOCCERNET_FORMATS)
        ]
        rows.sort(key=lambda row: row.name != ("srt" if track_id else "json"))
        kinds = [(f"{row.title}, {'all tracks' if row.many_tracks else 'this track'}", row.suffixes[0]) for row in rows]
        answer = dialogs.file_to_write(self._window, title, self.suggestion(name), kinds)
        if answer:
            path, row = answer[0], rows[answer[1]]
            if not row.many_tracks:
                videos = [replace(video, tracks=self._counterparts(video)) for video in videos]
            if row.name in _SOCCERNET_FORMATS and (match := self._video.match):  # Its files hold a whole match.
                videos = [
                    v
                    for v in self._contents.videos
                    if v is self._video or (match.game and v.match and v.match.game == match.game)
                ]
                videos = videos if row.many_tracks else [replace(v, tracks=self._counterparts(v)) for v in videos]
            refuse_overwriting(path, self._session.project.path, *(video.path for video in self._contents.videos))
            write_commentary(videos, path, row.name, self._session.notify)
            self._window.preferences.last_folder = str(path.parent)
            self._window.status.say(f"Exported {path}")
