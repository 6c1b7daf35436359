"""A back end answers questions about frames. Nothing outside one knows which is in use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture

DESCRIBE = "Describe what is happening in one short sentence."
_LONGEST_TOPIC = 300


@dataclass(frozen=True)
class Question:
    text: str
    opening: str = ""  # The words that the answer must begin with.


@dataclass(frozen=True)
class Sampling:
    drafts: int  # For each question. The first is the likeliest, and the others are drawn by the seed.
    seed: int = 0
    avoid: tuple[str, ...] = ()
    draws_all: bool = False  # The first is drawn too, so that another seed gives other words.


@dataclass(frozen=True)
class Claim:
    """`statement` is a whole sentence. `keyword` is the last word in it that the claim turns on, if one does."""

    statement: str
    keyword: str = ""


@dataclass(frozen=True)
class Verdict:
    yes_logit: float  # The log-odds of yes over no, asked whether the statement is true.
    keyword_logprob: float | None = None  # That it would say the keyword itself. None if it cannot tell.


@runtime_checkable
class Backend(Protocol):
    """Pictures come at their true shape. `on_step` is called often, and may raise to stop the work."""

    def prepare(self, precision: Precision, report: Report) -> str:
        """Gets ready, at no cost if it is already, and names the number format that it will use."""

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        """Each question's answers, opening included. One that was cut short has no full stop."""

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]: ...


def seed_at(seed: int, time_ms: int) -> int:
    """Each moment of a job draws from a seed of its own."""
    return (seed * 1_000_003 + time_ms * 101) % 2**32


def truth_question(statement: str) -> str:
    return f'Answer yes or no. Is this true of the image? "{statement}"'


def with_topic(question: str, topic: str) -> str:
    topic = " ".join(topic.split())[:_LONGEST_TOPIC].rstrip(".")
    return f"The topic is: {topic}. {question}" if topic else question
