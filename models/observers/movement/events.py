"""Something that an object did, as the cheap observers saw it."""

from dataclasses import dataclass, replace
from typing import Literal

from commentary_studio.core.domain.evidence import Witness
from commentary_studio.models.observers.movement.objects import TrackedObject

# The pose shows a body go down or up. Whether it sat, crouched, lay down or fell is settled from the picture.
Move = Literal["enters", "appears", "leaves", "vanishes", "crosses", "bends", "sinks", "plunges", "rises"]
Direction = Literal["", "left", "right"]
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
    "crosses": 0.4,
}
_DOWN = ("sinks", "plunges")
_PAUSE_MS = 250
_OF_POSE = ("bends", "sinks", "plunges", "rises")


@dataclass(frozen=True, eq=False)
class Event:
    move: Move
    tracked: TrackedObject
    start_ms: int
    end_ms: int
    confirmed_ms: int  # The later observation that bore it out.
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
        return is_downward and self.tracked is former.tracked and 0 <= self.start_ms - former.end_ms <= _PAUSE_MS

    def joined_to(self, former: "Event") -> "Event":
        move: Move = "plunges" if "plunges" in (self.move, former.move) else "sinks"
        return replace(self, move=move, start_ms=former.start_ms, before=former.before)
