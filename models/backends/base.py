"""What an utterance model takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from commentary_studio.core.commentary import Notes
from commentary_studio.core.jobs import Precision, Report, Span
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.series import Series
from commentary_studio.models.language.sentences import Sentence

DRAFTS = {"fast": 6, "best": 10}


@dataclass(frozen=True)
class Request:
    pictures: list[Picture]  # In time order, at the model's `picture_size`.
    notes: Notes
    seed: int
    drafts: int
    span: Span = (0, 1)
    previous: tuple[str, ...] = ()
    series: Series | None = None  # The features around the span, for a model that takes no pictures.
    aspect: float = 1  # Of the pictures as shown, before they were scaled.


@dataclass(frozen=True)
class Candidate:
    sentence: Sentence
    score: float  # How well it agrees with everything that the model wrote, from 0 to 1.
    raw: str


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]  # Best first.
    prompt: str
    whole_lines: list[str] = field(default_factory=list)  # Instead, from a trained model; best first.


class UtteranceModel(Protocol):
    @property
    def picture_size(self) -> tuple[int, int] | None: ...

    @property
    def takes_context(self) -> bool:
        """It is told the lines before and writes whole lines, so it is asked for one at a time."""

    def prepare(self, precision: Precision, report: Report) -> str:
        """Gets ready to propose, at no cost if it is already, and names the number format that it will use."""

    def propose(self, requests: Sequence[Request], on_step: Callable[[float], None]) -> list[Proposal]:
        """`on_step` hears the share that is done, often, and may raise to stop the work."""
