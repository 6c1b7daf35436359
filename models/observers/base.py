"""What an observer is, and what it has to work with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from commentary_studio.core.domain.commentary import Notes, Span
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.backends.writer import UtteranceModel
from commentary_studio.models.features.base import Recall
from commentary_studio.models.observers.framing import Framer
from commentary_studio.models.observers.timeline import Timeline


@dataclass(frozen=True, kw_only=True)
class Fact:
    span: Span
    text: str  # A sentence of plain English.
    source: str  # Who observed it, in a word or two. A writer is told this.
    key: str = ""  # Facts with one key are repeats of each other, and only the first is passed on.
    confidence: float = 1
    importance: float = 0.5  # How much a listener would mind not hearing of it, from 0 to 1.


def no_features() -> Recall:
    raise AssertionError("only a job that generates has a trained model write")


@dataclass(frozen=True, kw_only=True)
class Context:
    """One video and the job's models, as observers, writers and verifiers are given them."""

    model: Backend | UtteranceModel | OwnFunction
    judge: Backend | None  # The model itself, or a trained model's base. None if no model takes pictures.
    frames: FrameSource
    timeline: Timeline
    features: Callable[[], Recall] = no_features  # They are computed only for a model that asks for them.
    notes: Notes
    preset: str
    seed: int
    on_step: Callable[[], None]  # Call it often: a job is cancelled by its raising.

    @cached_property
    def framer(self) -> Framer:
        return Framer(self.frames)

    @property
    def chat(self) -> ChatBackend:
        assert isinstance(self.model, ChatBackend), "only a model that follows instructions is asked in words"
        return self.model


class Observer(Protocol):
    """It is made from a `Context`, and keeps whatever it should not work out twice."""

    def facts(self, span: Span) -> Iterable[Fact]:
        """The timeline has reached the span's end. When live, the frames go no further than the timeline."""
