"""A person, animal, vehicle or unnamed moving thing, followed through one shot."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from commentary_studio.models.observers.observation import Body, Box, Kind, middle

_MOTION_PENALTY_MS = 600  # A motion box counts as this much further off in time than it is.
_REMEMBERED = 400  # Sightings: over a minute and a half, which is further than watching ever runs ahead of telling.


class Sighting(NamedTuple):
    time_ms: int
    box: Box
    source: Literal["pose", "detector", "motion"]
    body: Body | None = None


@dataclass(eq=False)
class TrackedObject:
    first: Sighting
    box: Box  # Where it is thought to be now.
    kind: Kind | None = None  # None until the detector has named it.
    colours: tuple[float, ...] = ()
    sightings: deque[Sighting] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    detections: int = 0
    misses: int = 0  # Looks of the detector that did not find it, since it was last recognised.
    moved_ms: int = 0
    gone_ms: int | None = None
    label: str = ""  # The detector's own word, such as "bus".

    def note(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self.box = sighting.box
        if sighting.source != "motion":
            self.misses = 0

    def between(self, start_ms: int, end_ms: int) -> list[Sighting]:
        return [sighting for sighting in self.sightings if start_ms <= sighting.time_ms <= end_ms]

    def box_at(self, time_ms: int) -> Box:
        """Motion boxes take in shadows, so a recognised box is preferred if there is one near enough."""

        def distance_ms(sighting: Sighting) -> int:
            penalty_ms = _MOTION_PENALTY_MS if sighting.source == "motion" else 0
            return abs(sighting.time_ms - time_ms) + penalty_ms

        return min(self.sightings, key=distance_ms).box

    def body_at(self, time_ms: int) -> Body | None:
        posed = [own for own in self.between(time_ms - 500, time_ms + 500) if own.body]
        return min(posed, key=lambda own: abs(own.time_ms - time_ms)).body if posed else None

    @property
    def has_shown_a_body(self) -> bool:
        """The detector also calls an arm a person."""
        return any(own.body and own.body.nose.is_seen and middle(own.body.shoulders).is_seen for own in self.sightings)

    def is_present(self, time_ms: int) -> bool:
        return self.first.time_ms <= time_ms and (self.gone_ms is None or time_ms <= self.gone_ms)

    def looks_like(self, colours: tuple[float, ...]) -> float:
        """The share of colour that two people's clothes have in common."""
        return sum(map(min, self.colours, colours))
