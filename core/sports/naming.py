"""Giving actions the names on the team sheets. A player is named only where no other could be meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from commentary_studio.core.domain.actions import GOAL, HALF_MS, REDS, SIDES, SUBSTITUTION, YELLOW, Action, other_side
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.sports.team_sheets import Fact, squad_of

_TOLERANCE_MINUTES = 2  # Match reports and clocks disagree by a minute or so.
_LABELS = {"goal": (GOAL,), "yellow": (YELLOW,), "red": REDS, "on": (SUBSTITUTION,)}


def on_match_clock(action: Action, match: Match, half: int, offset_ms: int) -> Action:
    """A SoccerNet half begins at its kick-off, so the video's time tells the clock's."""
    if action.clock_ms is None and match.game and match.opening_score is None:
        return replace(action, clock_ms=(half - 1) * HALF_MS + max(0, action.time_ms - offset_ms), half=half)
    return action


def numbered(action: Action, match: Match) -> Action:
    """A shirt number gets its name whenever a line is written, so the sheets may come after the marks."""
    if action.player or not action.number:
        return action
    return replace(action, player=squad_of(match, action.side).numbers.get(action.number, f"number {action.number}"))


def named(actions: Sequence[Action], match: Match) -> list[Action]:
    """A name that an action has already is kept."""
    facts = {side: squad_of(match, side).facts for side in SIDES}
    changed = {}
    for side in SIDES:
        own_goals = [fact for fact in facts[other_side(side)] if fact.deed == "own goal"]
        for deed, labels in _LABELS.items():
            wanted = [fact for fact in facts[side] if fact.deed == deed] + (own_goals if deed == "goal" else [])
            wanted.sort(key=lambda fact: (fact.half, fact.minute))
            own = [action for action in actions if action.label in labels and action.side == side]
            for action, fact in _paired(own, wanted):
                if _may_be(action.player, fact.player):
                    changed[action.id] = _with_fact(action, fact, facts[side])
    return [changed.get(action.id, action) for action in actions]


def _may_be(short: str, full: str) -> bool:
    """A caption may have just the surname, or an initial before it."""
    initial, has_initial, surname = short.casefold().rpartition(". ")
    return surname in full.casefold() and (not has_initial or full.casefold().startswith(initial[:1]))


def _paired(actions: list[Action], facts: list[Fact]) -> Iterator[tuple[Action, Fact]]:
    """Actions and facts that are near one another pair off in order, if there are as many of each."""
    groups: list[tuple[list[Action], list[Fact]]] = []
    for action in actions:
        near = [fact for fact in facts if _is_near(action, fact)]
        if groups and any(fact in groups[-1][1] for fact in near):
            groups[-1][0].append(action)
            groups[-1][1].extend(fact for fact in near if fact not in groups[-1][1])
        elif near:
            groups.append(([action], near))
    for own, theirs in groups:
        if len(own) == len(theirs):
            for action, fact in zip(own, theirs, strict=True):
                # Substitutes of one minute come on together, but two bookings in it could be either way round.
                rivals = [other for other in theirs if other.minute == fact.minute and other.player != fact.player]
                if _is_near(action, fact) and (fact.deed == "on" or not rivals):
                    yield action, fact


def _is_near(action: Action, fact: Fact) -> bool:
    if action.clock_ms is None:
        return True
    minute = action.clock_ms // 60_000 + 1
    if fact.minute in (45, 90):  # Some reports give no added time.
        minute = min(minute, fact.minute)
    return action.half in (None, fact.half) and abs(minute - fact.minute) <= _TOLERANCE_MINUTES


def _with_fact(action: Action, fact: Fact, sides_facts: Sequence[Fact]) -> Action:
    def only(deed: str) -> str:
        same = [own.player for own in sides_facts if (own.deed, own.minute, own.half) == (deed, fact.minute, fact.half)]
        return same[0] if len(same) == 1 else ""

    return replace(
        action,
        player=fact.player,
        is_own_goal=fact.deed == "own goal",
        assist=only("assist") if fact.deed == "goal" and only("goal") else "",
        replaced=(fact.replaced or (only("on") and only("off")) or action.replaced) if fact.deed == "on" else "",
    )
