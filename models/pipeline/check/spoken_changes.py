"""Knowing when a clause tells of a movement, however it is put."""

import re

from commentary_studio.models.language.grammar import Clause
from commentary_studio.models.pipeline.facts import Change, Happening
from commentary_studio.models.pipeline.see.events import Direction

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
    "falls": r"(fall|collapse)($| (down|over|on|onto|to|back)\b)",
    "drops": r"drop to the (floor|ground)",
    "stands up": r"(stand|get) up|get to \w+ feet",
    "sits up": r"sit up$",
    "leans": r"lean( over)?$",
    "bends": r"bend (over|down)$",
    "drinks": r"(take|have) a drink$",
    "lifts hand": r"(raise|lift) a hand",
    "lifts hands": r"(raise|lift) both (arms|hands)$",
}
_DIRECTIONS: dict[str, Direction] = {"left": "left", "right": "right", "closer": "nearer", "away": "away"}
_PLACES = {"floor": "floor", "ground": "floor", "bed": "bed", "couch": "couch", "sofa": "couch", "chair": "chair"}


def change_in(clause: Clause) -> Change | None:
    text = clause.present(is_plural=True).removesuffix(" again")
    happening = next((name for name, pattern in _PATTERNS.items() if re.match(pattern, text)), None)
    if happening is None:
        return None
    direction: Direction = next((_DIRECTIONS[word] for word in text.split() if word in _DIRECTIONS), "")
    return Change(happening, (), direction, next((_PLACES[word] for word in text.split() if word in _PLACES), ""))
