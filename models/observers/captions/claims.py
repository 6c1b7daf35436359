"""Asking the model about a view, and taking its answers apart into claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.models.backends.base import DESCRIBE, Backend, Question, Sampling, with_topic
from commentary_studio.models.backends.chat import describe_all
from commentary_studio.models.language.grammar import Statement
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.language.words import content_lemmas, is_gerund
from commentary_studio.models.observers.framing import View

_WELL_SUPPORTED = 0.33
_WITNESSED = 0.7  # The support of a word that an observer proposed.
_DOING = Question("What is the person doing?", "The person is")
_MAIN_SUBJECT = Question("What is the main subject of the image?", "The main subject is")


@dataclass(frozen=True)
class Drafts:
    prompt: str
    texts: tuple[str, ...]  # As the model wrote them, likeliest first.
    statements: tuple[Statement, ...]  # One for each draft that could be taken apart, repeats included.
    frames_ms: tuple[int, ...]
    witnessed: frozenset[str] = frozenset()  # Words that the observers proposed.
    earlier: "Drafts | None" = None  # Those of the look before, if it was lately and of the same scene.

    def has_recurred(self, text: str) -> bool:
        earlier = self.earlier
        return earlier is not None and min(own.support(text) for own in (self, earlier)) >= _WELL_SUPPORTED

    def support(self, text: str) -> float:
        """The mean share of the drafts that have each of its words. What only one says is mostly invented."""
        drafted = [content_lemmas(own) for own in self.texts]
        shares = [
            max(sum(word in own for own in drafted) / max(1, len(drafted)), _WITNESSED if word in self.witnessed else 0)
            for word in content_lemmas(text)
        ]
        return fmean(shares) if shares else 0


def draft(
    backend: Backend,
    views: Sequence[View],
    notes: Notes,
    sampling: Sampling,
    on_step: Callable[[], None],
    *,
    of_person: bool,
) -> Drafts:
    # Asked to be a commentator, a small model invents names and small talk. So it is only asked to describe.
    questions = [Question(with_topic(DESCRIBE, notes.topic))]
    if of_person:
        questions.append(_DOING)
    answers = describe_all(backend, [view.picture for view in views], questions, sampling, on_step)
    written = [text for rank in zip(*answers, strict=True) for text in rank if text]
    statements = tuple(filter(None, map(parse, written)))
    return Drafts(questions[0].text, tuple(dict.fromkeys(written)), statements, tuple(view.time_ms for view in views))


def draft_subject(backend: Backend, view: View, sampling: Sampling, on_step: Callable[[], None]) -> Drafts:
    """What a view is of. The model is often right about that when it cannot tell what is going on."""
    [answers] = backend.describe(view.picture, [_MAIN_SUBJECT], sampling, on_step)
    named = [text.removeprefix(_MAIN_SUBJECT.opening).strip() for text in answers]
    things = (text for text in named if not is_gerund(text.partition(" ")[0]))  # Such as "standing in a room".
    statements = tuple(filter(None, map(parse_subject, things)))
    return Drafts(_MAIN_SUBJECT.text, tuple(dict.fromkeys(named)), statements, (view.time_ms,))
