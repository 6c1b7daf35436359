"""When everything happens in an export, whose clock starts with its range and runs on while the picture is held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.line_takes import as_heard
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.core.tts.schedule import BREATH_MS, Slot, hurried, limit_of

_LONGEST_WAIT_MS = 4000


class Hold(NamedTuple):
    at_ms: int  # From the start of the range, not counting earlier holds.
    length_ms: int


class Piece(NamedTuple):
    source_ms: int  # Where it starts in the video.
    output_ms: int
    length_ms: int
    is_held: bool


@dataclass(frozen=True)
class Cut:
    """The part of a video that is exported, and where it waits."""

    start_ms: int
    end_ms: int
    holds: tuple[Hold, ...] = ()
    is_whole: bool = True  # Its range is the whole video.
    clips: tuple[Piece, ...] = ()  # A reel's. The range is then on the clock of these, end to end.

    @property
    def is_untouched(self) -> bool:
        return self.is_whole and not self.holds

    @property
    def length_ms(self) -> int:
        return self.end_ms - self.start_ms + sum(hold.length_ms for hold in self.holds)

    def output_ms(self, source_ms: int, *, is_end: bool = False) -> int:
        """When a moment of the video comes in the export. What ends where the picture is held ends before the hold."""
        at_ms = min(max(source_ms, self.start_ms), self.end_ms) - self.start_ms
        passed = (hold for hold in self.holds if hold.at_ms < at_ms or (hold.at_ms == at_ms and not is_end))
        return at_ms + sum(hold.length_ms for hold in passed)

    def pieces(self) -> Iterator[Piece]:
        for piece in self._with_holds():
            yield from self._in_clips(piece) if self.clips else [piece]

    def _in_clips(self, piece: Piece) -> Iterator[Piece]:
        for clip in self.clips:
            first_ms = max(piece.source_ms, clip.output_ms)
            last_ms = min(piece.source_ms + (1 if piece.is_held else piece.length_ms), clip.output_ms + clip.length_ms)
            if first_ms < last_ms:
                source_ms = clip.source_ms + (0 if clip.is_held else first_ms - clip.output_ms)
                length_ms = piece.length_ms if piece.is_held else last_ms - first_ms
                yield Piece(
                    source_ms, piece.output_ms + first_ms - piece.source_ms, length_ms, piece.is_held or clip.is_held
                )

    def _with_holds(self) -> Iterator[Piece]:
        source_ms = self.start_ms
        output_ms = 0
        for at_ms, held_ms in (*self.holds, Hold(self.end_ms - self.start_ms, 0)):
            played_ms = max(0, min(self.start_ms + at_ms, self.end_ms) - source_ms)
            if played_ms:
                yield Piece(source_ms, output_ms, played_ms, is_held=False)
            source_ms += played_ms
            output_ms += played_ms
            if held_ms:  # The frame that was on show stays, and not the next, which may be of another scene.
                yield Piece(max(self.start_ms, source_ms - 1), output_ms, held_ms, is_held=True)
            output_ms += held_ms


def schedule_with_holds(
    lines: Sequence[Utterance], lengths_ms: Sequence[int], end_ms: int, quiet: Quiet
) -> tuple[list[Slot], tuple[Hold, ...]]:
    """A line that cannot fit is spoken at its own speed, and the video waits where the line's room ends."""
    lines = [as_heard(line) for line in lines]
    slots = []
    holds = []
    held_ms = 0
    for line, following, natural_ms in zip(lines, [*lines[1:], None], lengths_ms, strict=False):
        line = _after_speech(line, following.start_ms if following else end_ms, quiet)
        limit = limit_of(line, line.start_ms, following, end_ms, quiet)
        span = quiet.next_span(line.start_ms)
        is_in_speech = span is not None and span[0] <= line.start_ms
        room_ms = 0 if is_in_speech else max(0, min(limit.aim_ms, end_ms) - line.start_ms)
        moved = shifted(line, held_ms)
        slot = hurried(moved, moved.start_ms, natural_ms, moved.start_ms + room_ms)
        if slot.length_ms > room_ms:
            hold = Hold(line.start_ms + room_ms, natural_ms + BREATH_MS - room_ms)
            holds.append(hold)
            held_ms += hold.length_ms
            slot = Slot(replace(moved, end_ms=moved.start_ms + natural_ms), moved.start_ms, natural_ms, speed=1)
        slots.append(slot)
    return slots, tuple(holds)


def _after_speech(line: Utterance, next_ms: int, quiet: Quiet) -> Utterance:
    """A line that starts just before someone has finished lets them finish, so that no hold cuts their sentence."""
    span = quiet.next_span(line.start_ms)
    if span and span[0] <= line.start_ms and span[1] < min(next_ms, line.start_ms + _LONGEST_WAIT_MS):
        return shifted(line, span[1] - line.start_ms)
    return line


def following_speech(slots: Sequence[Slot]) -> list[Utterance]:
    """Each line from when it is spoken, for as long as it is spoken or was meant to be shown."""
    lines = []
    for slot, following in zip(slots, [*slots[1:], None], strict=False):
        end_ms = max(slot.end_ms, slot.line.end_ms)
        if following:
            end_ms = min(end_ms, following.start_ms)
        lines.append(replace(slot.line, start_ms=slot.start_ms, end_ms=max(end_ms, slot.start_ms + 1)))
    return lines
