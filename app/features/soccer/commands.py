"""Opening matches, marking actions, and the lines that they get."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from commentary_studio.app.features.generate.commands import NewTrack
from commentary_studio.app.features.soccer.dialogs import ActionDialog, CaptionDialog, MatchesDialog, TeamsDialog
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.worker_run import WorkerRun
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.actions import Action, action_of, actions_track
from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video, new_id
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.formats.soccernet_matches import read_match
from commentary_studio.core.jobs.lines import Started, generated_track
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.sample_match import sample_match
from commentary_studio.core.soccer import edits
from commentary_studio.core.soccer.halves import Half, half_of
from commentary_studio.core.soccer.jobs import CaptionJob

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

_CONTEXT_MS = 300_000


class _Offer(WorkerRun):
    """Lines for a few actions, into the track that already commentates on them."""

    def __init__(self, window: "MainWindow", job: CaptionJob, video_id: str, gesture: str) -> None:
        super().__init__(window, job)
        self._video_id, self._gesture, self._new = video_id, gesture, Track("")

    def _begin(self, event: Started) -> None:
        self._new = generated_track(event.origin, ())

    def _take(self, line: Utterance) -> None:
        session, contents = self._session, self._session.contents
        session.settling.emit()
        if self._video_id in contents and edits.is_current(contents, line):
            is_shown = (
                session.video and session.video.id == self._video_id and not self._window.script.editor.box.hasFocus()
            )
            session.do(edits.take_offered(contents, self._video_id, self._new, line), self._gesture)
            if is_shown and not self._count and line.id in contents:
                session.select(contents.parent_id(line.id), [line.id])


class SoccerCommands(Commands):
    side: str

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self.side = "home"
        self._session.video_changed.connect(self._warm_up)

    @property
    def action(self) -> Action | None:
        """The selected one, or the one that the selected line tells of."""
        line, track = self._session.line, self._session.track
        if line and track and track.kind != "actions":
            action_id = str(line.details.get("action_id"))
            line = self._contents.line(action_id) if action_id in self._contents else None
        return action_of(line) if line else None

    def open_folder(self) -> None:
        if folder := dialogs.folder_to_open(self._window, self._window.preferences, "Open a SoccerNet match or folder"):
            self.open_games(find_matches(folder), folder)

    def open_games(self, games: dict[str, list[Path]], root: Path) -> None:
        if not games:
            raise StudioError(f"{root}: holds no SoccerNet match")
        if not (dialog := MatchesDialog(self._window, games)).ask():
            return
        chosen, options = dialog.games, dialog.options

        def read(report: Report) -> list[Video]:
            videos: list[Video] = []
            for number, game in enumerate(chosen):
                report(Progress("store", f"Reading match {number + 1} of {len(chosen)}", number, len(chosen)))
                try:
                    videos += read_match(games[game], options, lambda text: report(Notice(text)))
                except StudioError as error:
                    report(Notice(str(error)))
            return videos

        self._in_background("Opening matches", read, self._add)

    def open_sample(self) -> None:
        self._add([sample_match()])

    def edit_teams(self) -> None:
        video = self._video
        if (dialog := TeamsDialog(self._window, video.match)).ask():
            self._session.do(library_edits.change(self._contents, video.id, "Edit teams", match=dialog.match))
            self._warm_up()

    def mark(self, label: str) -> None:
        action, gesture = (
            Action(self._playback.position_ms, label, "" if label == "Ball out of play" else self.side),
            new_id(),
        )
        self._session.do(edits.add_action(self._contents, self._video, action), gesture)
        self._offer([action.id], gesture, action)

    def change_action(self) -> None:
        before, gesture = self.action, new_id()
        assert before
        if (dialog := ActionDialog(self._window, before, self._video.match or Match())).ask():
            after = replace(before, label=dialog.label.currentData(), side=dialog.side.currentData())
            self._session.do(edits.change_action(self._contents, after), gesture)
            self._offer([after.id], gesture, before, after)

    def delete_actions(self, lines: Sequence[Utterance]) -> None:
        gesture = new_id()
        self._session.do(edits.delete_actions(self._contents, self._video, lines), gesture)
        self._offer([], gesture, *filter(None, map(action_of, lines)))

    def regenerate(self) -> None:
        self._offer(
            [line.details["action_id"] for line in self._session.selected if "action_id" in line.details], new_id()
        )

    def name_player(self) -> None:
        action, line, half = self.action, self._line, self._half()[0]
        assert action
        squads = {"home": half.match.home_players, "away": half.match.away_players}
        names = squads.get(action.side, (*squads["home"], *squads["away"]))
        if player := dialogs.one_or_typed(
            self._window, "Name the player", "Pick from the line-up, or type a name", names
        ):
            self._session.do(edits.name_player(self._contents, half, action, line, player))

    def generate(self, model: str = "") -> None:
        if (dialog := CaptionDialog(self._window, self._video, model)).ask():
            half, warning = self._half(dialog.source.currentData())
            pace, details = dialog.talkativeness.value() / 10, dialog.details.isChecked()
            self.start(CaptionJob(half, dialog.model.currentData(), pace, details, seed=dialog.seed.value()), warning)

    def start(self, job: CaptionJob | None = None, warning: str = "") -> None:
        if warning:
            self._session.notify(warning)
        NewTrack(self._window, job or CaptionJob(self._half()[0]), self._video.id).start()

    def _half(self, track_name: str | None = None) -> tuple[Half, str]:
        return half_of(self._video, self._contents.videos, actions_track(self._video, track_name))

    def _offer(self, action_ids: list[str], gesture: str, *changed: Action) -> None:
        """A goal that comes or goes changes the score in the lines of the goals after it."""
        (half, warning), track = self._half(), edits.commentary_track(self._video)
        lines, origin = (track.utterances, track.origin) if track else ((), {})
        wanted = (*action_ids, *edits.later_goals(half, lines, changed))
        if not wanted:
            return
        if warning and any(action.label == "Goal" for action in changed):
            self._session.notify(warning)
        times = [action.time_ms for action in half.actions if action.id in wanted] or [0]
        near = [line for line in lines if min(times) - _CONTEXT_MS <= line.start_ms <= max(times) + _CONTEXT_MS]
        job = CaptionJob(
            half,
            str(origin.get("soccer_model", DEFAULT_SOCCER)),
            details=bool(origin.get("details")),
            seed=random.randrange(2**31),
            wanted=wanted,
            said=tuple(line for line in near if line.details.get("action_id") not in wanted),
            replaced=tuple(line for line in near if line.details.get("action_id") in wanted),
        )
        _Offer(self._window, job, self._video.id, gesture).start()

    def _warm_up(self) -> None:
        """So that the first action that is marked gets its line at once."""
        if self._session.video and self._session.video.match and not self._window.worker.is_running:
            self._window.worker.submit(CaptionJob(Half(Match(), (Action(0, "Corner"),))), lambda event: None)

    def _add(self, videos: Sequence[Video]) -> str:
        """A half that the project has already gets only the tracks that it lacks."""

        def lacking(video: Video) -> Video:
            known = library_edits.find_video(self._contents, video)
            names = {track.name for track in known.tracks} if known else set()
            return replace(video, tracks=tuple(track for track in video.tracks if track.name not in names))

        self._session.do(library_edits.add_videos(self._contents, list(map(lacking, videos)), "Open matches"))
        for video in videos[:1]:
            self._session.show_video((library_edits.find_video(self._contents, video) or video).id)
        return f"Opened {counted(len(videos), 'video')}."
