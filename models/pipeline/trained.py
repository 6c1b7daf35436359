"""Lines from a trained model. They are said as it wrote them: checked and flagged, and never reworded."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.commentary import Notes, Span, Utterance, count_words, words_that_fit
from commentary_studio.core.domain.details import Details
from commentary_studio.core.domain.evidence import with_evidence
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.models.backends.base import seed_at
from commentary_studio.models.backends.writer import DRAFTS, Request, UtteranceModel
from commentary_studio.models.features.base import Recall
from commentary_studio.models.features.series import Series
from commentary_studio.models.features.typical import typical_frames_ms
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.words import shared_words
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.lines import evidence_for
from commentary_studio.models.pipeline.see.cues import Cue, spoken_span
from commentary_studio.models.pipeline.see.framing import is_blank

FEATURES_BEFORE_MS = 60_000
_MOST_PREVIOUS = 8
_REPEAT_SHARE = 0.8
_REPEAT_WINDOW_MS = 60_000
_FAST_MS_PER_FRAME = 6500
_MOST_FAST_FRAMES = 3
_BEST_FRAMES = 4


@dataclass
class TrainedWriter:
    model: UtteranceModel
    features: Recall
    reader: FrameSource
    gatherer: Gatherer | None
    notes: Notes
    preset: str
    seed: int
    on_step: Callable[[], None]
    _said: list[Utterance] = field(default_factory=list)

    def forget(self) -> None:
        self._said = []

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        self._said.append(line)

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        frames_ms = typical_frames_ms(self.features, cue.span, self._frames_for(cue.span))
        request = self._request(cue.span, frames_ms)
        if request is None:
            return None
        proposal = self.model.propose(request, self.on_step)
        avoided = Avoided(self.notes.avoid)
        usable = (text for text in dict.fromkeys(proposal.lines) if not avoided.is_in(text))
        ranked = sorted(usable, key=lambda text: self._faults(text, cue.span))
        if not ranked or (any(self._faults(ranked[0], cue.span)) and not must_speak):
            return None
        text = ranked[0]
        details = Details(alternatives=ranked[1:], raw=text, prompt=proposal.prompt, frames_ms=frames_ms)
        line = Utterance(*spoken_span(cue, text), text, machine_text=text, details=details.as_mapping())
        self._said.append(line)
        return with_evidence(line, evidence_for(line, self.gatherer, self.preset)) if self.gatherer else line

    def _frames_for(self, span: Span) -> int:
        fast = min(_MOST_FAST_FRAMES, math.ceil((span[1] - span[0]) / _FAST_MS_PER_FRAME))
        return fast if self.preset == "fast" else _BEST_FRAMES

    def _request(self, span: Span, frames_ms: list[int]) -> Request | None:
        """None where there is nothing to see."""
        start_ms, end_ms = span
        earlier = sorted((line for line in self._said if line.start_ms < start_ms), key=lambda line: line.start_ms)
        previous = tuple(line.text for line in earlier[-_MOST_PREVIOUS:])
        seed = seed_at(self.seed, start_ms)
        request = Request([], self.notes, seed, DRAFTS[self.preset], span, previous)
        if self.model.picture_size is None:
            found = self.features.between(max(0, start_ms - FEATURES_BEFORE_MS), end_ms)
            return replace(request, series=Series.of(found)) if found and frames_ms else None
        fetched = (self.reader.picture_at(time_ms, self.model.picture_size) for time_ms in frames_ms)
        pictures = [picture for picture in fetched if picture is not None and not is_blank(picture)]
        return replace(request, pictures=pictures) if pictures else None

    def _faults(self, text: str, span: Span) -> tuple[int, bool]:
        near = [line.text for line in self._said if abs(line.start_ms - span[0]) <= _REPEAT_WINDOW_MS]
        excess = max(0, count_words(text) - words_that_fit(span[1] - span[0]))
        return excess, any(text == other or shared_words(text, other) >= _REPEAT_SHARE for other in near)
