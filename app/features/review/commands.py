"""Correcting a track from the keyboard: hear a line, mend it, accept it, and on to the next."""

from collections.abc import Callable
from dataclasses import dataclass

from commentary_studio.app.features.review.fillers_dialog import FillersDialog
from commentary_studio.app.features.review.line_player import LinePlayer
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import ANNOTATE
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.review import edits
from commentary_studio.core.review.fillers import knows_fillers, without_fillers
from commentary_studio.core.review.states import (
    DOUBTFUL,
    VideoState,
    awaits_review,
    first_unreviewed,
    is_under_review,
    language_of,
    video_state,
)
from commentary_studio.core.teamwork.assignment import Assignment

_SETTING = "correcting"
_HINT = "Enter accepts a line and moves on; Tab plays or pauses it."


@dataclass(kw_only=True, eq=False)
class ReviewCommands(Commands):
    playback: Playback
    dialogs: Dialogs
    edit_text: Callable[[], None]

    def __post_init__(self) -> None:
        self._player = LinePlayer(self.session, self.playback, is_wanted=lambda: self.correcting)

    @property
    def correcting(self) -> bool:
        return self.session.workspace == ANNOTATE and bool(self.session.project.setting(_SETTING))

    def toggle(self) -> None:
        self.session.project.store_setting(_SETTING, not self.correcting)
        self.session.show_workspace(ANNOTATE)
        if not self.correcting:
            return
        listed = self.session.listed
        unreviewed = (line for line in listed if awaits_review(self._track, line))
        if line := self.session.line or next(unreviewed, None) or next(iter(listed), None):
            self._go_to(self._track, line)
            self._player.play_soon()
        self.session.messages.say(_HINT)

    def resume(self) -> None:
        """Goes to where the correcting of a video stopped, as it opens."""
        if self.session.track and (waiting := first_unreviewed((self._track, *self._video.tracks))):
            self._go_to_silently(*waiting)

    def invite(self, track_id: str) -> None:
        """Starts correcting a track that was just transcribed, unless the user has gone on to something else."""
        track = self.session.track
        is_busy = self.playback.playing or self.session.is_recording or self.session.selection
        if is_busy or track is None or track.id != track_id:
            return
        if waiting := first_unreviewed([track]):
            self.session.project.store_setting(_SETTING, True)
            self.session.show_workspace(ANNOTATE)
            self._go_to_silently(*waiting)
            self.session.messages.say(f"Transcribed. {_HINT}")

    def listen(self) -> None:
        self._player.toggle(self._line)

    def accept(self) -> None:
        """Passing over a rejected line leaves it so."""
        if not self._track.locked:
            lines = [line for line in self.session.selected if line.review != "rejected"]
            self.session.do(edits.accept(self._contents, lines))
        self._advance()

    def reject(self) -> None:
        lines = self.session.selected
        if all(line.review == "rejected" for line in lines):
            self.session.do(edits.set_review(self._contents, lines, "unreviewed", "Restore"))
        else:
            self.session.do(edits.set_review(self._contents, lines, "rejected", "Reject"))
            self._advance()

    def mark_unreviewed(self) -> None:
        self.session.do(edits.set_review(self._contents, self.session.selected, "unreviewed", "Mark unreviewed"))

    def remove_fillers(self) -> None:
        check_unlocked(self._track)
        language = language_of(self._track)
        if not knows_fillers(language):
            raise StudioError(f"There is no list of fillers for this track's language ({language}).")
        lines = self.session.selected if len(self.session.selection) > 1 else self._track.utterances
        cleaned = [(line, without_fillers(line.text, language)) for line in lines if line.review != "rejected"]
        changes = [(line, text) for line, text in cleaned if text != line.text]
        if not changes:
            self.session.messages.say("No fillers were found.")
            return
        dialog = FillersDialog(self.dialogs.parent, changes)
        if dialog.ask():
            self.session.do(edits.remove_fillers(self._contents, dialog.chosen))

    def next_unfinished(self) -> None:
        videos = self._contents.videos
        here = [video.id for video in videos].index(self._video.id)
        found = next(filter(self._has_work, videos[here + 1 :] + videos[: here + 1]), None)
        if found is None:
            wanted = self.session.filter_name.lower()
            self.session.messages.say(
                f"No line is left in the list “{wanted}”." if wanted else "Every video is finished."
            )
            return
        self.session.show_video(found.id)
        if self.session.filter_name:
            self._go_to(*self._matching(found)[0])
        elif waiting := first_unreviewed(found.tracks):
            self._go_to(*waiting)
            self._player.play_soon()
        else:
            self.session.messages.say(f"{found.name}: {self._state_of(found).text.lower()}. Ctrl+R records.")

    def _state_of(self, video: Video) -> VideoState:
        return video_state(self._contents, video, Assignment.of(self.session.project).rounds)

    def _has_work(self, video: Video) -> bool:
        if self.session.filter_name:
            return bool(self._matching(video))
        return video.id != Assignment.of(self.session.project).example_video_id and not self._state_of(video).finished

    def _matching(self, video: Video) -> list[tuple[Track, Utterance]]:
        any_track = self.session.filter_name == DOUBTFUL  # A doubt is work, though nobody has begun on its track.
        tracks = (track for track in video.tracks if (any_track or is_under_review(track)) and not track.hidden)
        return [(track, line) for track in tracks for line in track.utterances if self.session.passes_filter(line)]

    def _advance(self) -> None:
        listed = self.session.listed
        later = listed[listed.index(self.session.selected[-1]) + 1 :]
        if later:
            self._go_to(self._track, later[0])
        elif not self.session.filter_name and (waiting := first_unreviewed((self._track, *self._video.tracks))):
            self._go_to(*waiting)
        else:
            self.session.messages.say("That was the last line. Ctrl+J goes to the next unfinished video.")

    def _go_to(self, track: Track, line: Utterance) -> None:
        self.session.select(track.id, [line.id])
        self.playback.seek(line.start_ms)
        if self.correcting:
            self.edit_text()

    def _go_to_silently(self, track: Track, line: Utterance) -> None:
        self._player.keep_quiet_for(line)
        self._go_to(track, line)
