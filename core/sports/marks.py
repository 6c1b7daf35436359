"""Marks as people type them, such as "22, three-pointer, made".

No word is passed over or guessed at, since "own", "no" or "blocked" beside an action turns its meaning round.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.actions import END_OF_HALF, SIDES, Action
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.sports.sport import Sport, plain_name, sport_of
from commentary_studio.core.sports.team_sheets import shirt_of, squad_of

OUTCOMES = dict.fromkeys(("made", "make", "makes", "good", "scored", "yes", "true", "in"), "made")
OUTCOMES |= dict.fromkeys(("missed", "miss", "misses", "no", "false"), "missed")
SHIRT = re.compile(r"(?<!\S)(?:#|no\.? ?|number )?(\d{1,2})(?:\.0)?(?!\S)", re.IGNORECASE)  # Excel adds the ".0".
_LONGEST_MARK = 300
_MISSPELT = 0.88  # Any less alike, and the nearest action may have the opposite outcome.


def parse_mark(text: str, match: Match, time_ms: int, usual_side: str = "", who: Sequence[str] = ()) -> Action:
    """It names an action, and may name a side, a player and a shirt number, as `who` may too.

    A name that is on no team sheet needs a capital, and a comma between it and the action that follows.
    """
    if len(text) > _LONGEST_MARK:
        raise ParseError(f"a mark has at most {_LONGEST_MARK} characters")
    sport = sport_of(match)
    cells = [cell.split() for cell in re.split(r"[,;\t]", text)]
    words = [word for cell in cells for word in cell]
    labels = _labels(sport)
    spans = [(first, last) for first in range(len(words)) for last in range(first + 1, len(words) + 1)]
    named = [span for span in spans if _key_of(words[slice(*span)]) in labels]
    if not named:
        raise _no_action(text, sport)
    first, last = max(named, key=lambda span: (span[1] - span[0], len("".join(words[slice(*span)])), span))
    label = labels[_key_of(words[first:last])]
    rest: list[str] = []
    position = 0
    for cell in cells:
        before, after = " ".join(cell[: max(0, first - position)]), " ".join(cell[max(0, last - position) :])
        may_be_new = position + len(cell) <= first and before[:1].isupper() and plain_name(before) not in OUTCOMES
        is_redundant = OUTCOMES.get(plain_name(after)) == "made" and sport.actions[label].points > 0
        if not (may_be_new or _is_known(before, match)) or not (is_redundant or _is_known(after, match)):
            raise _no_action(text, sport)
        rest += [before, "" if is_redundant else after]
        position += len(cell)
    half = (2 if "full" in text.lower() else 1) if label == END_OF_HALF and "time" in text.lower() else None
    return _with_actor(Action(time_ms, label, half=half), [*who, *rest], match, usual_side)


def parse_label(text: str, sport: Sport) -> str:
    labels = _labels(sport)
    key = _key_of(re.split(r"[,\s]+", text.strip()))
    if (label := labels.get(key) or labels.get(key.removesuffix("s"))) is None:
        raise _no_action(text, sport)
    return label


def mark_of(label: str, who: str, match: Match, time_ms: int, usual_side: str) -> Action:
    return _with_actor(Action(time_ms, label), who.split(","), match, usual_side)


def side_named(text: str, match: Match) -> str:
    teams = dict(zip(SIDES, (match.home, match.away), strict=True))
    exact = [side for side, team in teams.items() if plain_name(text) in (plain_name(team), side) and plain_name(text)]
    found = exact or [side for side, team in teams.items() if _is_called(text, team)]
    return found[0] if len(found) == 1 else ""


def _labels(sport: Sport) -> dict[str, str]:
    """By every name that they go by."""
    return {
        _key_of_name(name): label
        for label, action in sport.actions.items()
        if action.also or not action.hidden
        for name in (action.button, *action.also, label, "" if action.key.isdigit() else action.key)
        if name
    }


@lru_cache(maxsize=4096)  # Each mark of a table asks for every action's names.
def _key_of_name(name: str) -> str:
    return _key_of(re.split(r"[,\s]+", name))


def _key_of(words: Sequence[str]) -> str:
    """An outcome counts the same before the action as after it."""
    plain = [OUTCOMES.get(plain_name(word), plain_name(word)) for word in words]
    if len(plain) > 1 and plain[0] in OUTCOMES:
        plain = [*plain[1:], plain[0]]
    return "".join(plain)


def _no_action(text: str, sport: Sport) -> ParseError:
    labels = _labels(sport)
    near = get_close_matches(_key_of(re.split(r"[,\s]+", SHIRT.sub("", text).strip(" ,"))), labels, 1, _MISSPELT)
    advice = f"did you mean {labels[near[0]]!r}?" if near else f"its actions are {', '.join(sport.marked)}"
    return ParseError(f"{text.strip(' ,')[:60]!r} is no action of {sport.title.lower()}; {advice}")


def _is_known(text: str, match: Match) -> bool:
    """Whether it has only shirt numbers, sides and players from the team sheets."""
    players = [name for side in SIDES for name in squad_of(match, side).players]
    return all(
        SHIRT.fullmatch(part) or side_named(part, match) or any(_is_called(part, name) for name in players)
        for part in _parts(text, match)
    )


def _parts(cell: str, match: Match) -> list[str]:
    """A number stands apart from the words around it, unless it is in a side's name. So does a side before them."""
    cell = cell.strip()
    first, _, others = cell.partition(" ")
    if not cell or side_named(cell, match):
        return [cell] if cell else []
    if others and plain_name(first) in (*SIDES, plain_name(match.home), plain_name(match.away)):
        return [first, *_parts(others, match)]
    return [own.strip(" -–:") for own in SHIRT.split(cell) if own.strip(" -–:")]


def _is_called(short: str, name: str) -> bool:
    return plain_name(short) in map(plain_name, (name, *re.split(r"[\s/]+", name))) and bool(plain_name(short))


def _with_actor(action: Action, cells: Sequence[str], match: Match, usual_side: str) -> Action:
    sport = sport_of(match)
    action = replace(action, sport="" if sport.is_soccer else match.sport)
    if not sport.actions[action.label].has_side:
        return action
    side, number, name = _actor(cells, match)
    squads = {own: squad_of(match, own) for own in ([side] if side else SIDES)}
    listed = [(own, player) for own, squad in squads.items() for player in squad.players if _is_called(name, player)]
    if not name:
        listed = [(own, squad.numbers[number]) for own, squad in squads.items() if number in squad.numbers]
    sides = {own for own, _ in listed}
    side = side or (sides.pop() if len(sides) == 1 else usual_side)
    if not side and not (sport.is_soccer and not (number or name)):
        who = name or (number and f"number {number}")
        why = f"{who} is on {'both team sheets' if listed else 'no team sheet'}" if who else "it names nobody"
        raise ParseError(f"the mark has no side, and {why}; add {match.home} or {match.away}")
    players = [player for own, player in listed if own == side]
    return replace(action, side=side, number=number, player=players[0] if name and len(players) == 1 else name)


def _actor(cells: Sequence[str], match: Match) -> tuple[str, str, str]:
    """A side, a shirt number and a name, each of which may be empty."""
    side = number = name = ""
    for part in (part for cell in cells for part in _parts(cell, match)):
        if found := SHIRT.fullmatch(part):
            if number not in ("", shirt_of(found[1])):
                raise ParseError(f"the mark has two numbers, {number} and {found[1]}")
            number = shirt_of(found[1])
        elif (named := side_named(part, match)) and side in ("", named):
            side = named
        elif named:
            raise ParseError(f"the mark names both {match.home} and {match.away}")
        elif name:
            raise ParseError(f"the mark has two names, {name!r} and {part!r}, and neither is a side")
        else:
            name = part
    return side, number, name
