"""The facts of coming, going, sinking, falling and rising."""

from collections.abc import Iterator
from functools import lru_cache

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import confidence_of
from commentary_studio.models.language.blanks import fill, wording_of
from commentary_studio.models.observers.activity import Activities
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cast import Cast
from commentary_studio.models.observers.changes import settle
from commentary_studio.models.observers.movement.events import MAJOR, Event, Move

_HINTS: dict[Move, str] = {
    "enters": "Someone comes into the picture.",
    "leaves": "Someone goes out of the picture.",
    "sinks": "Someone's body goes lower.",
    "plunges": "Someone's body goes down fast, as in a fall.",
    "rises": "Someone's body goes higher.",
}
_HINT_TRUST = 0.6  # The tracker was made for a still camera indoors, and sport misleads it.
_LATE_MS = 2500  # A movement is known only once it is over.
_ATHLETIC = ("sport", "games", "exercise", "music")  # A dive or a squat is no fall.
_ORDINARY = ("places", "everyday", "vehicles", "media")
_STILL_MS = 750, 1500  # After a fall.
_STILL_MOTION = 0.02


class Movements:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._fact_of = lru_cache(maxsize=64)(self._settled)

    def facts(self, span: Span) -> Iterator[Fact]:
        if not self._context.composes:
            yield from self._hints(span)
            return
        for event in list(self._context.timeline.events):
            is_near = event.start_ms < span[1] and event.end_ms >= span[0] - _LATE_MS
            if is_near and self._is_news(event) and (fact := self._fact_of(event)):
                yield fact
                if event.move == "plunges":
                    yield from self._lying_still(event, fact)

    def _hints(self, span: Span) -> Iterator[Fact]:
        """These can happen between two of the frames that a capable model is shown."""
        for event in self._context.timeline.events:
            if event.tracked.kind == "person" and event.move in _HINTS and span[0] <= event.start_ms < span[1]:
                yield Fact(
                    span=(event.start_ms, event.end_ms),
                    text=_HINTS[event.move],
                    source=event.witness,
                    kind="hint",
                    key=f"{event.move} {event.start_ms // 2000}",
                    confidence=_HINT_TRUST,
                    importance=event.weight,
                )

    def _is_news(self, event: Event) -> bool:
        """Not if it is part of leaving, or if the activity explains it."""
        tracked = event.tracked
        if not tracked.kind or self._context.timeline.leads_to_more(event):
            return False
        if tracked.kind == "person" and not tracked.has_shown_a_body:
            return False
        playbook = self._context.shared(Activities).at(event.start_ms)
        if playbook is None or playbook.group in _ORDINARY:
            return True
        if playbook.group in _ATHLETIC:
            return event.move == "plunges" and self._stays_down(event)
        return event.move == "plunges"

    def _stays_down(self, event: Event) -> bool:
        timeline = self._context.timeline
        start_ms, end_ms = event.end_ms + _STILL_MS[0], event.end_ms + _STILL_MS[1]
        is_seen = timeline.shot_end_ms(event.end_ms) >= end_ms and event.tracked.is_present(end_ms)
        return is_seen and all(own.motion < _STILL_MOTION for own in timeline.observations(start_ms, end_ms))

    def _settled(self, event: Event) -> Fact | None:
        change = settle(event, self._context)
        if change is None:
            return None
        is_going = event.move in ("leaves", "vanishes", "plunges")
        subject = self._context.shared(Cast).subject_for(event.tracked, event.start_ms if is_going else event.end_ms)
        wordings = tuple(map(wording_of, change.clauses))
        is_fall = change.name in ("falls", "drops")
        return Fact(
            span=(event.start_ms, max(event.end_ms, event.start_ms + 1)),
            text=fill(wordings[0], subject.introduction, subject.pronoun),
            source=event.witness,
            # Pacing up and down is told once, and every other movement each time.
            key=f"{subject.key} {change.name} {event.start_ms // 2000 if event.weight >= MAJOR else change.side}",
            confidence=confidence_of(change.findings),
            importance=1 if is_fall else min(event.weight, 0.8),
            subject=subject,
            plain=wordings,
            findings=change.findings,
        )

    def _lying_still(self, event: Event, fall: Fact) -> Iterator[Fact]:
        if any(own.claim == "is lying" for own in fall.findings) and self._stays_down(event):
            yield Fact(
                span=(event.end_ms + _STILL_MS[0], event.end_ms + 2 * _STILL_MS[1]),
                text="Someone lies still.",
                source="pose",
                kind="state",
                key=f"{fall.key} still",
                confidence=fall.confidence,
                subject=fall.subject,
                plain=("{Who} {lies} still.", "{Who} {stays} down."),
                findings=fall.findings,
            )
