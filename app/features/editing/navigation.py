"""Going from line to line, and playing one."""

from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.app.features.editing.line_editor import LineEditor
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.playback import Playback
from commentary_studio.core.domain.commentary import Utterance


@dataclass(kw_only=True, eq=False)
class NavigationCommands(Commands):
    playback: Playback
    editor: LineEditor

    def __post_init__(self) -> None:
        self.session.selection_changed.connect(self._follow_loop)
        self.session.edited.connect(self._follow_loop)

    def step(self, direction: int) -> None:
        if lines := self._beyond(direction):
            self._go_to(lines[0])

    def next_flagged(self) -> None:
        flags = self.session.diagnostics.flags(self._track)
        flagged = next((line for line in (*self._beyond(1), *self._track.utterances) if line.id in flags), None)
        if flagged:
            self._go_to(flagged)
        self.session.messages.say(flags[flagged.id] if flagged else "No line of this track is flagged.")

    def replay(self) -> None:
        if line := self._line_in_hand():
            self.playback.seek(line.start_ms)
            self.playback.play(until_ms=line.end_ms)

    def toggle_loop(self) -> None:
        if self.playback.loop:
            self.playback.set_loop(None)
        elif line := self._line_in_hand():
            self.session.select(self._track.id, [line.id])
            self.playback.set_loop((line.start_ms, line.end_ms))
            self.playback.play()

    def _follow_loop(self) -> None:
        if self.playback.loop:
            line = self.session.line
            self.playback.set_loop((line.start_ms, line.end_ms) if line else None)

    def _line_in_hand(self) -> Utterance | None:
        begun = [line for line in self._track.utterances if line.start_ms <= self.playback.position_ms]
        nearest = begun[-1] if begun else next(iter(self._track.utterances), None)
        return self.session.line or nearest

    def _beyond(self, direction: int) -> Sequence[Utterance]:
        """The lines after or before the selected one, nearest first; or the playhead, if it has gone elsewhere."""
        lines = self.session.listed[::direction]
        line = self.session.line
        now = self.playback.position_ms
        if line and (self.editor.box.hasFocus() or line.start_ms <= now <= line.end_ms):
            return lines[lines.index(line) + 1 :]
        return [other for other in lines if (other.start_ms >= now) == (direction > 0)]

    def _go_to(self, line: Utterance) -> None:
        self.session.select(self._track.id, [line.id])
        self.playback.seek(line.start_ms)
