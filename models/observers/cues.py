"""A stretch of the timeline that is to be looked at, and may be spoken about."""

from dataclasses import dataclass
from typing import Literal

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.pace import speaking_time_ms
from commentary_studio.models.observers.movement.events import MAJOR, Event
from commentary_studio.models.observers.timeline import Timeline

Reason = Literal["scene", "event", "motion", "given", "window"]

_READING_MS = 2000  # As a subtitle.


@dataclass(frozen=True)
class Cue:
    span: Span  # From when to speak, until the next thing needs the voice. For a window, it is what is to be told.
    reason: Reason
    events: tuple[Event, ...] = ()  # Of one figure, in order.
    changed_ms: int | None = None  # When its event or scene began. That may be before the voice is free.
    fills_gap: bool = False  # It is in a gap in the video's speech that has no line yet.
    slots: tuple[Span, ...] = ()  # Of a window: where the voice is free. The writer places its lines in these.

    @property
    def is_major(self) -> bool:
        return any(event.weight >= MAJOR for event in self.events)


def easy_length_ms(text: str, language: str) -> int:
    """Time enough to say it without hurry, and to read it."""
    return max(_READING_MS, speaking_time_ms(text, language))


def spoken_span(cue: Cue, text: str, language: str = ENGLISH) -> Span:
    """A planned line lasts as long as it takes to say, and a given one fills its span."""
    start_ms, limit_ms = cue.span
    if cue.reason == "given":
        return cue.span
    return start_ms, min(limit_ms, start_ms + easy_length_ms(text, language))


def given_cue(timeline: Timeline, span: Span) -> Cue:
    """For a span that the user or a trained timing model chose: its weightiest event, and the next of that figure."""
    within = [event for event in timeline.events if span[0] - 500 <= event.start_ms < span[1] - 250]
    ranked = sorted(within, key=lambda event: -event.weight)
    own = [event for event in ranked if event.figure is ranked[0].figure][:2]
    return Cue(span, "given", tuple(sorted(own, key=lambda event: event.start_ms)))
