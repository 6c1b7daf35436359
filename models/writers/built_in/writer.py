"""The writer for a model that can follow no instruction: it observes, and the studio puts that into words."""

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.requests import Candidate, Checking, LineRequest
from commentary_studio.models.writers.built_in.commentator import Commentator
from commentary_studio.models.writers.built_in.rewording import by_rule, with_hint

THREAD_MS = 20_000  # Lines that are already there are followed on from if they are this near.


class BuiltInWriter:
    checking: Checking = "trust"  # Each detail was checked before it was put into words.
    places_lines = False

    def __init__(self, context: Context) -> None:
        self._context = context
        self._commentator: Commentator | None = None
        self._known: set[tuple[int, str]] = set()

    def write(self, request: LineRequest) -> list[Candidate]:
        line = self._reworded(request) if request.instruction else self._next_line(request)
        return [Candidate((line.text,), details=details_of(line), evidence=evidence_of(line))] if line else []

    def _reworded(self, request: LineRequest) -> Utterance | None:
        assert request.instruction
        context = self._context
        if request.instruction.kind != "hint":
            return by_rule(request.instruction, context.notes)
        return with_hint(request.instruction, request.words, Gatherer.of(context), context.seed)

    def _next_line(self, request: LineRequest) -> Utterance | None:
        context = self._context
        if self._commentator is None:
            self._commentator = Commentator(Gatherer.of(context), context.preset, context.seed, request.style)
        start_ms = request.cue.span[0]
        for other in request.said:
            if (other.start_ms, other.text) not in self._known:
                self._known.add((other.start_ms, other.text))
                self._commentator.overhear(other, is_earlier=start_ms - THREAD_MS <= other.start_ms < start_ms)
        line = self._commentator.line_for(request.cue, must_speak=request.must_speak)
        if line:
            self._known.add((line.start_ms, line.text))
        return line
