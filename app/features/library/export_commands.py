"""Exporting commentary as text files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, FileKind
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.formats import WRITABLE, write_commentary
from commentary_studio.core.formats.base import Format


@dataclass(kw_only=True, eq=False)
class ExportCommands(Commands):
    dialogs: Dialogs

    def export_video(self) -> None:
        self._export("Export commentary", self._video.name, [self._video], self._formats(first="srt"))

    def export_project(self) -> None:
        formats = [row for row in self._formats(first="json") if row.many_videos]
        self._export("Export all videos", self.session.project.path.stem, self._contents.videos, formats)

    def _formats(self, first: str) -> list[Format]:
        fitting = [row for row in WRITABLE if self._video.match or not row.holds_match]
        return sorted(fitting, key=lambda row: row.name != first)

    def _export(self, title: str, name: str, videos: Sequence[Video], formats: Sequence[Format]) -> None:
        by_kind = {_file_kind(row): row for row in formats}
        target = self.dialogs.file_to_write(title, name, list(by_kind))
        if target is None:
            return
        chosen = by_kind[target.kind]
        if chosen.holds_match:
            videos = [video for video in self._contents.videos if self._is_of_this_match(video)]
        if not chosen.many_tracks:
            videos = [replace(video, tracks=self._counterparts(video)) for video in videos]
        write_commentary(videos, target.path, chosen.name, self.session.notify, self.session.guard())
        self.dialogs.remember_folder(target.path.parent)
        self.session.say(f"Exported {target.path}")

    def _is_of_this_match(self, video: Video) -> bool:
        game = self._video.match.game if self._video.match else ""
        is_same_game = bool(game) and video.match is not None and video.match.game == game
        return is_same_game or video.id == self._video.id

    def _counterparts(self, video: Video) -> tuple[Track, ...]:
        """The current track, or in another video those of its name."""
        if video.id == self._video.id:
            return (self._track,)
        return tuple(track for track in video.tracks if track.name == self._track.name)


def _file_kind(row: Format) -> FileKind:
    scope = "all tracks" if row.many_tracks else "this track"
    return FileKind(f"{row.title}, {scope}", row.suffixes[0])
