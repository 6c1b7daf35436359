"""Marking a match's actions, and the lines that they get."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from commentary_studio.app.features.soccer.dialogs import ActionDialog, CaptionDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask, NewTrackTask
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import GOAL, Action, action_of, actions_track, is_unconfirmed
from commentary_studio.core.domain.commentary import Match, Track, Utterance, new_id
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.jobs.lines import Started, generated_track
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.soccer import edits
from commentary_studio.core.soccer.halves import Half, half_of
from commentary_studio.core.soccer.jobs import COMPOSED, CaptionJob

_CONTEXT_MS = 300_000  # How far around an action the captioner is told what else is said.
_RUN_UP_MS = 3000  # An action that is to be confirmed is shown from this long before.


class _OfferTask(ModelTask):
    """Puts the lines for a few actions into the track that already commentates on them."""

    _success = "Brought up to date"

    def __init__(
        self,
        session: Session,
        jobs: Jobs,
        job: CaptionJob,
        video_id: str,
        *,
        track_id: str,
        gesture: str,
        show: Callable[[Utterance], None],
    ) -> None:
        super().__init__(session, jobs, job)
        self._video_id = video_id
        self._track_id = track_id
        self._gesture = gesture
        self._show = show
        self._new_track = Track("")  # For a video that has no such track yet.

    def _begin(self, event: Started) -> None:
        self._new_track = generated_track(event.origin, ())

    def _take(self, line: Utterance) -> None:
        session = self._session
        contents = session.contents
        session.settling.emit()
        if self._video_id not in contents or not edits.is_current(contents, line):
            return
        edit = edits.take_offered(contents, self._video_id, self._track_id, self._new_track, line)
        session.do(edit, self._gesture)
        if displaced := edits.displaced_by(line, edit):
            self._remark = (
                f"It takes the place of “{displaced[0].text}”, which would be cut off. Undo brings that back."
            )
        is_in_view = session.video is not None and session.video.id == self._video_id
        if is_in_view and self._lines_taken == 0 and line.id in contents:
            self._show(line)


@dataclass(kw_only=True, eq=False)
class SoccerCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    is_typing: Callable[[], bool]
    side: str = field(default="home", init=False)  # Whose the next marked action is.
    offered_id: str = field(default="", init=False)  # The line that was last selected for the user, and not by them.
    _track_id: str = field(default="", init=False)  # The track of soccer lines that was last selected.

    def __post_init__(self) -> None:
        self.session.selection_changed.connect(self._follow_track)
        self.session.did.connect(self._follow_moves)

    @property
    def action(self) -> Action | None:
        """The selected action, or the one that the selected line tells of."""
        line = self.session.line
        if line is None or self.session.track is None:
            return None
        if self._track.kind == "actions":
            return action_of(line)
        action_id = details_of(line).action_id
        return action_of(self._contents.line(action_id)) if action_id and action_id in self._contents else None

    def choose_side(self, side: str) -> None:
        self.side = side

    def mark(self, label: str) -> None:
        side = "" if label == "Ball out of play" else self.side
        action = Action(self.playback.position_ms, label, side)
        gesture = new_id()
        self.session.do(edits.add_action(self._contents, self._video, action), gesture)
        self._offer_lines([action.id], gesture, action)

    def change_action(self) -> None:
        before = self.action
        gesture = new_id()
        assert before
        dialog = ActionDialog(self.dialogs.parent, before, self._video.match or Match())
        if dialog.ask():
            after = replace(before, label=dialog.label.currentData(), side=dialog.side.currentData())
            self.session.do(edits.change_action(self._contents, after), gesture)
            self._offer_lines([after.id], gesture, before, after)

    def delete_actions(self, lines: Sequence[Utterance]) -> None:
        gesture = new_id()
        self.session.do(edits.delete_actions(self._contents, self._video, lines), gesture)
        self._offer_lines([], gesture, *filter(None, map(action_of, lines)))

    def judge(self, *, is_right: bool) -> None:
        """Confirms or rejects the selected actions, and goes on to the next that is unconfirmed."""
        track = self._track
        lines = self.session.selected
        gesture = new_id()
        changed = [line for line in lines if (line.review == "rejected") == is_right]
        self.session.do(edits.judge_actions(self._contents, self._video, lines, is_right=is_right), gesture)
        actions = [own for line in changed if (own := action_of(replace(line, review="accepted"), or_marker=True))]
        if edits.commentary_track(self._video):
            restored = [action.id for action in actions if is_right]
            self._offer_lines(restored, gesture, *actions, selects=False, on_every_track=True)
        self.go_to_unconfirmed(track.id, after_ms=lines[-1].start_ms)

    def go_to_unconfirmed(self, track_id: str, after_ms: int = 0) -> None:
        waiting = list(filter(is_unconfirmed, self._contents.track(track_id).utterances))
        if line := min(waiting, key=lambda line: line.start_ms < after_ms, default=None):
            self.session.select(track_id, [line.id])
            self.playback.seek(max(0, line.start_ms - _RUN_UP_MS))
            self.session.say(f"{counted(len(waiting), 'action')} to confirm. V confirms this one, and X rejects it.")
        else:
            self.session.say("No action is left to confirm. Ctrl+G writes the commentary.")

    def regenerate(self) -> None:
        check_unlocked(self._track)
        action_ids = (details_of(line).action_id for line in self.session.selected)
        self._offer_lines(list(filter(None, action_ids)), new_id())

    def name_player(self) -> None:
        action = self.action
        line = self._line
        half, _ = self._half()
        assert action
        squads = {"home": half.match.home_players, "away": half.match.away_players}
        names = squads.get(action.side, (*squads["home"], *squads["away"]))
        player = self.dialogs.one_or_typed("Name the player", "Pick from the line-up, or type a name", names)
        if player and origin_of(self._track).soccer_model == COMPOSED and is_replaceable(line):
            gesture = new_id()
            self.session.do(edits.name_action(self._contents, action, player), gesture)
            self._offer_lines([action.id], gesture, action)
        elif player:
            self.session.do(edits.name_player(self._contents, half, action, line, player))

    def generate(self, model: str = "") -> None:
        dialog = CaptionDialog(self.dialogs.parent, self._video, model)
        if not dialog.ask():
            return
        half, warning = self._half(dialog.source.currentData())
        if warning:
            self.session.notify(warning)
        job = CaptionJob(
            half,
            model=dialog.model.currentData(),
            talkativeness=dialog.talkativeness.value() / 10,
            details=dialog.details.isChecked(),
            seed=dialog.seed.value(),
        )
        self.start(job)

    def start(self, job: CaptionJob | None = None) -> None:
        if job is None:
            half, _ = self._half()
            job = CaptionJob(half)
        if self.session.track:  # With no line selected, the new track becomes the current one.
            self.session.select(self._track.id)
        NewTrackTask(self.session, self.jobs, job, self._video.id, self.preferences.voice).start()

    def _half(self, track_name: str | None = None) -> tuple[Half, str]:
        return half_of(self._video, self._contents.videos, actions_track(self._video, track_name))

    def _follow_track(self) -> None:
        if (track := self.session.track) and origin_of(track).soccer_model:
            self._track_id = track.id

    def _follow_moves(self, edit: Edit, gesture: str) -> None:
        if self.session.video and (passing := edits.reordered(self._contents, self._video, edit)):
            self._offer_lines([], gesture, *passing)

    def _offer_lines(
        self, action_ids: list[str], gesture: str, *changed: Action, selects: bool = True, on_every_track: bool = False
    ) -> None:
        """An action that comes or goes changes the scores and counts in the lines after it, on every track."""
        chosen = edits.commentary_track(self._video, self._track_id) or Track("")
        half, warning = self._half()
        for track in (*(own for own in edits.commentary_tracks(self._video) if own.id != chosen.id), chosen):
            asked = action_ids if track is chosen or on_every_track else []
            wanted = (*asked, *edits.outdated(track.utterances, changed))
            if not wanted:
                continue
            if warning and track is chosen and any(action.label == GOAL for action in changed):
                self.session.notify(warning)
            job = _job_for_actions(half, track, wanted)
            show = self._select_offered if selects and asked else lambda line: None
            task = _OfferTask(
                self.session, self.jobs, job, self._video.id, track_id=track.id, gesture=gesture, show=show
            )
            task.start()

    def _select_offered(self, line: Utterance) -> None:
        if not self.is_typing():
            self.offered_id = line.id
            self.session.select(self._contents.parent_id(line.id), [line.id])


def _job_for_actions(half: Half, track: Track, wanted: tuple[str, ...]) -> CaptionJob:
    """Asks for lines in the manner of those on `track`, but unlike the ones near them."""
    times = [action.time_ms for action in half.actions if action.id in wanted] or [0]
    near = [line for line in track.utterances if min(times) - _CONTEXT_MS <= line.start_ms <= max(times) + _CONTEXT_MS]
    origin = origin_of(track)
    return CaptionJob(
        half,
        model=origin.soccer_model or COMPOSED,
        details=bool(origin.details),
        seed=random.randrange(2**31),
        wanted=wanted,
        said=tuple(line for line in near if details_of(line).action_id not in wanted),
        replaced=tuple(line for line in near if details_of(line).action_id in wanted),
    )
