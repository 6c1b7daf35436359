"""Opening matches, and naming their teams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from commentary_studio.app.features.matches.dialogs import MatchesDialog
from commentary_studio.app.features.matches.teams_dialog import TeamsDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.actions import actions_in, actions_track
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_match
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.sample_match import sample_match


@dataclass(kw_only=True, eq=False)
class MatchCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs

    def open_folder(self) -> None:
        if folder := self.dialogs.folder_to_open("Open a SoccerNet match or folder"):
            self.open_games(find_matches(folder), folder)

    def open_games(self, games: dict[str, list[Path]], root: Path) -> None:
        if not games:
            raise StudioError(f"{root}: holds no SoccerNet match")
        dialog = MatchesDialog(self.dialogs.parent, games)
        if dialog.ask():
            work = partial(_read_games, [games[name] for name in dialog.games], dialog.options)
            self.jobs.run_in_background("Opening matches", work, self._add)

    def open_sample(self) -> None:
        self._add([sample_match()])

    def edit_teams(self) -> None:
        video = self._video
        dialog = TeamsDialog(self.dialogs, video.match, actions_in(actions_track(video)))
        if dialog.ask():
            self.session.do(library_edits.change(self._contents, video.id, "Edit teams", match=dialog.match))

    def _add(self, videos: Sequence[Video]) -> str:
        """A half that the project has already gets only the tracks that it lacks."""

        def lacking(video: Video) -> Video:
            known = library_edits.find_video(self._contents, video)
            names = {track.name for track in known.tracks} if known else set()
            return replace(video, tracks=tuple(track for track in video.tracks if track.name not in names))

        self.session.do(library_edits.add_videos(self._contents, list(map(lacking, videos)), "Open matches"))
        if videos:
            first = library_edits.find_video(self._contents, videos[0]) or videos[0]
            self.session.show_video(first.id)
        return f"Opened {counted(len(videos), 'video')}."


def _read_games(games: Sequence[list[Path]], options: MatchOptions, report: Report) -> list[Video]:
    """Each game is a list of its folders. One that cannot be read stops no other."""
    videos: list[Video] = []
    for number, folders in enumerate(games):
        report(Progress("store", f"Reading match {number + 1} of {len(games)}", number, len(games)))
        try:
            videos += read_match(folders, options, lambda text: report(Notice(text)))
        except StudioError as error:
            report(Notice(str(error)))
    return videos
