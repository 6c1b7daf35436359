"""Settling what a movement was. The pose says that a body went down; a later frame says whether it sits or lies."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from msgspec.structs import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language.grammar import Clause, Phrase
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import EXTRA_FROM, KEEP_FROM, chance, odds_of
from commentary_studio.models.observers.claims.details import POSTURES, Wording
from commentary_studio.models.observers.claims.judge import ClaimJudge
from commentary_studio.models.observers.framing import Crop
from commentary_studio.models.observers.movement.events import Event
from commentary_studio.models.observers.movement.travel import gait_of

# The usual wording comes first. One with a blank is used only if that is known.
_WORDINGS = {
    "enters": ("{gait} in from the {side}", "come in from the {side}", "{gait} into view", "come into view", "come in"),
    "leaves": ("{gait} off to the {side}", "go out to the {side}", "{gait} out of view", "go out of view", "leave"),
    "crosses": ("{gait} across to the {side}", "cross to the {side}", "head {side}"),
    "bends": ("bend down", "bend over", "stoop"),
    "sits down": ("sit down on the {place}", "take a seat on the {place}", "sit down", "take a seat"),
    "crouches": ("crouch down", "get down low"),
    "lies down": ("lie down on the {place}", "stretch out on the {place}", "lie down"),
    "falls": ("fall {onto} the {place}", "collapse onto the {place}", "fall", "collapse"),
    "drops": ("drop to the floor", "go down to the floor"),
    "stands up": ("stand up", "get to their feet", "get up"),
    "sits up": ("sit up",),
}
_CLAIMS = {
    "enters": "comes in",
    "appears": "comes into view",
    "vanishes": "goes out of view",
    "sinks": "goes down",
    "plunges": "goes down fast",
}
_STANCES = {"standing": "stand", "seated": "sit", "lying": "lie"}
_RESTING_PLACES = {"sit": ("floor", "bed", "couch", "chair"), "lie": ("floor", "bed", "couch")}
_TRUST = {"tracker": 0.9, "pose": 0.8}  # Set, and not measured: the observers give no odds of their own.
_POSE_SUPPORT = 1.5  # In log-odds, for a posture that the joints show too.
_SETTLED_MS = 750


@dataclass(frozen=True)
class Change:
    """A movement, once it is known what it was."""

    name: str  # A key of the wordings above.
    findings: tuple[Finding, ...] = ()
    side: str = ""
    place: str = ""  # Where a body came to rest, such as "floor".
    gait: str = ""

    @property
    def clauses(self) -> list[Clause]:
        """The fullest first."""
        onto = "to" if self.place == "floor" else "onto"
        blanks = {"gait": self.gait, "side": self.side, "place": self.place, "onto": onto}
        unknown = [f"{{{name}}}" for name, value in blanks.items() if not value]
        texts = (own.format(**blanks) for own in _WORDINGS[self.name] if not any(name in own for name in unknown))
        return [
            Clause(verb, (Phrase(rest),) if rest else ()) for verb, _, rest in (own.partition(" ") for own in texts)
        ]


@cache
def synonym_sets() -> list[tuple[Clause, ...]]:
    """Sets of wordings that tell one change in the same detail, and so can stand in for one another."""
    sets = []
    for name, side, place in product(_WORDINGS, ("left", "right"), _RESTING_PLACES["sit"]):
        bare = tuple(own for own in Change(name).clauses if "their" not in own.present())
        sets += [bare, tuple(own for own in Change(name, (), side, place).clauses if own not in Change(name).clauses)]
    return [own for own in dict.fromkeys(sets) if len(own) > 1]


def settle(event: Event, context: Context) -> Change | None:
    """None if the picture does not bear it out."""
    seen = Finding(
        claim=f"{_CLAIMS.get(event.move, event.move)} {event.direction and f'({event.direction})'}".strip(),
        confidence=_TRUST[event.witness],
        witness=event.witness,
        drafted_ms=tuple(dict.fromkeys((event.start_ms, event.end_ms))),
        checked_ms=(event.confirmed_ms,) if event.confirmed_ms > event.end_ms else (),
        box=context.framer.shares(event.tracked.box_at(event.end_ms)),
    )
    if event.move in _WORDINGS:  # These are followed over several frames, and are told on the observers' word.
        return Change(event.move, (seen,), event.direction, gait=gait_of(event))
    if event.move in ("appears", "vanishes"):
        return _absence(event, seen, context)
    time_ms = min(event.end_ms + _SETTLED_MS, context.timeline.shot_end_ms(event.end_ms))
    crop = context.framer.crop(time_ms, event.tracked.box_at(time_ms))
    return _new_posture(event, seen, crop, context.shared(ClaimJudge)) if crop else None


def _absence(event: Event, seen: Finding, context: Context) -> Change | None:
    """The detector may merely have missed someone who was there all along."""
    is_arrival = event.move == "appears"
    time_ms = max(0, event.start_ms - 500) if is_arrival else min(event.end_ms + 1000, context.timeline.reached_ms)
    crop = context.framer.crop(time_ms)
    presence = Wording().presence()
    anyone = context.shared(ClaimJudge).examine([presence], [crop])[presence].confidence if crop else 0
    nobody = Finding(claim="nobody is in view", confidence=round(1 - anyone, 3), checked_ms=(time_ms,))
    return Change("enters" if is_arrival else "leaves", (seen, nobody)) if nobody.confidence >= KEEP_FROM else None


def _new_posture(event: Event, seen: Finding, crop: Crop, judge: ClaimJudge) -> Change | None:
    posture, finding = judge.likeliest({verb: Wording().posture(verb) for verb in POSTURES}, crop)
    if _STANCES.get(event.after) == posture or (event.move, posture) == ("plunges", "lie"):
        finding = replace(finding, confidence=chance(odds_of(finding.confidence) + _POSE_SUPPORT))
    name = _name_of(event, posture)
    if name is None or finding.confidence < 0.5:
        return None
    if event.move == "rises" or posture not in _RESTING_PLACES:
        return Change(name, (seen, finding))
    among = _RESTING_PLACES[posture]
    place, support = judge.likeliest({place: Wording().resting_place(posture, place, among) for place in among}, crop)
    if event.move == "plunges" and (posture, place) == ("sit", "floor"):
        name = "drops"
    if support.confidence < EXTRA_FROM:
        return Change(name, (seen, finding, replace(support, kept=False)))
    return Change(name, (seen, finding, support), place=place)


def _name_of(event: Event, posture: str) -> str | None:
    if event.move == "rises":
        if posture == "stand" and event.before != "standing":
            return "stands up"
        return "sits up" if posture == "sit" and event.before == "lying" else None
    if posture == "lie" and event.before != "lying":
        return "falls" if event.move == "plunges" else "lies down"
    if posture == "sit" and event.before not in ("seated", "lying"):
        return "sits down"
    return "crouches" if posture == "crouch" else None
