"""Editing lines, and going from one to another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.commentary import Track, Utterance, new_id

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow


class LineCommands(Commands):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self.copied: list[Utterance] = []
        self._session.selection_changed.connect(self._follow_loop)
        self._session.edited.connect(self._follow_loop)

    def add(self) -> None:
        gesture = new_id()
        self._ensure_track(gesture)
        self._session.do(
            line_edits.add_line(self._contents, self._track.id, self._playback.position_ms), gesture, select=True
        )
        self.edit_text()

    def edit_text(self) -> None:
        if self._track.kind == "actions" and self._window.soccer.action:
            self._window.soccer.change_action()
            return
        self._window.show_script()
        self._window.script.editor.begin_typing()

    def delete(self) -> None:
        if self._track.kind == "actions":
            self._window.soccer.delete_actions(self._session.selected)
        else:
            self._session.do(line_edits.delete_lines(self._contents, self._session.selected))

    def split(self) -> None:
        """At the text cursor while typing, and at the playhead if that is inside the line."""
        line, now = self._line, self._playback.position_ms
        at_ms = now if line.start_ms < now < line.end_ms else None
        cursor = self._window.script.editor.cursor_character()
        at_character = cursor if cursor and cursor < len(line.text) else None
        edit = line_edits.split_line(self._contents, line, at_ms=at_ms, at_character=at_character)
        self._session.do(edit)
        self._session.select(self._track.id, [edit.after[-1].item.id])

    def merge(self) -> None:
        """The selected lines, or the one selected line with the next."""
        lines = self._session.selected
        if len(lines) == 1:
            lines = list(self._track.utterances[self._track.utterances.index(lines[0]) :][:2])
        if len(lines) == 1:
            raise StudioError("This is the last line, so there is none after it to merge with.")
        self._session.do(line_edits.merge_lines(self._contents, lines), select=True)

    def set_start(self) -> None:
        self._session.do(line_edits.set_start(self._contents, self._line, self._playback.position_ms))

    def set_end(self) -> None:
        self._session.do(line_edits.set_end(self._contents, self._line, self._playback.position_ms))

    def nudge(self, by_ms: int) -> None:
        lines = self._session.selected
        self._session.do(line_edits.shift_lines(self._contents, lines, max(by_ms, -lines[0].start_ms)))

    def copy(self) -> None:
        self.copied = self._session.selected

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        gesture, by_ms = new_id(), self._playback.position_ms - self.copied[0].start_ms
        self._ensure_track(gesture)
        self._session.do(
            line_edits.copy_lines(self._contents, self.copied, self._track.id, by_ms), gesture, select=True
        )

    def copy_to_track(self) -> None:
        lines, others = self._session.selected, [track for track in self._video.tracks if track is not self._track]
        choices = [f"{number}. {track.name}" for number, track in enumerate(others, 1)]
        index = dialogs.one_of(
            self._window, "Copy to track", "Copy the lines, at their own times, to", [*choices, "A new track"]
        )
        if index is not None:
            gesture, target = new_id(), others[index] if index < len(others) else Track("Written", kind="written")
            if index == len(others):
                self._session.do(
                    library_edits.add_tracks(self._contents, self._video.id, [target], "Copy lines"), gesture
                )
            self._session.do(line_edits.copy_lines(self._contents, lines, target.id), gesture, select=True)

    def select_all(self) -> None:
        self._session.select(self._track.id, [line.id for line in self._session.listed])

    def step(self, direction: int) -> None:
        self._go_to(self._beyond(direction)[:1])

    def next_flagged(self) -> None:
        flags = self._session.flags(self._track)
        flagged = [line for line in (*self._beyond(1), *self._track.utterances) if line.id in flags]
        self._go_to(flagged[:1])
        self._window.status.say(flags[flagged[0].id] if flagged else "No line of this track is flagged.")

    def replay(self) -> None:
        if line := self._line_in_hand():
            self._playback.seek(line.start_ms)
            self._playback.play(until_ms=line.end_ms)

    def toggle_loop(self) -> None:
        if self._playback.loop:
            self._playback.set_loop(None)
        elif line := self._line_in_hand():
            self._session.select(self._track.id, [line.id])
            self._playback.set_loop((line.start_ms, line.end_ms))
            self._playback.play()

    def _follow_loop(self) -> None:
        if self._playback.loop:
            line = self._session.line
            self._playback.set_loop((line.start_ms, line.end_ms) if line else None)

    def _line_in_hand(self) -> Utterance | None:
        begun = [line for line in self._track.utterances if line.start_ms <= self._playback.position_ms]
        return self._session.line or (begun[-1] if begun else next(iter(self._track.utterances), None))

    def _beyond(self, direction: int) -> Sequence[Utterance]:
        """The lines after or before the selected one, nearest first; or the playhead, if it has gone elsewhere."""
        lines, line, now = self._session.listed[::direction], self._session.line, self._playback.position_ms
        if line and (self._window.script.editor.box.hasFocus() or line.start_ms <= now <= line.end_ms):
            return lines[lines.index(line) + 1 :]
        return [other for other in lines if (other.start_ms >= now) == (direction > 0)]

    def _go_to(self, lines: Sequence[Utterance]) -> None:
        for line in lines:
            self._session.select(self._track.id, [line.id])
            self._playback.seek(line.start_ms)

    def _ensure_track(self, gesture: str) -> None:
        if self._session.track is None or self._track.kind == "actions":
            edit = library_edits.add_tracks(
                self._contents, self._video.id, [Track("Written", kind="written")], "Add line"
            )
            self._session.do(edit, gesture, select=True)
