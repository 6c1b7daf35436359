"""Where commentary must keep quiet: over the video's own speech, and in the spans that the user chose."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from commentary_studio.core.domain.commentary import Span

Dialogue = Literal["auto", "avoid", "ignore"]

MOST_SHIFT_MS = 2000  # A line that is moved further no longer seems to be about its moment.
_USABLE_GAP_MS = 2000
_HARDLY_A_GAP = 0.1  # Of the video's length, in usable gaps.
_GRAZE_MS = 60  # Speech is found with a margin, so a line that overlaps it by less is not heard to.


def joined_spans(spans: Iterable[Span], bridging_ms: int = 0) -> tuple[Span, ...]:
    """In time order, with those that overlap or lie within `bridging_ms` made one."""
    joined: list[Span] = []
    for start_ms, end_ms in sorted(spans):
        if joined and start_ms <= joined[-1][1] + bridging_ms:
            joined[-1] = joined[-1][0], max(joined[-1][1], end_ms)
        else:
            joined.append((start_ms, end_ms))
    return tuple(joined)


def spans_without(spans: Iterable[Span], removed: Span) -> tuple[Span, ...]:
    parts = (part for start, end in spans for part in ((start, min(end, removed[0])), (max(start, removed[1]), end)))
    return joined_spans(part for part in parts if part[0] < part[1])


@dataclass(frozen=True)
class Quiet:
    speech: tuple[Span, ...] = ()
    chosen: tuple[Span, ...] = ()

    @classmethod
    def of(cls, dialogue: str | None, speech: Sequence[Span], chosen: Iterable[Span], duration_ms: int) -> "Quiet":
        """The spans that the user chose hold whatever `dialogue` says. Anything but avoid or ignore counts as auto."""
        is_ignored = dialogue == "ignore" or (dialogue != "avoid" and has_hardly_a_gap(speech, duration_ms))
        return cls(() if is_ignored else tuple(speech), joined_spans(chosen))

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        return joined_spans([*self.speech, *self.chosen])

    def next_span(self, time_ms: int) -> Span | None:
        """The one that holds this time, or else the first after it."""
        index = self._first_ending_after(time_ms)
        return self.spans[index] if index < len(self.spans) else None

    def gaps(self, start_ms: int, end_ms: int) -> list[Span]:
        """The parts of this stretch in which a line may be spoken."""
        found = []
        for index in range(self._first_ending_after(start_ms), len(self.spans)):
            if self.spans[index][0] >= end_ms:
                break
            found.append((start_ms, self.spans[index][0]))
            start_ms = self.spans[index][1]
        return [gap for gap in (*found, (start_ms, end_ms)) if gap[0] < gap[1]]

    def collision(self, start_ms: int, end_ms: int) -> str:
        """What a line at these times would run into, in words. It is empty if there is nothing."""
        if not self.spans or end_ms - start_ms - _length(self.gaps(start_ms, end_ms)) <= _GRAZE_MS:
            return ""
        is_chosen = any(first < end_ms and start_ms < last for first, last in self.chosen)
        return "a keep-quiet span" if is_chosen else "speech in the video"

    def within(self, start_ms: int, end_ms: int) -> "Quiet":
        """With times that count from `start_ms`."""

        def part_of(spans: Iterable[Span]) -> tuple[Span, ...]:
            inside = (span for span in spans if span[0] < end_ms and span[1] > start_ms)
            return tuple((max(first, start_ms) - start_ms, min(last, end_ms) - start_ms) for first, last in inside)

        return Quiet(part_of(self.speech), part_of(self.chosen))

    def _first_ending_after(self, time_ms: int) -> int:
        return bisect_right(self.spans, time_ms, key=lambda span: span[1])


NOWHERE = Quiet()


def has_hardly_a_gap(speech: Sequence[Span], duration_ms: int) -> bool:
    usable = [gap for gap in Quiet(tuple(speech)).gaps(0, duration_ms) if gap[1] - gap[0] >= _USABLE_GAP_MS]
    return bool(speech) and _length(usable) < _HARDLY_A_GAP * duration_ms


def _length(spans: Iterable[Span]) -> int:
    return sum(end_ms - start_ms for start_ms, end_ms in spans)
