"""Editing lines."""

from collections.abc import Callable
from dataclasses import dataclass, field

from commentary_studio.app.features.editing.line_editor import LineEditor
from commentary_studio.app.features.editing.track_commands import written_track
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.playback import Playback
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.actions import action_of
from commentary_studio.core.domain.commentary import Utterance, new_id
from commentary_studio.core.review.fillers import UNINTELLIGIBLE


@dataclass(kw_only=True, eq=False)
class LineCommands(Commands):
    playback: Playback
    dialogs: Dialogs
    editor: LineEditor
    show_script: Callable[[], None]
    change_action: Callable[[], None]
    copied: list[Utterance] = field(default_factory=list, init=False)

    def add(self) -> None:
        self.add_at(self.playback.position_ms)

    def add_at(self, start_ms: int) -> None:
        gesture = new_id()
        self._ensure_track(gesture)
        track = self._track
        edit = line_edits.add_line(self._contents, track.id, start_ms, self.session.diagnostics.quiet(track))
        self.session.do(edit, gesture)
        self.session.select(track.id, [edit.after[-1].item.id])
        if not self.playback.playing and self._line.start_ms != self.playback.position_ms:
            self.playback.seek(self._line.start_ms)
        self.edit_text()

    def edit_text(self) -> None:
        if self._track.kind == "actions" and action_of(self._line):
            self.change_action()
            return
        self.show_script()
        self.editor.begin_typing()

    def delete(self) -> None:
        self.session.do(line_edits.delete_lines(self._contents, self.session.selected))

    def split(self) -> None:
        """At the text cursor while typing, and at the playhead if that is inside the line."""
        line = self._line
        now = self.playback.position_ms
        at_ms = now if line.start_ms < now < line.end_ms else None
        cursor = self.editor.cursor_character()
        at_character = cursor if cursor and cursor < len(line.text) else None
        edit = line_edits.split_line(self._contents, line, at_ms=at_ms, at_character=at_character)
        self.session.do(edit)
        self.session.select(self._track.id, [edit.after[-1].item.id])

    def merge(self) -> None:
        """The selected lines, or the one selected line with the next."""
        lines = self.session.selected
        if len(lines) == 1:
            index = self._track.utterances.index(lines[0])
            lines = list(self._track.utterances[index : index + 2])
        if len(lines) == 1:
            raise StudioError("This is the last line, so there is none after it to merge with.")
        self.session.do(line_edits.merge_lines(self._contents, lines), select=True)

    def set_start(self) -> None:
        self.session.do(line_edits.set_start(self._contents, self._line, self.playback.position_ms))

    def set_end(self) -> None:
        self.session.do(line_edits.set_end(self._contents, self._line, self.playback.position_ms))

    def nudge(self, by_ms: int) -> None:
        lines = self.session.selected
        self.session.do(line_edits.shift_lines(self._contents, lines, max(by_ms, -lines[0].start_ms)))

    def copy(self) -> None:
        self.copied = self.session.selected

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        gesture = new_id()
        by_ms = self.playback.position_ms - self.copied[0].start_ms
        self._ensure_track(gesture)
        self.session.do(line_edits.copy_lines(self._contents, self.copied, self._track.id, by_ms), gesture, select=True)

    def copy_to_track(self) -> None:
        lines = self.session.selected
        others = [track for track in self._video.tracks if track is not self._track]
        choices = [f"{number}. {track.name}" for number, track in enumerate(others, 1)]
        index = self.dialogs.one_of(
            "Copy to track", "Copy the lines, at their own times, to", [*choices, "A new track"]
        )
        if index is None:
            return
        gesture = new_id()
        if index < len(others):
            target = others[index]
        else:
            target = written_track()
            self.session.do(library_edits.add_tracks(self._contents, self._video.id, [target], "Copy lines"), gesture)
        self.session.do(line_edits.copy_lines(self._contents, lines, target.id), gesture, select=True)

    def select_all(self) -> None:
        self.session.select(self._track.id, [line.id for line in self.session.listed])

    def insert_unintelligible(self) -> None:
        line_edits.check_unlocked(self._track)
        if not self.editor.box.hasFocus():
            self.edit_text()
        self.editor.box.insert_word(UNINTELLIGIBLE)

    def check_spelling(self) -> None:
        self.show_script()
        if not self.editor.spelling.offer_next():
            self.session.messages.say("No word of this track is misspelt.")

    def _ensure_track(self, gesture: str) -> None:
        if self.session.track is None or self._track.kind == "actions":
            edit = library_edits.add_tracks(self._contents, self._video.id, [written_track()], "Add line")
            self.session.do(edit, gesture, select=True)
