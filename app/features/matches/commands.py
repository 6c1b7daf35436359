"""Marking a match's actions, and the lines that they get."""

from collections.abc import Callable
from dataclasses import dataclass, field

from commentary_studio.app.features.matches.dialogs import ActionDialog, CaptionDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask, NewTrackTask
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import Action, action_of, actions_track, is_unconfirmed
from commentary_studio.core.domain.commentary import Match, Track, Utterance, new_id
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.jobs.lines import Started, generated_track
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.sports import edits, retelling
from commentary_studio.core.sports.halves import Half, half_of
from commentary_studio.core.sports.jobs import COMPOSED, CaptionJob
from commentary_studio.core.sports.marks import mark_of, parse_mark
from commentary_studio.core.sports.sport import sport_of
from commentary_studio.core.sports.stories import story_of

_RUN_UP_MS = 3000  # An action that is to be confirmed is shown from this long before.


class _OfferTask(ModelTask):
    """Puts a captioner's lines for a few actions into the track that already commentates on them."""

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
        edit = edits.take_offered(contents, self._video_id, self._track_id, self._new_track, [line])
        session.do(edit, self._gesture)
        self._remark = _remark_on(edit) or self._remark
        is_in_view = session.video is not None and session.video.id == self._video_id
        if is_in_view and self._lines_taken == 0 and line.id in contents:
            self._show(line)


@dataclass(kw_only=True, eq=False)
class MarkCommands(Commands):
    playback: Playback
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    is_typing: Callable[[], bool]
    side: str = field(default="home", init=False)  # Whose the next marked action is.
    offered_id: str = field(default="", init=False)  # The line that was last selected for the user, and not by them.
    _track_id: str = field(default="", init=False)  # The track of lines about the match that was last selected.

    def __post_init__(self) -> None:
        self.session.selection_changed.connect(self._follow_track)
        self.session.edit_applied.connect(self._follow_edit)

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

    def mark(self, label: str, who: str = "", time_ms: int | None = None) -> None:
        time_ms = self.playback.position_ms if time_ms is None else time_ms
        self._add(mark_of(label, who, self._video.match or Match(), time_ms, self.side))

    def mark_typed(self, text: str, time_ms: int) -> None:
        self._add(parse_mark(text, self._video.match or Match(), time_ms, self.side))

    def _add(self, action: Action) -> None:
        gesture = new_id()
        self.session.do(edits.add_action(self._contents, self._video, action), gesture)
        self._offer_lines([action.id], gesture)
        half, warning = self._half()
        if warning and sport_of(half.match).actions[action.label].points:
            self.session.messages.notify(warning)

    def change_action(self) -> None:
        before = self.action
        gesture = new_id()
        assert before
        dialog = ActionDialog(self.dialogs.parent, before, self._video.match or Match())
        if dialog.ask():
            track = edits.commentary_track(self._video, self._track_id) or Track("")
            has_line = any(details_of(line).action_id == before.id for line in track.utterances)
            self.session.do(edits.change_action(self._contents, dialog.action), gesture)
            if not has_line:
                self._offer_lines([before.id], gesture)

    def judge(self, *, is_right: bool) -> None:
        """Confirms or rejects the selected actions, and goes on to the next that is unconfirmed."""
        track = self._track
        lines = self.session.selected
        gesture = new_id()
        restored = [line.id for line in lines if is_right and line.review == "rejected"]
        self.session.do(edits.judge_actions(self._contents, lines, is_right=is_right), gesture)
        for own in edits.commentary_tracks(self._video) if restored else ():
            self._write(own, restored, gesture, lambda line: None)
        self.go_to_unconfirmed(track.id, after_ms=lines[-1].start_ms)

    def go_to_unconfirmed(self, track_id: str, after_ms: int = 0) -> None:
        waiting = list(filter(is_unconfirmed, self._contents.track(track_id).utterances))
        if line := min(waiting, key=lambda line: line.start_ms < after_ms, default=None):
            self.session.select(track_id, [line.id])
            self.playback.seek(max(0, line.start_ms - _RUN_UP_MS))
            self.session.messages.say(
                f"{counted(len(waiting), 'action')} to confirm. V confirms this one, and X rejects it."
            )
        else:
            self.session.messages.say("No action is left to confirm. Ctrl+G writes the commentary.")

    def regenerate(self) -> None:
        check_unlocked(self._track)
        action_ids = [own for line in self.session.selected if (own := details_of(line).action_id)]
        if not action_ids:
            raise StudioError(
                "This line tells of no action. Choose one of its alternatives, or generate the track again."
            )
        self._offer_lines(action_ids, new_id())

    def name_player(self) -> None:
        action = self.action
        line = self._line
        half, _ = self._half()
        assert action
        squads = {"home": half.match.home_players, "away": half.match.away_players}
        names = squads.get(action.side, (*squads["home"], *squads["away"]))
        player = self.dialogs.one_or_typed("Name the player", "Pick from the line-up, or type a name", names)
        if player and _is_composed(self._track) and is_replaceable(line):
            gesture = new_id()
            self.session.do(edits.name_action(self._contents, action, player), gesture)
            if not details_of(line).tells:  # Any other line has followed the name by itself.
                self._offer_lines([action.id], gesture)
        elif player:
            self.session.do(edits.name_player(self._contents, half, action, line, player))

    def generate(self, model: str = "") -> None:
        dialog = CaptionDialog(self.dialogs.parent, self._video, model)
        if not dialog.ask():
            return
        half, warning = self._half(dialog.source.currentData())
        if warning:
            self.session.messages.notify(warning)
        job = CaptionJob(
            half,
            model=dialog.model.currentData(),
            talkativeness=dialog.talkativeness.value() / 10,
            details=dialog.details.isChecked(),
            two_voices=dialog.two_voices.isChecked(),
            settings=dialog.caller and dialog.caller.set_in(self.preferences.generation),
            notes=self._video.notes,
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

    def _follow_edit(self, edit: Edit, gesture: str) -> None:
        """Whatever changes an action or the teams, the lines that rest on it follow in the same step of Undo."""
        video = self.session.video
        if video is None or not retelling.touches_the_match(video, edit):
            return
        told = [details_of(line).action_id for line in self.session.selected]
        with self.session.messages.reporting():
            for own in retelling.retell_all(self._contents, video, edit):
                self.session.do(own, gesture)
            changed = retelling.changed_actions(video, edit)
            for track in edits.commentary_tracks(self._video):
                if not _is_composed(track) and (wanted := retelling.outdated(track.utterances, changed)):
                    self._write(track, wanted, gesture, lambda line: None)
        if told and told[0] and not self.session.selection:
            self._select_line_of(told[0], self._track_id)

    def _offer_lines(self, action_ids: list[str], gesture: str) -> None:
        self._write(edits.commentary_track(self._video, self._track_id), action_ids, gesture, self._select_offered)

    def _write(self, track: Track | None, wanted: list[str], gesture: str, show: Callable[[Utterance], None]) -> None:
        """A composed line needs no model, and is there at once. With no track, it begins one."""
        video = self._video
        half = retelling.half_for(self._contents, video, track or Track(""), wanted)
        if half is None:
            raise StudioError("The actions that these lines tell of are no longer there.")
        if track and not _is_composed(track):
            job = retelling.job_for(half, track, wanted)
            _OfferTask(self.session, self.jobs, job, video.id, track_id=track.id, gesture=gesture, show=show).start()
            return
        remarks = []
        for edit in retelling.retell(self._contents, video.id, track.id if track else "", wanted):
            self.session.do(edit, gesture)
            remarks.append(_remark_on(edit))
        told = edits.commentary_track(self._video, track.id if track else "") or Track("")
        for line in [own for own in told.utterances if details_of(own).action_id in wanted][:1]:
            show(line)
            warnings = story_of(half).warnings()
            self.session.messages.say(" ".join(filter(None, [f"“{line.text}”", *remarks, *warnings])))

    def _select_line_of(self, action_id: str, track_id: str) -> None:
        lines = self._contents.track(track_id).utterances if track_id in self._contents else ()
        for line in [own for own in lines if details_of(own).action_id == action_id][:1]:
            self._select_offered(line)

    def _select_offered(self, line: Utterance) -> None:
        if not self.is_typing():
            self.offered_id = line.id
            self.session.select(self._contents.parent_id(line.id), [line.id])


def _is_composed(track: Track) -> bool:
    return origin_of(track).soccer_model == COMPOSED


def _remark_on(edit: Edit) -> str:
    displaced = edits.displaced_by(edit)
    return (
        f"It takes the place of “{displaced[0].text}”, which would be cut off. Undo brings that back."
        if displaced
        else ""
    )
