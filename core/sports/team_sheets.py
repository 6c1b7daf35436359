"""Team sheets: who played in which shirt, and who scored, was booked or came on in which minute."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.formats.limits import check_size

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
# A minute has a mark, added time or a note after it, or else a word before it. Any other number is a shirt's.
_SURE_ENTRY = re.compile(rf"\b(?:{_ANY_DEED})\W*\d|\d+ ?(?:['’′]|\+ ?\d|\(?(?:og|pen)\b)", re.IGNORECASE)
_NUMBER = r"[(\[]?(?:#|\bno\.? ?)?(?<!\d)(\d{1,2})(?!\d)[)\].]?"
_NUMBER_FIRST = re.compile(rf"{_NUMBER}[\s,;:–-]*([^\d,;]+)", re.IGNORECASE)
_NUMBER_LAST = re.compile(rf"([^\d,;]+?)(?:[\s,;:–-]*{_NUMBER})?(?:\s*[,;]\s*|$)", re.IGNORECASE)
_ROSTER_ROW = re.compile(
    rf"{_NUMBER}[\s,;:–-]*([^\d,;]+(?:, ?[^\d,;]+)?)(?:[,;](?! ?#?\d{{1,2}}[.)]? +[^\W\d]{{3}})[^,;]*)*", re.IGNORECASE
)
_REMARK = re.compile(r"\s*(?:\([^\d()]*\)|\*)")  # Such as a captain's (C).
_GROUP = re.compile(r"^(?:subs|substitutes|bench|starters|reserves)\s*:\s*", re.IGNORECASE)
_HEADING = re.compile(r"\s*(home|away)(?: team)?\s*(?:[:–-](.*))?", re.IGNORECASE)
_LONGEST_ROW = 1000
_EXAMPLE = "9 Ana Ruiz: goal 23', yellow 45+1', off 70'"


class Fact(NamedTuple):
    player: str
    deed: Deed
    minute: int  # With any added time, so that 45+2 is 47.
    half: int
    replaced: str = ""


class Sheet(NamedTuple):
    players: tuple[str, ...]
    facts: tuple[Fact, ...]
    numbers: dict[str, str]  # The players, by their shirts.


@lru_cache(maxsize=8)
def parse_sheet(text: str, first_line: int = 1) -> Sheet:
    players: list[tuple[str, str]] = []
    facts: list[Fact] = []
    for number, row in enumerate(text.splitlines(), first_line):
        row = _GROUP.sub("", " ".join(row.replace("\t", ", ").split()))
        first = _SURE_ENTRY.search(row)
        entries = row[first.start() :] if first else ""
        named = _players_in(row.removesuffix(entries).strip(" :,;(-–"))
        if named is None or (entries and (len(named) != 1 or _ENTRY.sub("", entries))):
            raise ParseError(
                f"{row[:50]!r} is not a player and what they did, as in “9 Ana Ruiz” or “{_EXAMPLE}”", number
            )
        players += named
        facts += _facts_of(named[0][0], entries, number) if entries else ()
    wearers: dict[str, set[str]] = {}
    for name, shirt in players:
        wearers.setdefault(shirt, set()).add(name)
    numbers = {shirt: names.pop() for shirt, names in wearers.items() if shirt and len(names) == 1}
    return Sheet(tuple(dict.fromkeys(name for name, _ in players)), tuple(facts), numbers)


def _players_in(text: str) -> list[tuple[str, str]] | None:
    """Names with their shirt numbers, which may be empty. None if there is a number that belongs to nobody."""
    if len(text) > _LONGEST_ROW:
        return None
    text = re.sub(r" (?:and|&) (?=#?\d)", ", ", _REMARK.sub("", text))
    if roster := _ROSTER_ROW.fullmatch(text):  # Further cells, such as a position or a height, are of no use.
        return [(plain_player(roster[2]), shirt_of(roster[1]))]
    is_number_first = _NUMBER_FIRST.match(text)
    pattern = _NUMBER_FIRST if is_number_first else _NUMBER_LAST
    if pattern.sub("", text).strip(" ,;"):
        return None
    pairs = [pair[::-1] if is_number_first else pair for pair in pattern.findall(text)]
    return [(plain_player(name), shirt_of(shirt)) for name, shirt in pairs if plain_player(name)]


def plain_player(text: str) -> str:
    """The name as it is said: "Ruiz, Ana (C)" is Ana Ruiz."""
    name = re.split(" [-–] ", _REMARK.sub("", text).strip(" :-–"))[0]
    surname, _, first = (own.strip() for own in name.partition(","))
    return f"{first} {surname}" if first.istitle() and len(first) > 2 and " " not in surname else surname


def shirt_of(digits: str) -> str:
    """07 is 7, but 00 is not 0."""
    return digits if digits in ("", "00") else str(int(digits))


def _facts_of(player: str, entries: str, line: int) -> Iterator[Fact]:
    """A minute with no word before it has the last one's. With none at all it is a goal, as in a list of scorers."""
    deed: Deed | None = None
    for entry in _ENTRY.finditer(entries):
        word, minute, added, note, replaced = entry.groups("")
        deed = _DEEDS[word.lower()] if word else deed
        if deed is None and not _SURE_ENTRY.match(entry[0]):
            raise ParseError(f"{minute} could be a shirt or a minute; write a minute as {minute}'", line)
        half = 1 if int(minute) <= 45 else 2
        own: Deed = "own goal" if note.lower() == "og" else deed or "goal"
        yield Fact(player, own, int(minute) + int(added or 0), half, replaced.strip(" ."))


def squad_of(match: Match, side: str) -> Sheet:
    with suppress(ParseError):  # It came from a program, and not through the dialog that checks it.
        return parse_sheet(sheet_of(match, side))
    return Sheet((), (), {})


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


def read_sheets(path: Path, match: Match, encoding: str = "") -> Match:
    """The file has a row such as "Home: Red Town" above each side's players."""
    rows: dict[str, list[str]] = {}
    side = ""
    known = {match.home.casefold(): "home", match.away.casefold(): "away"}
    with naming_file(path):
        check_size(path, "a team sheet")
        for number, row in enumerate(read_text(path, encoding).splitlines(), 1):
            if heading := _HEADING.fullmatch(row):
                name = (heading[2] or "").strip()
                side = (name and known.get(name.casefold())) or heading[1].lower()  # The goals are tied to the sides.
                rows.setdefault(side, [])
                if name:
                    match = replace(match, home=name) if side == "home" else replace(match, away=name)
            elif (name := row.strip(" :").casefold()) and name in known:
                rows.setdefault(side := known[name], [])
            elif row.strip() and not side:
                raise ParseError("a team sheet begins with a row such as “Home: Red Town”", number)
            elif row.strip():
                parse_sheet(row, number)
                rows[side].append(row.strip())
        if not rows:
            raise ParseError("is empty")
        return with_sheets(match, *("\n".join(rows.get(side, ())) for side in ("home", "away")))
