"""What a broadcast shows between its actions. The scenes are stored with the track of actions that was found in it."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import msgspec

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.origin import Origin, origin_of, with_origin

End = Literal["", "left", "right"]
ENDS: tuple[End, End] = ("left", "right")
REPLAY = "replay"
PLAY = "play"  # The main camera's view.
ATTACK = "attack"  # Play has just moved from midfield to one end.
GOALMOUTH = "goalmouth"  # The main camera is on a penalty area.
DIRECTION = "direction"  # Throughout it, the side in `kit` attacks `end`.
CAPTION = "caption"
SCORER = "scorer"  # A caption lists `name` as having scored in `minute`.

Time = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Scene(msgspec.Struct, frozen=True, omit_defaults=True):
    """The names are keys of projects and exports, so a field is never renamed."""

    start_ms: Time
    end_ms: Time
    kind: str
    end: End = ""  # Of the pitch, as the main camera sees it.
    kit: str = ""  # Its colours, such as "red" or "black and red".
    name: str = ""  # Of the player in a caption.
    minute: Annotated[int, msgspec.Meta(ge=0, le=150)] = 0
    shows: str = ""  # What a replay is of, or whether a caption has its player coming "on" or "off".
    clock_ms: Time | None = None  # The match's clock at its start.
    half: int = 1


def scenes_of(track: Track | None) -> tuple[Scene, ...]:
    """In time order. Like any part of an origin, a value of the wrong type reads as absent."""
    try:
        scenes = msgspec.convert(origin_of(track).scenes or () if track else (), tuple[Scene, ...])
    except msgspec.ValidationError:
        return ()
    return tuple(sorted(scenes, key=lambda scene: scene.start_ms))


def with_scenes(track: Track, scenes: Iterable[Scene]) -> Track:
    return with_origin(track, Origin(scenes=msgspec.to_builtins(list(scenes)) or None))


def shifted_scenes(scenes: Iterable[Scene], by_ms: int) -> list[Scene]:
    kept = (scene for scene in scenes if scene.start_ms + by_ms >= 0)
    return [msgspec.structs.replace(own, start_ms=own.start_ms + by_ms, end_ms=own.end_ms + by_ms) for own in kept]


def clock_at(scenes: Sequence[Scene], time_ms: int) -> tuple[int, int] | None:
    """The match's clock and the half, by the nearest live scene that has them."""
    timed = (scene for scene in scenes if scene.clock_ms is not None and scene.kind not in (REPLAY, DIRECTION))
    nearest = min(timed, key=lambda scene: max(scene.start_ms - time_ms, time_ms - scene.end_ms), default=None)
    return None if nearest is None else (max(0, (nearest.clock_ms or 0) + time_ms - nearest.start_ms), nearest.half)
