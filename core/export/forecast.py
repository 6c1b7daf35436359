"""What an export will warn of, as far as that is known without speaking a line."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, without_rejected
from commentary_studio.core.domain.line_takes import chosen_take, is_of_other_words


class Forecast(NamedTuple):
    late: Sequence[Utterance] = ()  # They start after the video has ended, and are left out.
    reworded: Sequence[Utterance] = ()  # Their takes were read from other words.

    @classmethod
    def of(cls, video: Video, track: Track, spans: Sequence[Span] | None, *, speaks: bool) -> "Forecast":
        """`spans` are the parts that are exported, unless that is the whole video."""
        late, reworded = [], []
        for line in without_rejected(track).utterances:
            if spans is not None and not any(first <= line.start_ms < last for first, last in spans):
                continue
            if video.duration_ms and line.start_ms >= video.duration_ms:
                late.append(line)
            elif speaks and (take := chosen_take(line)) and is_of_other_words(take, line):
                reworded.append(line)
        return cls(late, reworded)

    @property
    def brief(self) -> str:
        late, reworded = counted(len(self.late), "line"), counted(len(self.reworded), "take")
        return ", ".join([f"{late} left out"] * bool(self.late) + [f"{reworded} of other words"] * bool(self.reworded))

    def warning(self, place_of: Callable[[Utterance], str]) -> str:
        """`place_of` says where a line is, as in "00:34.2"."""

        def about(lines: Sequence[Utterance], one: str, several: str) -> str:
            if len(lines) > 1:
                return f"{len(lines):,} lines, the first at {place_of(lines[0])}, {several}."
            return f"The line at {place_of(lines[0])} {one}." if lines else ""

        left_out = "after the video ends, and will be left out"
        late = about(self.late, f"starts {left_out}", f"start {left_out}")
        reworded = about(
            self.reworded, "has a take that was read from other words", "have takes that were read from other words"
        )
        return f"{late} {reworded}".strip()
