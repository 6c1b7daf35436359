"""What may be said of each scene of a soccer broadcast, and how much it matters."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec

from commentary_studio.core.domain.actions import GOAL, REDS, SUBSTITUTION, YELLOW, Action
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.scenes import ATTACK, CAPTION, GOALMOUTH, PLAY, REPLAY, Scene
from commentary_studio.core.sports.composer import Remark
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.sides import Sides
from commentary_studio.core.sports.soccer_memory import SHOTS

CHANCE = "chance"
_CHANCE_MS = 15_000
_REPLAYED_MS = 90_000  # A goal is shown again for so long.
_RESTARTED_MS = 8000  # After so much live play, a replay is of something else.
_CELEBRATED_MS = 60_000
_SECOND_LOOK_MS = 11_000
_LONG_REPLAY_MS = 24_000
_SAME_NAME_MS = 90_000
_LINGERING_MS = 4000
_REPLAYED = (GOAL, YELLOW, *REDS, *SHOTS, "Foul", "Offside")


class _Weight(NamedTuple):
    rank: int  # As an action's.
    rest_seconds: int  # Before another of its kind.
    excitement: float = 0


_WEIGHTS = {
    REPLAY: _Weight(9, 0),
    CHANCE: _Weight(7, 0, 0.6),
    "celebration": _Weight(7, 45, 0.6),
    "corner": _Weight(6, 40),
    "free kick": _Weight(6, 40),
    "player down": _Weight(6, 40),
    ATTACK: _Weight(6, 20, 0.3),
    CAPTION: _Weight(5, 0),
    "substitution": _Weight(5, 60),
    GOALMOUTH: _Weight(4, 40, 0.3),
    "coach": _Weight(4, 60),
    "bench": _Weight(4, 60),
    "crowd": _Weight(4, 60),
    "goalkeeper": _Weight(4, 60),
    "referee": _Weight(4, 60),
    "midfield": _Weight(1, 100),
}


class Call(NamedTuple):
    kind: str
    start_ms: int
    latest_ms: int  # The scene is over soon after, so the line must have begun.
    remarks: tuple[Remark, ...]  # The fullest first.
    weight: _Weight


def calls_of(half: Half, sides: Sides) -> Iterator[Call]:
    for scene in (*half.scenes, *chances_in(half)):
        is_too_brief = scene.kind == GOALMOUTH and scene.end_ms - scene.start_ms < _LINGERING_MS
        if scene.kind in _WEIGHTS and not is_too_brief and (remarks := tuple(_remarks(scene, half, sides))):
            latest_ms = max(scene.start_ms, scene.end_ms - 1500)
            yield Call(scene.kind, scene.start_ms, latest_ms, remarks, _WEIGHTS[scene.kind])
            if remarks[0].key == "replay of goal" and scene.end_ms - scene.start_ms > _SECOND_LOOK_MS + 4000:
                again = (Remark("replay of the goal again"),)
                yield Call("more replay", scene.start_ms + _SECOND_LOOK_MS, scene.end_ms - 4000, again, _Weight(3, 0))
            for start_ms in (
                range(scene.start_ms, scene.end_ms - 5000, _LONG_REPLAY_MS)[1:] if scene.kind == REPLAY else ()
            ):
                yield Call("more replay", start_ms, start_ms + 3000, (Remark("replay goes on"),), _Weight(5, 0))


def chances_in(half: Half) -> Iterator[Scene]:
    """The director replays a chance, so the last seconds of a goalmouth that is soon replayed were one."""
    live = [own for own in half.scenes if own.kind in (GOALMOUTH, REPLAY)]
    plays = [own for own in half.scenes if own.kind == PLAY]
    for goalmouth, replay in pairwise(live):
        if (goalmouth.kind, replay.kind) != (GOALMOUTH, REPLAY) or replay.shows == "challenge":
            continue
        span = goalmouth.end_ms, replay.start_ms
        is_goal = any(own.label == GOAL and goalmouth.start_ms - 5000 <= own.time_ms < span[1] for own in half.actions)
        if span[1] - span[0] < _CHANCE_MS and _played_ms(plays, span) <= _CHANCE_MS / 5 and not is_goal:
            start_ms = max(goalmouth.start_ms, goalmouth.end_ms - 5500)
            yield msgspec.structs.replace(goalmouth, kind=CHANCE, start_ms=start_ms)


def _played_ms(plays: Iterable[Scene], span: Span) -> int:
    return sum(max(0, min(own.end_ms, span[1]) - max(own.start_ms, span[0])) for own in plays)


def _remarks(scene: Scene, half: Half, sides: Sides) -> Iterator[Remark]:
    if scene.kind == REPLAY:
        if action := _replayed(scene, half):
            slots = {"team": half.team(action.side), "player": "" if action.is_own_goal else action.player}
            label = "a card" if action.label in (YELLOW, *REDS) else "a shot" if action.label in SHOTS else action.label
            yield Remark(f"replay of {label.lower()}", slots)
        yield from [Remark(f"replay of {scene.shows}")] if scene.shows else ()
        yield Remark(REPLAY)
    elif scene.kind == "celebration":
        goals = [own for own in half.actions if own.label == GOAL and 0 < scene.start_ms - own.time_ms < _CELEBRATED_MS]
        yield from (Remark("celebration", {"team": half.team(goal.side)}) for goal in goals[-1:])
    elif scene.kind == CAPTION:
        near = (own for own in half.actions if abs(own.time_ms - scene.start_ms) < _SAME_NAME_MS)
        told = [own for own in near if own.player and scene.name.endswith(own.player.rpartition(" ")[2])]
        if any(own.label == GOAL and own.time_ms < scene.start_ms and not own.is_own_goal for own in told):
            yield Remark("caption of the scorer", {"player": scene.name})
        elif not told:
            yield Remark(f"{CAPTION} {scene.shows}".strip(), {"player": scene.name})
    elif scene.kind == "substitution":
        if not any(own.label == SUBSTITUTION and abs(own.time_ms - scene.start_ms) < 10_000 for own in half.actions):
            yield Remark("substitution")
    else:
        yield from _with_sides(scene, half, sides)


def _with_sides(scene: Scene, half: Half, sides: Sides) -> Iterator[Remark]:
    """A side is named only where it is known. Failing that its colour is, and failing that the end."""
    side = sides.attacker(scene.end, scene.half) if scene.end else sides.wearer(scene.kit)
    kit = sides.kit_attacking(scene.end, scene.half) if scene.end else scene.kit
    if side:
        yield Remark(f"{scene.kind} by side", {"team": half.team(side), "other": half.opponent(side), "end": scene.end})
    elif kit:
        yield Remark(f"{scene.kind} by kit", {"kit": kit, "end": scene.end})
    yield Remark(scene.kind, {"end": scene.end})


def _replayed(replay: Scene, half: Half) -> Action | None:
    """The last action before it, unless play has gone on since."""
    recent = [
        own for own in half.actions if own.label in _REPLAYED and 0 < replay.start_ms - own.time_ms < _REPLAYED_MS
    ]
    if not recent:
        return None
    action = next((own for own in reversed(recent) if own.label == GOAL), recent[-1])
    plays = (own for own in half.scenes if own.kind == PLAY)
    return action if _played_ms(plays, (action.time_ms + 4000, replay.start_ms)) < _RESTARTED_MS else None
