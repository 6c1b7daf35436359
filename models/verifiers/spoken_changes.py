"""Knowing when a clause tells of a movement, however it is put, and whether the observers saw it."""

import re

import msgspec

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Statement
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.changes import Change, settle

_GO = "(come|go|walk|run|step|move|head|drive|cross)"
_INWARD = "(in$|in from|into (view|the (room|picture|frame)))"
_PATTERNS: dict[str, str] = {
    "enters": rf"(enter|appear|arrive|return)\b|come (back|in\b(?! front))|{_GO} (back )?{_INWARD}",
    "leaves": rf"(leave|exit|disappear)( the (room|picture|frame|scene)| on the \w+)?$|{_GO} (out|off)($| of| to)",
    "crosses": rf"{_GO} (over |across )?(to the )?(left|right)$",
    "sits down": r"sit down|take a seat",
    "lies down": r"lie down",
    "falls": r"(fall|collapse)($| (down|over|on|onto|to|back)\b)|go down($| to the (floor|ground))",
    "drops": r"drop to the (floor|ground)",
    "stands up": r"(stand|get) up|get to \w+ feet",
    "sits up": r"sit up$",
    "bends": r"bend (over|down)$",
}
_TRAVEL = ("enters", "leaves", "crosses")
# To enter the water is not to come into view, and the pose of someone who falls into it is lost in the splash.
_ELSEWHERE = re.compile(
    r"^(enter|return) (?!(from|on|the (room|picture|frame|scene|view|shot))\b)|\b(water|pool|sea|wave)s?\b"
)
_PLACES = {"floor": "floor", "ground": "floor", "bed": "bed", "couch": "couch", "sofa": "couch", "chair": "chair"}
_EARLY_MS = 2000  # People speak of an event a little after it.
# The observers miss some events, but seldom see one the wrong way round.
_NOT_SEEN = 0.3
_CONTRADICTED = 0.05
_FALLS = {"falls", "drops"}


def change_in(clause: Clause, statement: Statement) -> Change | None:
    """None unless it is a movement that the observers would have seen: they follow no ball, bar or splash."""
    text = clause.present(is_plural=True).removesuffix(" again")
    happening = next((name for name, pattern in _PATTERNS.items() if re.match(pattern, text)), None)
    head = words.singular_of(statement.subject.head)
    is_person = statement.is_of_one_person or head in words.PEOPLE
    is_followed = is_person or (happening in _TRAVEL and head in words.ANIMALS | words.VEHICLES)
    if happening is None or not is_followed or _ELSEWHERE.search(text):
        return None
    side = next((word for word in text.split() if word in ("left", "right")), "")
    return Change(happening, (), side, next((_PLACES[word] for word in text.split() if word in _PLACES), ""))


def check_change(clause: Clause, claimed: Change, span: Span, context: Context) -> Finding:
    """One frame cannot show a movement, so the observers must have seen it."""
    label = clause.present()
    near = [
        own for own in context.timeline.events if own.end_ms >= span[0] - _EARLY_MS and own.start_ms < span[1] + 500
    ]
    seen = filter(None, (settle(event, context) for event in near))
    alike = [own for own in seen if own.name == claimed.name or {own.name, claimed.name} == _FALLS]
    agreeing = [own for own in alike if _agree(own.side, claimed.side) and _agree(own.place, claimed.place)]
    if agreeing:
        weakest = min((own for own in agreeing[0].findings if own.kept), key=lambda finding: finding.confidence)
        return msgspec.structs.replace(weakest, claim=label)
    return Finding(
        claim=label,
        confidence=_CONTRADICTED if alike else _NOT_SEEN,
        witness="tracker",
        checked_ms=(span[0], sum(span) // 2),
    )


def _agree(seen: str, claimed: str) -> bool:
    return not seen or not claimed or seen == claimed
