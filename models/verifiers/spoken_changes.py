"""Knowing when a clause tells of a movement, however it is put, and whether the observers saw it."""

import re

import msgspec

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Statement
from commentary_studio.models.observers.captions.findings import Change, Happening
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.movement.events import Direction

_GO = "(come|go|walk|run|step|move|head|drive|cross)"
_INWARD = "(in$|in from|into (view|the (room|picture|frame)))"
_PATTERNS: dict[Happening, str] = {
    "enters": rf"(enter|appear|arrive|return)\b|come (back|in\b(?! front))|{_GO} (back )?{_INWARD}",
    "leaves": rf"(leave|exit|disappear)( the (room|picture|frame|scene)| on the \w+)?$|{_GO} (out|off)($| of| to)",
    "crosses": rf"{_GO} (over )?(to the )?(left|right)$|come closer|(move|head|walk|drive) away$",
    "stops": r"(stop|pause)$|come to a stop",
    "straightens": r"straighten up",
    "sits down": r"sit down|take a seat",
    "lies down": r"lie down",
    "falls": r"(fall|collapse)($| (down|over|on|onto|to|back)\b)|go down($| to the (floor|ground))",
    "drops": r"drop to the (floor|ground)",
    "stands up": r"(stand|get) up|get to \w+ feet",
    "sits up": r"sit up$",
    "leans": r"lean( over)?$",
    "bends": r"bend (over|down)$",
    "drinks": r"(take|have) a drink$",
    "eats": r"take a bite",
    "lifts hand": r"(raise|lift) a hand",
    "lifts hands": r"(raise|lift) both (arms|hands)$",
}
_TRAVEL = ("enters", "leaves", "crosses", "stops")
# To enter the water is not to come into view, and the pose of someone who falls into it is lost in the splash.
_ELSEWHERE = re.compile(
    r"^(enter|return) (?!(from|on|the (room|picture|frame|scene|view|shot))\b)|\b(water|pool|sea|wave)s?\b"
)
_DIRECTIONS: dict[str, Direction] = {"left": "left", "right": "right", "closer": "nearer", "away": "away"}
_PLACES = {"floor": "floor", "ground": "floor", "bed": "bed", "couch": "couch", "sofa": "couch", "chair": "chair"}
_EARLY_MS = 2000  # People speak of an event a little after it.
# The observers miss some events, but seldom see one the wrong way round.
_NOT_SEEN = 0.3
_CONTRADICTED = 0.05
_ALIKE = ({"falls", "drops"}, {"leans", "bends"}, {"stands up", "straightens"})
_GESTURES: dict[str, Happening] = {"drink": "drinks", "sip": "drinks", "eat": "eats"}


def change_in(clause: Clause, statement: Statement) -> Change | None:
    """None unless it is a movement that the observers would have seen: they follow no ball, bar or splash."""
    text = clause.present(is_plural=True).removesuffix(" again")
    happening = next((name for name, pattern in _PATTERNS.items() if re.match(pattern, text)), None)
    head = words.singular_of(statement.subject.head)
    is_person = statement.is_of_one_person or head in words.PEOPLE
    is_followed = is_person or (happening in _TRAVEL and head in words.ANIMALS | words.VEHICLES)
    if happening is None or not is_followed or _ELSEWHERE.search(text):
        return None
    direction: Direction = next((_DIRECTIONS[word] for word in text.split() if word in _DIRECTIONS), "")
    return Change(happening, (), direction, next((_PLACES[word] for word in text.split() if word in _PLACES), ""))


def check_change(clause: Clause, claimed: Change, span: Span, gatherer: Gatherer) -> Finding:
    """One frame cannot show a movement, so the observers must have seen it."""
    label = clause.present()
    alike = [change for change in _changes_near(span, gatherer) if _is_alike(change.happening, claimed.happening)]
    agreeing = [own for own in alike if _agree(own.direction, claimed.direction) and _agree(own.place, claimed.place)]
    if agreeing:
        weakest = min(agreeing[0].findings, key=lambda finding: finding.confidence)
        return msgspec.structs.replace(weakest, claim=label)
    return Finding(
        claim=label,
        confidence=_CONTRADICTED if alike else _NOT_SEEN,
        witness="tracker",
        checked_ms=(span[0], sum(span) // 2),
    )


def seen_gesture(clause: Clause, span: Span, gatherer: Gatherer) -> Change | None:
    """Drinking and eating show best in the close look that a raised hand gets."""
    if clause.verb not in _GESTURES:
        return None
    return next((own for own in _changes_near(span, gatherer) if own.happening == _GESTURES[clause.verb]), None)


def _changes_near(span: Span, gatherer: Gatherer) -> tuple[Change, ...]:
    events = [
        own for own in gatherer.timeline.events if own.end_ms >= span[0] - _EARLY_MS and own.start_ms < span[1] + 500
    ]
    return gatherer.changes(Cue(span, "given", tuple(events)))[0]


def _is_alike(seen: Happening, claimed: Happening) -> bool:
    is_a_gesture = claimed == "lifts hand" and seen in ("drinks", "eats", "phones")
    return seen == claimed or {seen, claimed} in _ALIKE or is_a_gesture


def _agree(seen: str, claimed: str) -> bool:
    return not seen or not claimed or seen == claimed
