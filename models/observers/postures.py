"""People coming, going, sinking, falling and rising. These can happen between two of the frames that a writer sees."""

from collections.abc import Iterator
from dataclasses import dataclass

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.movement.events import Move

_TEXTS: dict[Move, str] = {
    "enters": "Someone comes into the picture.",
    "leaves": "Someone goes out of the picture.",
    "sinks": "Someone's body goes lower.",
    "plunges": "Someone's body goes down fast, as in a fall.",
    "rises": "Someone's body goes higher.",
}
_TRUST = 0.6  # These observers were made for a still camera indoors, and sport misleads them.


@dataclass
class Postures:
    context: Context

    def facts(self, span: Span) -> Iterator[Fact]:
        for event in self.context.timeline.events:
            if event.figure.kind == "person" and event.move in _TEXTS and span[0] <= event.start_ms < span[1]:
                yield Fact(
                    span=(event.start_ms, event.end_ms),
                    text=_TEXTS[event.move],
                    source=event.witness,
                    key=f"{event.move} {event.start_ms // 2000}",
                    confidence=_TRUST,
                    importance=event.weight,
                )
