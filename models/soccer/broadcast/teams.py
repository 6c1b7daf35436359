"""Which of the boards that were read are this match's, and what its teams are called."""

import tomllib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache

from commentary_studio.core.domain.commentary import Match
from commentary_studio.models.soccer.broadcast.viewing import Reading
from commentary_studio.resources import FOLDER

Teams = tuple[str, str]

_ALIKE = 0.65
_LEAST_READINGS = 3
_LONGEST_CODE = 3


@cache
def _nations() -> dict[str, str]:
    return tomllib.loads((FOLDER / "words/nations.toml").read_text("utf-8"))


def letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text))).upper()


def is_same_team(one: str, other: str) -> bool:
    """Either may be misread, or be the other's code, as MCI is Manchester City's."""
    short, long = sorted((letters_of(one), letters_of(other)), key=len)
    remaining = iter(long)
    is_code = len(short) <= _LONGEST_CODE and short[:1] == long[:1] and all(letter in remaining for letter in short)
    is_nation = letters_of(_nations().get(short, "")) == long
    return bool(short) and (
        short in long or is_code or is_nation or SequenceMatcher(None, short, long).ratio() >= _ALIKE
    )


def main_board(readings: Sequence[Reading], seconds: int) -> tuple[Teams, list[Reading]] | None:
    """A sponsor's board or another match's score may look like one too."""
    weights: Counter[Teams] = Counter()
    for reading in readings:
        weights[reading.board.home, reading.board.away] += reading.weight
    for teams, _ in weights.most_common():
        own = [one for one in readings if all(map(is_same_team, teams, (one.board.home, one.board.away)))]
        clocks = {one.board.clock_s for one in own}
        is_graphic = max(len(clocks), sum(one.is_overlay for one in own)) >= _LEAST_READINGS
        is_always_there = len(own) >= max(_LEAST_READINGS, 0.4 * seconds)  # As with a camera that never moves.
        if is_graphic or is_always_there:
            return teams, _on_the_usual_board(own)
    return None


def _on_the_usual_board(readings: list[Reading]) -> list[Reading]:
    """If the board has a clock, a score elsewhere without one is a title or a summary, which may look ahead."""
    timed = {reading.board.box for reading in readings if reading.board.clock_s is not None}
    if 2 * sum(reading.board.clock_s is not None for reading in readings) < len(readings):
        return readings
    return [reading for reading in readings if any(map(reading.board.box.overlaps, timed))]


def with_teams(known: Match | None, teams: Teams, readings: list[Reading]) -> tuple[Match, list[Reading]]:
    """Names that the user gave are kept. If the board has those teams the other way round, its scores are turned."""
    if known is None or (known.home, known.away) == (Match().home, Match().away):
        are_nations = all(team in _nations() for team in teams)  # POR is Portugal only if it meets another nation.
        home, away = (_nations()[team] if are_nations else _as_a_name(team) for team in teams)
        return replace(known or Match(), home=home, away=away), readings
    straight = sum(map(is_same_team, teams, (known.home, known.away)))
    if sum(map(is_same_team, teams, (known.away, known.home))) > straight:
        return known, [own._replace(board=replace(own.board, score=own.board.score[::-1])) for own in readings]
    return known, readings


def _as_a_name(text: str) -> str:
    return text.title() if text.isupper() and len(text) > _LONGEST_CODE + 1 else text
