"""Marks as people type them, such as "22, three-pointer, made", and tables of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.actions import SIDES, Action, known_label
from commentary_studio.core.domain.commentary import Match, Track, Video
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.formats.sheet import SheetRow, find_header, read_sheet, split_rows
from commentary_studio.core.sports.sport import Sport, plain_name, sport_of
from commentary_studio.core.sports.team_sheets import squad_of

_NUMBER = re.compile(r"(?:#|no\.?|number)?\s*(\d{1,2})(?:\.0)?", re.IGNORECASE)  # A spreadsheet may add the ".0".
_OUTCOMES = dict.fromkeys(("make", "makes", "good", "scored", "yes", "true", "in"), "made") | dict.fromkeys(
    ("miss", "misses", "no", "false"), "missed"
)
_HEADINGS = {
    "team": ("team", "side", "club"),
    "number": (
        "number",
        "no",
        "shirt",
        "jersey",
        "shirtnumber",
        "jerseynumber",
        "playernumber",
        "",
    ),  # The last is "#".
    "player": ("player", "name", "playername", "who"),
    "action": ("action", "event", "mark", "label", "play", "type", "text"),
    "result": ("result", "outcome", "made"),
}
_TIME_CELL = re.compile(r"\d[\d:.,]*s?")
_LONGEST_MARK = 300


def parse_mark(text: str, match: Match, time_ms: int, usual_side: str = "") -> Action:
    """It names an action, and may name a side, a player and a shirt number. `usual_side` stands in for the side."""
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
        before, after = cell[: max(0, first - position)], cell[max(0, last - position) :]
        rest += filter(None, (" ".join(before), " ".join(after)))
        position += len(cell)
    names = set(map(plain_name, _all_names(match)))
    for part in rest:  # A word that would change the action must not pass for a player.
        is_outcome = any(_key_of([word]) in ("made", "missed", *labels) and len(word) > 2 for word in part.split())
        if is_outcome and plain_name(part) not in names:
            raise _no_action(f"{' '.join(words[first:last])}, {part}", sport)
    return _with_actor(Action(time_ms, label), rest, match, usual_side)


def parse_label(text: str, sport: Sport) -> str:
    if (label := _labels(sport).get(_key_of(re.split(r"[,\s]+", text.strip())))) is None:
        raise _no_action(text, sport)
    return label


def mark_of(label: str, who: str, match: Match, time_ms: int, usual_side: str) -> Action:
    return _with_actor(Action(time_ms, label), [own.strip() for own in who.split(",")], match, usual_side)


def read_marks(path: Path, match: Match) -> Video:
    """Each row is a time in the video and a mark. Sides that have no names yet take the first two that it gives."""
    with naming_file(path):
        text = read_text(path)
        rows = _headed_rows(text) if find_header(text) or find_header(text, "time") else _bare_rows(text)
        if not rows:
            raise ParseError("has no marks")
        match = _with_teams(match, [cells for _, _, cells in rows])
        actions = []
        for line, time_ms, cells in rows:
            try:
                actions.append(_action_of(cells, match, time_ms))
            except ParseError as error:
                raise ParseError(str(error), line) from error
    lines = tuple(action.as_line() for action in in_turn(actions))
    return Video(path.stem, (Track("Actions", lines, kind="actions"),), match=match)


def in_turn(actions: Sequence[Action]) -> list[Action]:
    """Marks of one moment are set a millisecond apart, since their order decides the score."""
    ordered: list[Action] = []
    for action in sorted(actions, key=lambda own: own.time_ms):
        ordered.append(replace(action, time_ms=max(action.time_ms, ordered[-1].time_ms + 1 if ordered else 0)))
    return ordered


def _headed_rows(text: str) -> list[tuple[int, int, dict[str, str]]]:
    sheet = read_sheet(text, ("start",), None if find_header(text) else {"start": "time"})
    headings = [plain_name(cell) if cell.strip() else "?" for cell in sheet.header]
    columns = {
        name: next((headings.index(alias) for alias in aliases if alias in headings), None)
        for name, aliases in _HEADINGS.items()
    }
    if columns["action"] is None:
        raise ParseError(f"the header has no 'action' column; it has {', '.join(sheet.header)[:200]}")
    if len({sheet.video(row) for row in sheet.rows}) > 1:
        raise ParseError("has marks for several videos; give each a table of its own")

    def cells(row: SheetRow) -> dict[str, str]:
        found = {name: row.cells[index].strip() for name, index in columns.items() if index is not None}
        result = found.get("result", "")
        return found | {"result": {"1": "made", "0": "missed", "-": ""}.get(result, result)}

    return [(row.line, sheet.span(row)[0], cells(row)) for row in sheet.rows]


def _bare_rows(text: str) -> list[tuple[int, int, dict[str, str]]]:
    first = text.lstrip().partition("\n")[0]
    delimiter = next((own for own in "\t;" if own in first), ",")
    rows = []
    for row in split_rows(text, delimiter):
        time, _, rest = row.cells[0].strip().partition(" ")
        if not _TIME_CELL.fullmatch(time):
            raise ParseError("a row of marks begins with a time, as in “1:05, 22, three-pointer, made”", row.line)
        rows.append((row.line, parse_time(time, row.line), {"action": ", ".join([rest, *row.cells[1:]])}))
    return rows


def _with_teams(match: Match, rows: Sequence[dict[str, str]]) -> Match:
    if (match.home, match.away) != (Match().home, Match().away):
        return match
    has_teams = any(row.get("team") for row in rows)
    column = "player" if sport_of(match).sides == "players" and not has_teams else "team"
    cells = {plain_name(row.get(column, "")): row.get(column, "") for row in reversed(rows)}
    order = dict.fromkeys(plain_name(row.get(column, "")) for row in rows)
    names = [cells[name] for name in order if name not in ("", "h", "a", *SIDES)]
    if names and len(names) != 2:
        raise ParseError(f"names {len(names)} sides and not two ({', '.join(names[:5])}); give --teams HOME,AWAY")
    if names and any((*(match.opening_score or ()), *(match.opening_sets or ()))):
        raise ParseError("does not say which side the starting score's first figure is for; give --teams HOME,AWAY")
    return replace(match, home=names[0], away=names[1]) if names else match


def _action_of(cells: dict[str, str], match: Match, time_ms: int) -> Action:
    team = cells.get("team", "")
    side = {"h": "home", "a": "away"}.get(team.lower(), "")
    if team and not (side := _side_named(team, match) or side):
        raise ParseError(f"{team!r} is neither {match.home} nor {match.away}")
    who = [cells.get("number", ""), cells.get("player", "")]
    sport = sport_of(match)
    labels = _labels(sport)
    action, result = cells["action"].split(), cells.get("result", "").split()
    label = labels.get(_key_of([*action, *result]))
    if label is None and _key_of(action) in labels:
        is_redundant = not result or _key_of(result) == (
            "made" if sport.actions[labels[_key_of(action)]].points else ""
        )
        if not is_redundant:
            raise _no_action(f"{cells['action']}, {cells['result']}", sport)
        label = labels[_key_of(action)]
    if label is None:
        typed = ", ".join([side, *who, cells["action"], *result])
        return parse_mark(typed, match, time_ms)
    return _with_actor(Action(time_ms, label), [side, *who], match, "")


def _labels(sport: Sport) -> dict[str, str]:
    """By every name that they go by."""
    return {
        _key_of(re.split(r"[,\s]+", name)): label
        for label, action in sport.marked.items()
        for name in (action.button, *action.also, label, "" if action.key.isdigit() else action.key)
        if name
    }


def _key_of(words: Sequence[str]) -> str:
    """An outcome counts the same before the action as after it."""
    plain = [_OUTCOMES.get(plain_name(word), plain_name(word)) for word in words]
    if len(plain) > 1 and plain[0] in ("made", "missed"):
        plain = [*plain[1:], plain[0]]
    return "".join(plain)


def _no_action(text: str, sport: Sport) -> ParseError:
    near = get_close_matches(text.title(), list(sport.marked), 1)
    advice = f"did you mean {near[0]!r}?" if near else f"its actions are {', '.join(sport.marked)}"
    return ParseError(f"{text.strip(' ,')[:60]!r} is no action of {sport.title.lower()}; {advice}")


def _all_names(match: Match) -> list[str]:
    names = [match.home, match.away, *(name for side in SIDES for name in squad_of(match, side).players)]
    return [part for name in names for part in (name, *name.split())]


def _is_called(short: str, name: str) -> bool:
    return plain_name(short) in map(plain_name, (name, *re.split(r"[\s/]+", name))) and bool(plain_name(short))


def _side_named(text: str, match: Match) -> str:
    teams = dict(zip(SIDES, (match.home, match.away), strict=True))
    exact = [side for side, team in teams.items() if plain_name(text) in (plain_name(team), side) and plain_name(text)]
    found = exact or [side for side, team in teams.items() if _is_called(text, team)]
    return found[0] if len(found) == 1 else ""


def _with_actor(action: Action, cells: Sequence[str], match: Match, usual_side: str) -> Action:
    sport = sport_of(match)
    action = replace(action, sport="" if sport.is_soccer and known_label(action.label) else match.sport)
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
    for cell in filter(None, cells):
        parts = (
            [cell]
            if _side_named(cell, match)
            else re.split(r"((?<!\S)(?:#|no\.? ?|number )?\d{1,2}(?:\.0)?(?!\S))", cell, flags=re.IGNORECASE)
        )
        for part in filter(None, (own.strip(" -–:") for own in parts)):
            if found := _NUMBER.fullmatch(part):
                if number not in ("", found[1]):
                    raise ParseError(f"the mark has two numbers, {number} and {found[1]}")
                number = found[1]
            elif (named := _side_named(part, match)) and side in ("", named):
                side = named
            elif named:
                raise ParseError(f"the mark names both {match.home} and {match.away}")
            elif name:
                raise ParseError(f"the mark has two names, {name!r} and {part!r}, and neither is a side")
            else:
                name = part
    return side, number, name
