"""Something that a figure did, as the cheap observers saw it."""

from dataclasses import dataclass, replace
from typing import Literal

from commentary_studio.core.domain.evidence import Witness
from commentary_studio.models.observers.movement.figures import Figure

# The observers see a body go down or up. Whether it sat, crouched, lay down or fell is settled in Check.
Move = Literal[
    "enters",
    "appears",
    "leaves",
    "vanishes",
    "crosses",
    "stops",
    "leans",
    "bends",
    "straightens",
    "sinks",
    "plunges",
    "rises",
    "lifts hand",
    "lifts hands",
]
Direction = Literal["", "left", "right", "nearer", "away"]
Gait = Literal["", "walk", "drive"]
Stance = Literal["", "standing", "bent", "seated", "lying"]

MAJOR = 0.6  # An event of this weight gets a line of its own.
_WEIGHTS: dict[Move, float] = {
    "plunges": 1,
    "enters": 0.9,
    "appears": 0.85,
    "sinks": 0.8,
    "rises": 0.75,
    "leaves": 0.7,
    "vanishes": 0.6,
    "bends": 0.5,
    "lifts hands": 0.45,
    "lifts hand": 0.45,
    "crosses": 0.4,
    "leans": 0.4,
    "stops": 0.35,
    "straightens": 0.3,
}
_DOWN = ("sinks", "plunges")
_PAUSE_MS = 250
_OF_POSE = ("leans", "bends", "straightens", "sinks", "plunges", "rises", "lifts hand", "lifts hands")


@dataclass(frozen=True, eq=False)
class Event:
    move: Move
    figure: Figure
    start_ms: int
    end_ms: int
    confirmed_ms: int  # The later glance that bore it out.
    direction: Direction = ""
    before: Stance = ""  # Empty where the pose does not tell.
    after: Stance = ""

    @property
    def weight(self) -> float:
        """How much a listener would mind not hearing of it, from 0 to 1."""
        return _WEIGHTS[self.move]

    @property
    def witness(self) -> Witness:
        return "pose" if self.move in _OF_POSE else "tracker"

    def goes_on_from(self, former: "Event") -> bool:
        """A body may check for a moment on its way down."""
        is_downward = self.move in _DOWN and former.move in _DOWN
        return is_downward and self.figure is former.figure and 0 <= self.start_ms - former.end_ms <= _PAUSE_MS

    def joined_to(self, former: "Event") -> "Event":
        move: Move = "plunges" if "plunges" in (self.move, former.move) else "sinks"
        return replace(self, move=move, start_ms=former.start_ms, before=former.before)
