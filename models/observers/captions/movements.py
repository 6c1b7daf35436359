"""Settling what an event was. The pose says that a body went down; a later frame says whether it sits or lies."""

from statistics import median_high

from msgspec.structs import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.observers.captions.confidence import EXTRA_FROM, KEEP_FROM, chance, odds_of
from commentary_studio.models.observers.captions.details import POSTURES, Wording, gender_detail, gesture_detail
from commentary_studio.models.observers.captions.examiner import Examiner, left_out
from commentary_studio.models.observers.captions.findings import Change, Findings, Happening
from commentary_studio.models.observers.captions.proposals import gait_of
from commentary_studio.models.observers.framing import Framer, View
from commentary_studio.models.observers.movement.events import Event, Move
from commentary_studio.models.observers.movement.posture import POSTURE_VERBS, gesture_of
from commentary_studio.models.observers.timeline import Timeline

# These are followed over several glances, and are told on the observers' word.
_OBSERVED: dict[Move, Happening] = {
    "enters": "enters",
    "leaves": "leaves",
    "crosses": "crosses",
    "stops": "stops",
    "leans": "leans",
    "bends": "bends",
    "straightens": "straightens",
    "lifts hands": "lifts hands",
}
_CLAIMS: dict[Move, str] = {
    "enters": "comes in",
    "appears": "comes into view",
    "vanishes": "goes out of view",
    "sinks": "goes down",
    "plunges": "goes down fast",
    "lifts hand": "lifts a hand to the face",
    "lifts hands": "lifts both hands",
}
_TRUST = {"tracker": 0.9, "pose": 0.8}  # Set, and not measured: the observers give no odds of their own.
_RESTING_PLACES = {"sit": ("floor", "bed", "couch", "chair"), "lie": ("floor", "bed", "couch")}
# A microphone is offered only so that it is not taken for a phone.
_AT_THE_FACE: dict[Happening, str] = {
    "drinks": "drinking",
    "eats": "eating",
    "phones": "holding a phone",
    "lifts hand": "holding a microphone",
}
_CLOSE_AREA = 0.5  # In square picture heights.
_POSE_SUPPORT = 1.5  # In log-odds, for a posture that the joints show too.


def observed(event: Event, framer: Framer) -> Finding:
    return Finding(
        claim=f"{_CLAIMS.get(event.move, event.move)} {event.direction and f'({event.direction})'}".strip(),
        confidence=_TRUST[event.witness],
        witness=event.witness,
        drafted_ms=tuple(dict.fromkeys((event.start_ms, event.end_ms))),
        checked_ms=(event.confirmed_ms,) if event.confirmed_ms > event.end_ms else (),
        box=framer.shares(event.figure.box_at(event.end_ms)),
    )


class MovementCheck:
    def __init__(self, examiner: Examiner, framer: Framer, timeline: Timeline) -> None:
        self._examiner = examiner
        self._framer = framer
        self._timeline = timeline

    def check(self, event: Event) -> tuple[Change | None, Findings]:
        """What it was, and the findings that were left out."""
        seen = observed(event, self._framer)
        if event.move in _OBSERVED:
            return Change(_OBSERVED[event.move], (seen,), event.direction, gait=gait_of(event)), ()
        if event.move == "lifts hand":
            return self._gesture(event, seen)
        if event.move in ("appears", "vanishes"):
            return self._absence(event, seen)
        time_ms = min(event.end_ms + 750, self._timeline.shot_end_ms(event.end_ms))
        view = self._framer.view(time_ms, event.figure.box_at(time_ms))
        return self._new_posture(event, seen, view) if view else (None, (left_out(seen),))

    def _gesture(self, event: Event, seen: Finding) -> tuple[Change | None, Findings]:
        """It is clearest once the hand has been up for a while, and before it starts down."""
        sightings = event.figure.between(event.confirmed_ms, event.confirmed_ms + 1000)
        raised_ms = [own.time_ms for own in sightings if own.body and gesture_of(own.body)]
        time_ms = median_high(raised_ms or [event.confirmed_ms])
        view = self._framer.view(time_ms, event.figure.upper_body_at(time_ms), is_close=True)
        if view is None:
            return None, (left_out(seen),)
        choices = {name: gesture_detail(doing) for name, doing in _AT_THE_FACE.items()}
        happening, finding = self._examiner.likeliest(choices, view)
        [p_female] = self._examiner.examine([gender_detail("she")], [view]).values()
        if happening == "lifts hand" or finding.confidence < KEEP_FROM:
            # In a close-up it is only someone talking with their hands.
            is_close = event.figure.box_at(time_ms).area > _CLOSE_AREA
            return None if is_close else Change("lifts hand", (seen,), p_female=p_female), (left_out(finding),)
        return Change(happening, (seen, finding), p_female=p_female), ()

    def _absence(self, event: Event, seen: Finding) -> tuple[Change | None, Findings]:
        """The detector may merely have missed someone who was there all along."""
        time_ms = (
            event.start_ms - 500 if event.move == "appears" else min(event.end_ms + 1000, self._timeline.reached_ms)
        )
        view = self._framer.view(time_ms)
        presence = Wording().presence()
        chance_of_anyone = self._examiner.examine([presence], [view])[presence].confidence if view else 0
        nobody = Finding(
            claim="nobody is in view", confidence=round(1 - chance_of_anyone, 3), checked_ms=(max(0, time_ms),)
        )
        if nobody.confidence < KEEP_FROM:
            return None, (left_out(seen), left_out(nobody))
        return Change("enters" if event.move == "appears" else "leaves", (seen, nobody)), ()

    def _new_posture(self, event: Event, seen: Finding, view: View) -> tuple[Change | None, Findings]:
        postures = {verb: Wording().posture(verb) for verb in POSTURES}
        posture, finding = self._examiner.likeliest(postures, view)
        if POSTURE_VERBS.get(event.after) == posture or (event.move, posture) == ("plunges", "lie"):
            finding = replace(finding, confidence=chance(odds_of(finding.confidence) + _POSE_SUPPORT))
        happening = _happening(event, posture)
        if happening is None or finding.confidence < 0.5:
            return None, (left_out(seen), left_out(finding))
        if event.move == "rises" or posture not in _RESTING_PLACES:
            return Change(happening, (seen, finding)), ()
        among = _RESTING_PLACES[posture]
        places = {place: Wording().resting_place(posture, place, among) for place in among}
        place, support = self._examiner.likeliest(places, view)
        if event.move == "plunges" and (posture, place) == ("sit", "floor"):
            happening = "drops"
        if support.confidence < EXTRA_FROM:
            return Change(happening, (seen, finding)), (left_out(support),)
        return Change(happening, (seen, finding, support), place=place), ()


def _happening(event: Event, posture: str) -> Happening | None:
    if event.move == "rises":
        if posture == "stand" and event.before != "standing":
            return "stands up"
        return "sits up" if posture == "sit" and event.before == "lying" else None
    if posture == "lie" and event.before != "lying":
        return "falls" if event.move == "plunges" else "lies down"
    if posture == "sit" and event.before not in ("seated", "lying"):
        return "sits down"
    return "crouches" if posture == "crouch" else None
