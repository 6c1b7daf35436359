"""What a soccer match's memory offers for a lull: the clock, the score, who scored, and how long since."""

from collections.abc import Iterator, Sequence

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import (
    END_OF_HALF,
    GOAL,
    HALF_MS,
    REDS,
    SIDES,
    SUBSTITUTION,
    YELLOW,
    Action,
    Score,
    score_text,
)
from commentary_studio.core.domain.scenes import SCORER, clock_at
from commentary_studio.core.sports.composer import Remark, number_word, ordinal
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.sides import Sides

SHOTS = ("Shots on target", "Shots off target")
_MINUTE_MS = 60_000
_LEAST_AGO_MINUTES = 2
_LONG_WAIT_MINUTES = 8
_COUNTDOWN_MINUTES = 30
_BEFORE_A_GOAL_MS = 20_000  # A spotted goal's moment is not exact, and the old score must not be said after it.


def standing_of(half: Half, score: Score) -> Remark:
    leader = SIDES[score[0] <= score[1]]
    key = "leading" if score[0] != score[1] else "level" if sum(score) else "goalless"
    return Remark(key, {"score": score_text(score), "leader": half.team(leader)})


def clock_of(half: Half, time_ms: int) -> tuple[int, int] | None:
    """The match's clock and the half. A SoccerNet half begins at its kick-off."""
    if half.match.game and half.match.opening_score is None:
        return (half.match.half - 1) * HALF_MS + max(0, time_ms - half.offset_ms), half.match.half
    return clock_at(half.scenes, time_ms)


def soccer_memories(
    half: Half, sides: Sides, so_far: Sequence[Action], score: Score | None, time_ms: int
) -> Iterator[Remark]:
    """`so_far` are this video's actions up to that time, and `score` is what they make."""
    clock = clock_of(half, time_ms)
    if any(own.label == END_OF_HALF and (clock is None or own.half in (None, clock[1])) for own in so_far):
        return
    yield from _of_the_sides(half, sides, clock[1] if clock else half.match.half)
    goals = (own for own in half.actions if own.label == GOAL and own.confidence is not None)
    if not any(0 <= goal.time_ms - time_ms <= _BEFORE_A_GOAL_MS for goal in goals):
        yield from _of_the_score(half, score, clock) if score else ()
        yield from _of_the_goals(half, so_far, score, clock)
    yield from _of_the_clock(*clock) if clock else ()
    yield from _of_the_players(half, so_far, clock)
    if half.earlier is not None:
        yield from _of_the_totals(half, [*half.earlier, *so_far])


def _of_the_score(half: Half, score: Score, clock: tuple[int, int] | None) -> Iterator[Remark]:
    now = standing_of(half, score)
    minute = clock[0] // _MINUTE_MS if clock and clock[0] < clock[1] * HALF_MS else 0
    when = {"minute": str(minute) if minute >= 2 else ""}
    margin = abs(score[0] - score[1])
    if margin:  # In words it cannot be mistaken, whichever side is at home.
        most = f"{number_word(max(score))} goal{'s' * (max(score) > 1)}"
        yield Remark(
            "lead in words",
            now.slots | when | {"most": most, "fewest": number_word(min(score)) if min(score) else "nil"},
        )
    else:
        yield Remark(f"recap {now.key}", now.slots | when) if minute >= 2 else now
    trailer = half.team(SIDES[score[0] > score[1]])
    if margin:
        slots = now.slots | {"trailer": trailer, "margin": number_word(margin)}
        yield Remark("margin" if margin > 1 else "one goal in it", slots)
    if margin and not min(score):
        yield Remark("clean sheet", now.slots | {"trailer": trailer})


def _minutes_since(action: Action, clock: tuple[int, int] | None) -> int:
    """By the match's clock, since a video may leave time out. It is 0 where that is not known."""
    if clock is None or action.clock_ms is None or action.half != clock[1]:
        return 0
    return round((clock[0] - action.clock_ms) / _MINUTE_MS)


def _slots_of(half: Half, action: Action, clock: tuple[int, int] | None) -> dict[str, str]:
    minutes = _minutes_since(action, clock)
    return {
        "team": half.team(action.side),
        "player": "" if action.is_own_goal else action.player,
        "replaced": action.replaced,
        "minutes": number_word(minutes) if minutes >= _LEAST_AGO_MINUTES else "",
    }


def _of_the_goals(
    half: Half, so_far: Sequence[Action], score: Score | None, clock: tuple[int, int] | None
) -> Iterator[Remark]:
    goals = [own for own in (*(half.earlier or ()), *so_far) if own.label == GOAL]
    if goals:
        yield Remark("last goal", _slots_of(half, goals[-1], clock))
    scorers = [own.player for own in goals if own.player and not own.is_own_goal]
    first = clock_of(half, half.offset_ms)
    if first and half.earlier is None:  # A caption may list those from before the video.
        listed = [own for own in half.scenes if own.kind == SCORER and own.minute < first[0] / _MINUTE_MS]
        yield from (Remark("scored earlier", {"player": own.name, "nth": ordinal(own.minute)}) for own in listed)
        scorers += [own.name for own in listed]
    for player in dict.fromkeys(scorers):
        if scorers.count(player) > 1:
            is_exact = score is not None and len(scorers) == sum(score)
            count = number_word(scorers.count(player))
            yield Remark("goals of one" if is_exact else "more than one", {"player": player, "count": count})
    if score and clock and first and first[1] == clock[1] and not any(own.label == GOAL for own in so_far):
        minutes = (clock[0] - first[0]) // _MINUTE_MS
        if minutes >= _LONG_WAIT_MINUTES and any(score):
            yield Remark("no goal lately", {"minutes": number_word(minutes)})


def _of_the_clock(clock_ms: int, half: int) -> Iterator[Remark]:
    left = round((half * HALF_MS - clock_ms) / _MINUTE_MS)
    played = round((clock_ms - (half - 1) * HALF_MS) / _MINUTE_MS)
    if clock_ms > half * HALF_MS:
        yield Remark("in added time")
    elif left <= _COUNTDOWN_MINUTES:
        yield from [Remark(f"left in half {half}", {"minutes": number_word(left)})] if left >= 2 else ()
    elif played >= 2:
        yield Remark(f"played in half {half}", {"minutes": number_word(played)})


def _of_the_sides(half: Half, sides: Sides, number: int) -> Iterator[Remark]:
    for side in SIDES:
        slots = {"team": half.team(side), "kit": sides.kit(side), "end": sides.end_attacked_by(side, number)}
        if slots["kit"] or slots["end"]:
            yield Remark("sides", slots)


def _of_the_players(half: Half, so_far: Sequence[Action], clock: tuple[int, int] | None) -> Iterator[Remark]:
    for labels, key in (((YELLOW,), "was booked"), (REDS, "was sent off"), ((SUBSTITUTION,), "came on")):
        for action in [own for own in so_far if own.label in labels][:-3:-1]:
            if _minutes_since(action, clock) >= _LEAST_AGO_MINUTES:
                yield Remark(key, _slots_of(half, action, clock))


def _of_the_totals(half: Half, actions: Sequence[Action]) -> Iterator[Remark]:
    for labels, noun in ((SHOTS, "attempt"), (("Corner",), "corner")):
        sides = [own.side for own in actions if own.label in labels]
        if all(sides) and sides.count("home") and sides.count("away"):
            yield Remark(
                "totals", {"home_count": counted(sides.count("home"), noun), "count": str(sides.count("away"))}
            )
