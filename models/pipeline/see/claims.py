"""Asking the model about a view, and taking its answers apart into claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from commentary_studio.core.commentary import Notes
from commentary_studio.models.backends.base import DESCRIBE, Backend, Question, Sampling, with_topic
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.language.parsing import parse
from commentary_studio.models.pipeline.see.figures import Figure
from commentary_studio.models.pipeline.see.framing import View
from commentary_studio.models.pipeline.see.record import Record

_DOING = Question("What is the person doing?", "The person is")
_NEAR_MS = 2000
_HAND_HELD = {
    "cell phone": "phone",
    "wine glass": "glass",
    "sports ball": "ball",
    "handbag": "bag",
    **{name: name for name in ("bottle", "cup", "book", "bowl", "sandwich", "banana", "apple", "umbrella", "laptop")},
}


@dataclass(frozen=True)
class Drafts:
    prompt: str
    texts: tuple[str, ...]  # As the model wrote them, likeliest first.
    statements: tuple[Statement, ...]  # One for each draft that could be taken apart, repeats included.
    frames_ms: tuple[int, ...]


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
    answers = [own for view in views for own in backend.describe(view.picture, questions, sampling, on_step)]
    written = [text for rank in zip(*answers, strict=True) for text in rank if text]
    statements = tuple(filter(None, map(parse, written)))
    return Drafts(questions[0].text, tuple(dict.fromkeys(written)), statements, tuple(view.time_ms for view in views))


def held_things(record: Record, figure: Figure, time_ms: int) -> dict[Clause, int]:
    """What the detector saw at this person's hand, and when. The model seldom names a small thing unprompted."""
    held: dict[Clause, int] = {}
    for seen_ms, found in record.detections(time_ms - _NEAR_MS, time_ms + _NEAR_MS):
        bodies = [own.body for own in figure.between(seen_ms - 250, seen_ms + 250) if own.body]
        is_in_hand = any(found.box.grown(0.03).holds(hand.point) for body in bodies for hand in body.hands)
        if is_in_hand and found.label in _HAND_HELD:
            held[Clause("hold", (Phrase("", Noun("a", _HAND_HELD[found.label])),))] = seen_ms
    return held
