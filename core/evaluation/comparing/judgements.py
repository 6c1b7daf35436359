"""What a model judged: kept in the project, and summed up for each two systems."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import msgspec

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import new_id
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.evaluation.comparing.passages import Passage, passages_between
from commentary_studio.core.evaluation.comparing.votes import Tally
from commentary_studio.core.evaluation.metrics.systems import System
from commentary_studio.core.project.project import Project
from commentary_studio.core.servers.known import title_of

Outcome = Literal["first", "second", "tie", "changed", "unanswered"]

PREFIX = "judgement/"  # Of the project's settings. They are kept apart from people's votes.


class Judgement(msgspec.Struct, frozen=True):
    """One model's answers about one passage."""

    passage: Passage
    model: str
    outcome: Outcome  # "changed" is a verdict that changed with the order.
    saw_frames: bool
    answers: tuple[str, str]  # The model's own words, with the first system as A and then as B.


def not_yet_judged(passages: Sequence[Passage], judgements: Iterable[Judgement], model: str) -> list[Passage]:
    """The passages on which this model has given no verdict."""
    done = {own.passage for own in judgements if own.model == title_of(model) and own.outcome != "unanswered"}
    return [passage for passage in passages if passage not in done]


def stored_judgements(project: Project) -> list[Judgement]:
    """Every judgement that the project keeps, including those of lines that have since changed."""
    return [msgspec.convert(stored, Judgement) for stored in project.settings_under(PREFIX).values()]


def keeping(judgement: Judgement) -> Edit:
    """The edit that adds a judgement to a project."""
    stored = msgspec.json.decode(msgspec.json.encode(judgement))
    return Edit("A model's judgement", settings=((PREFIX + new_id(), None, stored),))


@dataclass(frozen=True)
class Verdict:
    """One model's judgements of two systems, summed up."""

    model: str
    names: tuple[str, str]
    judgements: Sequence[Judgement]
    passage_count: int  # All those in which the two differ.

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(judgement.outcome for judgement in self.judgements)

    @property
    def tally(self) -> Tally:
        return Tally(self.names, wins=self.counts["first"], losses=self.counts["second"], ties=self.counts["tie"])

    def __str__(self) -> str:
        counts = self.counts
        seen = sum(judgement.saw_frames for judgement in self.judgements)
        shown = {0: "the references", len(self.judgements): "the frames"}.get(
            seen, f"frames in {seen}, else references"
        )
        text = f"A model's judgement ({self.model}, blind, in both orders, shown {shown}): {self.tally.outcome}"
        text += f", {counts['changed']} changed with the order"
        text += f", {counts['unanswered']} got no verdict" if counts["unanswered"] else ""
        return f"{text}. It judged {len(self.judgements):,} of {counted(self.passage_count, 'passage')}."

    def as_json(self) -> dict[str, Any]:
        tally = self.tally
        decided = tally.wins + tally.losses
        return {
            "judged_by_model": self.model,
            "systems": self.names,
            "passages": self.passage_count,
            "counts": self.counts,
            "first_win_rate": tally.wins / decided if decided else None,
            "interval": tally.interval if decided else None,
            "judgements": msgspec.to_builtins(self.judgements),
        }


def verdicts(judgements: Iterable[Judgement], systems: Sequence[System]) -> list[Verdict]:
    """Only judgements of what the systems say now count, so one that is out of date drops out."""
    by_pair: dict[tuple[str, str], dict[str, dict[Passage, Judgement]]] = defaultdict(lambda: defaultdict(dict))
    for judgement in judgements:
        by_pair[judgement.passage.names][judgement.model][judgement.passage] = judgement
    found = []
    for first, second in combinations(sorted(systems, key=lambda system: system.name), 2):
        pair = first.name, second.name
        passages = passages_between(first, second) if pair in by_pair else []
        for model, judged in by_pair[pair].items():
            if current := [judged[passage] for passage in passages if passage in judged]:
                found.append(Verdict(model, pair, current, len(passages)))
    return found
