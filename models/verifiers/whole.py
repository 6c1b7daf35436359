"""A capable model judges each line whole, on the frames of its span seen together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from commentary_studio.core.domain.commentary import Notes, Utterance
from commentary_studio.core.domain.evidence import NO_PICTURE, Evidence, Finding
from commentary_studio.models import briefing
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import chance
from commentary_studio.models.observers.storyboard import Storyboard
from commentary_studio.models.requests import LineRequest

_SHOWN_FRAMES = 4  # Those nearest to a line are kept as its evidence, for the user to look at.


@dataclass
class WholeVerifier:
    context: Context

    def verify(self, lines: Sequence[Utterance], request: LineRequest) -> list[Evidence]:
        context = self.context
        storyboard = request.storyboard
        if storyboard is None:
            return [_evidence(line, NO_PICTURE) for line in lines]
        if context.timeline.is_live:  # It will be said once the last of these frames has gone by.
            lines = [replace(line, start_ms=min(line.end_ms - 1, storyboard.times_ms[-1])) for line in lines]
        return verify_on(storyboard, lines, request, context.notes, context.chat, context.on_step)


def verify_on(
    storyboard: Storyboard,
    lines: Sequence[Utterance],
    request: LineRequest,
    notes: Notes,
    backend: ChatBackend,
    on_step: Callable[[], None],
) -> list[Evidence]:
    background = briefing.verifying_background(request, notes)
    questions = (briefing.verifying_question(line.text, line.start_ms) for line in lines)
    odds = backend.weigh([storyboard.prompt(question, background=background) for question in questions], on_step)
    return [
        _evidence(line, Finding(claim=line.text, confidence=chance(own), checked_ms=_nearest(storyboard, line)))
        for line, own in zip(lines, odds, strict=True)
    ]


def _nearest(storyboard: Storyboard, line: Utterance) -> tuple[int, ...]:
    step_ms = (line.end_ms - line.start_ms) // _SHOWN_FRAMES
    wanted = (line.start_ms + step_ms * index for index in range(_SHOWN_FRAMES))
    return tuple(dict.fromkeys(min(storyboard.times_ms, key=lambda own: abs(own - time_ms)) for time_ms in wanted))


def _evidence(line: Utterance, finding: Finding) -> Evidence:
    span = line.start_ms, line.end_ms
    return Evidence(text=line.text, span=span, confidence=finding.confidence, findings=(finding,))
