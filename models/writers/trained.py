"""Lines from a trained model. They are said as it wrote them: checked and flagged, and never reworded."""

import math
from dataclasses import replace
from typing import cast

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.details import Details
from commentary_studio.models.backends.base import seed_at
from commentary_studio.models.backends.writer import DRAFTS, Request, UtteranceModel
from commentary_studio.models.features.series import Series
from commentary_studio.models.features.typical import typical_frames_ms
from commentary_studio.models.language.words import shared_words
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.framing import is_blank
from commentary_studio.models.requests import Candidate, Checking, LineRequest

FEATURES_BEFORE_MS = 60_000
_MOST_PREVIOUS = 8
_REPEAT_SHARE = 0.8
_REPEAT_WINDOW_MS = 60_000
_FAST_MS_PER_FRAME = 6500
_MOST_FAST_FRAMES = 3
_BEST_FRAMES = 4


class TrainedWriter:
    checking: Checking = "flag"
    places_lines = False

    def __init__(self, context: Context) -> None:
        self._context = context
        self._model = cast(UtteranceModel, context.model)
        self._features = context.features()

    def write(self, request: LineRequest) -> list[Candidate]:
        span = request.cue.span
        frames_ms = typical_frames_ms(self._features, span, self._frames_for(span))
        inputs = self._inputs(request, frames_ms)
        if inputs is None:
            return []
        proposal = self._model.propose(inputs, self._context.on_step)
        # These models often say their last line again with a word changed.
        near = [line.text for line in request.said if abs(line.start_ms - span[0]) <= _REPEAT_WINDOW_MS]
        fresh = [text for text in proposal.lines if all(shared_words(text, own) < _REPEAT_SHARE for own in near)]
        wordings = (*fresh, *proposal.lines) if request.must_speak else tuple(fresh)
        return [Candidate(wordings, details=Details(prompt=proposal.prompt, frames_ms=frames_ms))]

    def _frames_for(self, span: Span) -> int:
        fast = min(_MOST_FAST_FRAMES, math.ceil((span[1] - span[0]) / _FAST_MS_PER_FRAME))
        return fast if self._context.preset == "fast" else _BEST_FRAMES

    def _inputs(self, request: LineRequest, frames_ms: list[int]) -> Request | None:
        """None where there is nothing to see."""
        context = self._context
        start_ms, end_ms = span = request.cue.span
        previous = tuple(line.text for line in request.earlier[-_MOST_PREVIOUS:])
        inputs = Request([], context.notes, seed_at(context.seed, start_ms), DRAFTS[context.preset], span, previous)
        if self._model.picture_size is None:
            found = self._features.between(max(0, start_ms - FEATURES_BEFORE_MS), end_ms)
            return replace(inputs, series=Series.of(found)) if found and frames_ms else None
        fetched = (context.frames.picture_at(time_ms, self._model.picture_size) for time_ms in frames_ms)
        pictures = [picture for picture in fetched if picture is not None and not is_blank(picture)]
        return replace(inputs, pictures=pictures) if pictures else None
