"""Team sheets: who played, and who scored, was booked or came on in which minute."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.formats.decoding import read_text

Deed = Literal["goal", "own goal", "assist", "yellow", "red", "on", "off"]

_DEEDS: dict[str, Deed] = {
    "own goal": "own goal",
    "og": "own goal",
    "goals": "goal",
    "goal": "goal",
    "scored": "goal",
    "assist": "assist",
    "second yellow": "red",
    "yellow card": "yellow",
    "yellow": "yellow",
    "booked": "yellow",
    "red card": "red",
    "red": "red",
    "sent off": "red",
    "on": "on",
    "off": "off",
}
_ANY_DEED = "|".join(_DEEDS)
_MINUTE = r"(\d{1,3})['’′]?(?: ?\+ ?(\d{1,2}))?['’′]?"
_ENTRY = re.compile(
    rf"(?:\b({_ANY_DEED})\W*)?{_MINUTE}(?: ?\(?(og|pen)\b\.?\)?)?(?: for ([^,;()]+))?[\s,;.()]*", re.IGNORECASE
)
_SHIRT_NUMBER = re.compile(r"^\s*#?\d{1,2}[.)]?\s+(?=\D)")
_HEADING = re.compile(r"\s*(home|away)(?: team)?\s*(?::(.*))?", re.IGNORECASE)
_EXAMPLE = "Ana Ruiz: goal 23', yellow 45+1', off 70'"


class Fact(NamedTuple):
    player: str
    deed: Deed
    minute: int  # With any added time, so that 45+2 is 47.
    half: int
    replaced: str = ""


class Sheet(NamedTuple):
    players: tuple[str, ...]
    facts: tuple[Fact, ...]


def parse_sheet(text: str, first_line: int = 1) -> Sheet:
    players = []
    facts: list[Fact] = []
    for number, row in enumerate(text.splitlines(), first_line):
        row = _SHIRT_NUMBER.sub("", " ".join(row.split()))
        first = _ENTRY.search(row)
        if first is None:
            players += [name.strip(" :") for name in re.split("[,;]", row) if name.strip(" :")]
            continue
        name = row[: first.start()].strip(" :,;(-–")
        if not name or re.search("[:,;]", name) or _ENTRY.sub("", row[first.start() :]):
            raise ParseError(f"{row[:50]!r} is not a player and what they did, as in “{_EXAMPLE}”", number)
        players.append(name)
        facts += _facts_of(name, row[first.start() :])
    return Sheet(tuple(dict.fromkeys(players)), tuple(facts))


def _facts_of(player: str, entries: str) -> Iterator[Fact]:
    """A minute with no word before it has the last one's. With none at all it is a goal, as in a list of scorers."""
    deed: Deed = "goal"
    for word, minute, added, note, replaced in _ENTRY.findall(entries):
        deed = _DEEDS[word.lower()] if word else deed
        half = 1 if int(minute) <= 45 else 2
        own: Deed = "own goal" if note.lower() == "og" else deed
        yield Fact(player, own, int(minute) + int(added or 0), half, replaced.strip(" ."))


def sheet_of(match: Match, side: str) -> str:
    """A match that was stored with only its players has those."""
    if side == "home":
        return match.home_sheet or "\n".join(match.home_players)
    return match.away_sheet or "\n".join(match.away_players)


def with_sheets(match: Match, home: str, away: str) -> Match:
    players = []
    for team, text in ((match.home, home), (match.away, away)):
        try:
            players.append(parse_sheet(text).players)
        except ParseError as error:
            raise ParseError(f"{team}'s sheet, {error}") from error
    return replace(
        match, home_sheet=home.strip(), away_sheet=away.strip(), home_players=players[0], away_players=players[1]
    )


def read_sheets(path: Path, match: Match) -> Match:
    """The file has a row such as "Home: Red Town" above each side's players."""
    rows: dict[str, list[str]] = {}
    side = ""
    known = {match.home.casefold(): "home", match.away.casefold(): "away"}
    with naming_file(path):
        for number, row in enumerate(read_text(path).splitlines(), 1):
            if heading := _HEADING.fullmatch(row):
                name = (heading[2] or "").strip()
                side = (name and known.get(name.casefold())) or heading[1].lower()  # The goals are tied to the sides.
                rows.setdefault(side, [])
                if name:
                    match = replace(match, home=name) if side == "home" else replace(match, away=name)
            elif row.strip() and not side:
                raise ParseError("a team sheet begins with a row such as “Home: Red Town”", number)
            elif row.strip():
                parse_sheet(row, number)
                rows[side].append(row.strip())
        if not rows:
            raise ParseError("is empty")
        return with_sheets(match, *("\n".join(rows.get(side, ())) for side in ("home", "away")))
