"""What an utterance model takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from commentary_studio.core.commentary import Notes
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.utterance.sentences import Sentence


@dataclass(frozen=True)
class Request:
    pictures: list[Picture]  # In time order, at the model's `picture_size`.
    notes: Notes
    seed: int
    drafts: int


@dataclass(frozen=True)
class Candidate:
    sentence: Sentence
    score: float  # How well it agrees with everything that the model wrote, from 0 to 1.
    raw: str


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]  # Best first.
    prompt: str


class UtteranceModel(Protocol):
    picture_size: tuple[int, int]

    def propose(self, requests: Sequence[Request], on_step: Callable[[float], None]) -> list[Proposal]:
        """`on_step` hears the share that is done, often, and may raise to stop the work."""
