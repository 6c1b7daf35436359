"""What a trained utterance model takes and gives. It writes whole lines, which nothing rewords."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from commentary_studio.core.domain.commentary import Notes, Span
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.series import Series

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


@dataclass(frozen=True)
class Proposal:
    lines: list[str]  # Best first.
    prompt: str


class UtteranceModel(Protocol):
    @property
    def picture_size(self) -> tuple[int, int] | None: ...

    def prepare(self, precision: Precision, report: Report) -> str:
        """Gets ready to propose, at no cost if it is already, and names the number format that it will use."""

    def propose(self, request: Request, on_step: Callable[[], None]) -> Proposal:
        """`on_step` is called often, and may raise to stop the work."""
