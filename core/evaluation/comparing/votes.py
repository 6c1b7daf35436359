"""Blind votes between two tracks' lines."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import msgspec

from commentary_studio.core.domain.commentary import Span, new_id
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.evaluation.comparing.rows import Row
from commentary_studio.core.project.project import Project

PREFIX = "vote/"  # Each vote is a setting of its own, so that projects' votes merge.
_Z = 1.959964


class Vote(msgspec.Struct, frozen=True):
    """Left, then right. `winner` is 0 or 1, or None for a tie and on a ballot."""

    video_id: str
    span: Span
    names: tuple[str, str]
    texts: tuple[str, str]
    voter: str
    winner: int | None = None

    @property
    def question(self) -> tuple[object, ...]:
        return self.video_id, self.span, self.voter, frozenset(zip(self.names, self.texts, strict=True))


def stored_votes(project: Project) -> list[Vote]:
    return [msgspec.convert(vote, Vote) for vote in project.settings_under(PREFIX).values()]


def cast(ballot: Vote, winner: int | None) -> Edit:
    vote = msgspec.json.decode(msgspec.json.encode(msgspec.structs.replace(ballot, winner=winner)))
    return Edit("Vote", settings=((PREFIX + new_id(), None, vote),))


def ballots(
    rows: Iterable[Row], names: Sequence[str], voter: str, done: Iterable[Vote], dice: random.Random
) -> list[Vote]:
    """Each moment where two tracks say different things and `voter` has not voted, shuffled, as are their sides.

    `names` are of the systems, and then of the reference if it is to take part.
    """
    asked, found = {vote.question for vote in done}, []
    for row in rows:
        said = [(name, text) for name, text in zip(names, (*row.texts, row.reference), strict=False) if text]
        for pair in combinations(said, 2):
            (left, left_text), (right, right_text) = dice.sample(pair, 2)
            if row.video and row.span and left_text != right_text:
                found.append(Vote(row.video.id, row.span, (left, right), (left_text, right_text), voter))
    dice.shuffle(found)
    return [ballot for ballot in found if ballot.question not in asked]


@dataclass(frozen=True)
class Tally:
    names: tuple[str, str]
    wins: int
    losses: int
    ties: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%, of the first's share of the decided votes."""
        count = self.wins + self.losses
        centre, spread = self.wins + _Z**2 / 2, _Z * math.sqrt(self.wins * self.losses / count + _Z**2 / 4)
        return max(0, (centre - spread) / (count + _Z**2)), min(1, (centre + spread) / (count + _Z**2))

    def __str__(self) -> str:
        first, second = self.names
        if not self.wins + self.losses:
            return f"Blind votes: “{first}” and “{second}” tied in all {self.ties}."
        rate = "{:.0%} [{:.0%}, {:.0%}]".format(self.wins / (self.wins + self.losses), *self.interval)
        return (
            f"Blind votes: “{first}” beats “{second}” in {rate}: {self.wins} won, {self.losses} lost, {self.ties} tied."
        )


def tallies(votes: Sequence[Vote], names: Sequence[str]) -> list[Tally]:
    found = []
    for pair in combinations(names, 2):
        winners = [None if v.winner is None else v.names[v.winner] for v in votes if set(v.names) == set(pair)]
        if winners:
            found.append(Tally(pair, winners.count(pair[0]), winners.count(pair[1]), winners.count(None)))
    return found
