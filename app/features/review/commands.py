"""Correcting a track from the keyboard: hear a line, mend it, accept it, and on to the next."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from commentary_studio.app.features.review.fillers_dialog import FillersDialog
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.review import edits
from commentary_studio.core.review.fillers import UNINTELLIGIBLE, knows_fillers, without_fillers
from commentary_studio.core.review.states import (
    DOUBTFUL,
    VideoState,
    first_unreviewed,
    is_under_review,
    language_of,
    note_of,
    video_state,
)
from commentary_studio.core.teamwork.assignment import Assignment

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

_SETTING = "correcting"
_LEAD_IN_MS, _TAIL_MS = 300, 150  # The sound device takes a moment to start, and a word's edges are not exact.
_HINT = "Enter accepts a line and moves on; Tab plays or pauses it."


class ReviewingCommands(Commands):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._entered_id = ""
        self._hearing: tuple[int, int] | None = None
        # After whatever selected the line has moved the playhead too.
        self._soon = QTimer(self._session, singleShot=True, interval=0)
        self._soon.timeout.connect(self._hear_line)
        self._session.selection_changed.connect(self._on_selection)
        self._session.leaving_video.connect(self._soon.stop)
        self._playback.moved.connect(self._stop_after_line)
        self._playback.changed.connect(self._forget_if_paused)

    @property
    def correcting(self) -> bool:
        return bool(self._session.project.setting(_SETTING))

    def toggle(self) -> None:
        self._session.project.store_setting(_SETTING, not self.correcting)
        if self.correcting:
            lines = self._session.listed
            line = self._session.line or next(
                (u for u in lines if u.review == "unreviewed"), lines[0] if lines else None
            )
            if line:
                self._enter(self._track, line)
                self._soon.start()
            self._window.status.say(_HINT)

    def resume(self) -> None:
        """On opening a video: to where its correcting stopped."""
        tracks = (self._track, *self._video.tracks) if self._session.track else ()
        if self._window.script_is_in_front and (waiting := first_unreviewed(tracks)):
            self._enter(*waiting, silently=True)

    def invite(self, track_id: str) -> None:
        """After transcribing, unless the user has gone on to something else."""
        session = self._session
        is_free = not (self._playback.playing or self._window.recorder.active or session.selection)
        if (
            is_free
            and session.track
            and session.track.id == track_id
            and (waiting := first_unreviewed([session.track]))
        ):
            session.project.store_setting(_SETTING, True)
            self._enter(*waiting, silently=True)
            self._window.status.say(f"Transcribed. {_HINT}")

    def on_enter(self) -> None:
        self._window.menus.actions["accept" if self.correcting else "next_line"].trigger()

    def accept(self) -> None:
        """Passing over a rejected line leaves it so."""
        if not self._track.locked:
            lines = [line for line in self._session.selected if line.review != "rejected"]
            self._session.do(edits.accept(self._contents, lines))
        self._advance()

    def reject(self) -> None:
        lines = self._session.selected
        if all(line.review == "rejected" for line in lines):
            self._session.do(edits.set_review(self._contents, lines, "unreviewed", "Restore"))
        else:
            self._session.do(edits.set_review(self._contents, lines, "rejected", "Reject"))
            self._advance()

    def mark_unreviewed(self) -> None:
        self._session.do(edits.set_review(self._contents, self._session.selected, "unreviewed", "Mark unreviewed"))

    def edit_note(self) -> None:
        check_unlocked(self._track)
        line = self._line
        note = dialogs.text(self._window, "Note", "A note on this line", note_of(line), may_be_empty=True)
        if note is not None and line.id in self._contents:
            self._session.do(edits.set_note(self._contents, self._contents.line(line.id), note))

    def insert_unintelligible(self) -> None:
        check_unlocked(self._track)
        if not self._window.script.editor.box.hasFocus():
            self._window.lines.edit_text()
        self._window.script.editor.box.insert_word(UNINTELLIGIBLE)

    def remove_fillers(self) -> None:
        check_unlocked(self._track)
        language = language_of(self._track)
        if not knows_fillers(language):
            raise StudioError(f"There is no list of fillers for this track's language ({language}).")
        lines = self._session.selected if len(self._session.selection) > 1 else self._track.utterances
        cleaned = [(line, without_fillers(line.text, language)) for line in lines if line.review != "rejected"]
        if not (changes := [(line, text) for line, text in cleaned if text != line.text]):
            self._window.status.say("No fillers were found.")
        elif (dialog := FillersDialog(self._window, changes)).ask():
            self._session.do(edits.remove_fillers(self._contents, dialog.chosen))

    def check_spelling(self) -> None:
        self._window.show_script()
        if not self._window.script.editor.spelling.offer_next():
            self._window.status.say("No word of this track is misspelt.")

    def listen(self) -> None:
        line, now = self._line, self._playback.position_ms
        if self._playback.playing:
            self._playback.pause()
        else:
            self._hear_line(now - _LEAD_IN_MS if line.start_ms < now < line.end_ms else None)

    def next_unfinished(self) -> None:
        videos = self._contents.videos
        here = [video.id for video in videos].index(self._video.id)
        found = next(filter(self._has_work, videos[here + 1 :] + videos[: here + 1]), None)
        if found is None:
            wanted = self._session.filter_name.lower()
            self._window.status.say(
                f"No line is left in the list “{wanted}”." if wanted else "Every video is finished."
            )
            return
        self._session.show_video(found.id)
        if self._session.filter_name:
            self._enter(*self._matching(found)[0])
        elif waiting := first_unreviewed(found.tracks):
            self._enter(*waiting)
            self._soon.start()
        else:
            self._window.status.say(f"{found.name}: {self._state_of(found).text.lower()}. Ctrl+R records.")

    def _state_of(self, video: Video) -> VideoState:
        return video_state(self._contents, video, Assignment.of(self._session.project).rounds)

    def _has_work(self, video: Video) -> bool:
        if self._session.filter_name:
            return bool(self._matching(video))
        return video.id != Assignment.of(self._session.project).example_video_id and not self._state_of(video).finished

    def _matching(self, video: Video) -> list[tuple[Track, Utterance]]:
        any_track = self._session.filter_name == DOUBTFUL  # A doubt is work, though nobody has begun on its track.
        tracks = (track for track in video.tracks if (any_track or is_under_review(track)) and not track.hidden)
        return [(track, line) for track in tracks for line in track.utterances if self._session.passes_filter(line)]

    def _advance(self) -> None:
        listed = self._session.listed
        later = listed[listed.index(self._session.selected[-1]) + 1 :]
        if later:
            self._enter(self._track, later[0])
        elif not self._session.filter_name and (waiting := first_unreviewed((self._track, *self._video.tracks))):
            self._enter(*waiting)
        else:
            self._window.status.say("That was the last line. Ctrl+J goes to the next unfinished video.")

    def _enter(self, track: Track, line: Utterance, *, silently: bool = False) -> None:
        self._entered_id = line.id if silently else self._entered_id
        self._session.select(track.id, [line.id])
        self._playback.seek(line.start_ms)
        if self.correcting:
            self._window.lines.edit_text()

    def _on_selection(self) -> None:
        line = self._session.line
        if line and line.id != self._entered_id and self.correcting:
            self._soon.start()
        self._entered_id = line.id if line else ""

    def _hear_line(self, from_ms: int | None = None) -> None:
        line = self._session.line
        if line and self.correcting and not self._window.recorder.active:
            self._hearing = None
            self._playback.seek(line.start_ms - _LEAD_IN_MS if from_ms is None else from_ms)
            self._playback.play()
            self._hearing = line.start_ms - _LEAD_IN_MS, line.end_ms + _TAIL_MS

    def _stop_after_line(self, position_ms: int) -> None:
        """Watches the playhead, as a click on the line seeks, and a seek ends any limit that playback was given."""
        if self._hearing and not self._hearing[0] <= position_ms < self._hearing[1]:
            has_run_out, self._hearing = 0 <= position_ms - self._hearing[1] < 1000, None
            if has_run_out and not self._playback.loop:
                self._playback.pause()

    def _forget_if_paused(self) -> None:
        if not self._playback.playing:
            self._hearing = None
