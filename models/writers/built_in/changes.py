"""The words for each change."""

from functools import cache
from itertools import product

from commentary_studio.models.language.grammar import Clause, Phrase
from commentary_studio.models.observers.captions.findings import Change, Happening

# The usual wording comes first. One with a blank is used only if that is known, and "their" is made to agree.
_WORDINGS: dict[Happening, tuple[str, ...]] = {
    "enters": (
        "{gait} in from the {side}",
        "come in from the {side}",
        "enter from the {side}",
        "{gait} into view",
        "come into view",
        "come in",
        "appear",
    ),
    "returns": ("come back in from the {side}", "come back into view", "come back", "return"),
    "leaves": (
        "{gait} off to the {side}",
        "go out to the {side}",
        "leave on the {side}",
        "{gait} out of view",
        "go out of view",
        "leave",
    ),
    "crosses": ("{gait} over to the {side}", "move over to the {side}", "cross to the {side}", "head {side}"),
    "stops": ("stop", "come to a stop", "pause"),
    "leans": ("lean over", "lean"),
    "bends": ("bend over", "bend down", "stoop"),
    "straightens": ("straighten up", "stand up straight"),
    "sits down": ("sit down on the {place}", "take a seat on the {place}", "sit down", "take a seat"),
    "crouches": ("crouch down", "get down low"),
    "lies down": ("lie down on the {place}", "stretch out on the {place}", "lie down"),
    "falls": ("fall {onto} the {place}", "collapse onto the {place}", "fall", "collapse"),
    "drops": ("drop to the floor", "go down to the floor"),
    "stands up": ("stand up", "get to their feet", "get up"),
    "sits up": ("sit up",),
    "lifts hand": ("raise a hand to their face", "lift a hand to their face", "raise a hand"),
    "drinks": ("take a drink", "have a drink", "drink"),
    "eats": ("eat something", "take a bite"),
    "phones": ("hold a phone to their ear", "talk on the phone"),
    "lifts hands": ("raise both arms", "lift both hands"),
}
_IN_DEPTH = {"nearer": ("come closer", "approach"), "away": ("{gait} away", "move away", "head away")}
_PLACES = ("floor", "bed", "couch", "chair")


def clauses_for(change: Change, possessive: str) -> list[Clause]:
    """The fullest first."""
    side = change.direction if change.direction in ("left", "right") else ""
    onto = "to" if change.place == "floor" else "onto"
    blanks = {"gait": change.gait, "side": side, "place": change.place, "onto": onto}
    wordings = _IN_DEPTH.get(change.direction) or _WORDINGS[change.happening]
    clauses = []
    for wording in wordings:
        if all(value or f"{{{name}}}" not in wording for name, value in blanks.items()):
            clauses.append(_clause_of(wording.replace("their", possessive).format(**blanks)))
    return clauses


@cache
def synonym_sets() -> list[list[Clause]]:
    """Sets of wordings that tell one change in the same detail, and so can stand in for one another."""
    sets = []
    for wordings, side, place in product((*_WORDINGS.values(), *_IN_DEPTH.values()), ("left", "right"), _PLACES):
        blanks = {"gait": "walk", "side": side, "place": place, "onto": "to" if place == "floor" else "onto"}
        for is_full in (True, False):
            alike = [own for own in wordings if ("{side}" in own or "{place}" in own) == is_full and "their" not in own]
            sets.append(tuple(_clause_of(own.format(**blanks)) for own in alike if "{gait}" not in own))
    return [list(each) for each in dict.fromkeys(sets) if len(each) > 1]


def _clause_of(wording: str) -> Clause:
    verb, _, rest = wording.partition(" ")
    return Clause(verb, (Phrase(rest),) if rest else ())
