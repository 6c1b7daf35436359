"""When the small model is worth asking. It costs more than all the other observers together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.activity import SCENERY, Activities, Scene
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.frame_vectors import FrameVectors
from commentary_studio.models.observers.movement.events import MAJOR
from commentary_studio.models.observers.steps import Steps
from commentary_studio.models.observers.storyboard import RUN_UP_MS

_LULL_MS = 4000
_OPENING_LULL_MS = 1500  # A scene of which nothing else is said needs less.
_LINE_MS = 2000
_SETTLED_MS = 8000  # After a fall, a description would only say it again.
_SAMPLE_MS = 2500
_BETWEEN_LOOKS_MS = 5000, 2500  # In one scene, and where a new one has begun.
_SAME_PICTURE = 0.9  # The cosine of two frames' vectors.


class Lull(NamedTuple):
    span: Span
    sample: Span  # The part that is to be described.
    times_ms: list[int]  # Of its frames that the image-text model has seen, the most telling first.
    opens_scene: bool = False


class Lulls:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._looked: list[Lull] = []
        self._fruitless = 0

    def within(self, span: Span) -> Iterator[Lull]:
        for scene in self._context.shared(Activities).scenes(span):
            part = max(span[0], scene.start_ms), min(span[1], scene.end_ms)
            steps = [own.span for own in self._context.shared(Steps).facts(span)]
            found = (
                _for_a_given_span(part, span, steps) if self._context.must_speak else self._longest(part, scene, steps)
            )
            if found and (lull := self._sampled(found, scene)):
                yield lull._replace(opens_scene=not scene.name and self._is_first_in(scene))

    def note(self, lull: Lull, *, was_fruitful: bool) -> None:
        """Looks that find nothing new come ever more seldom."""
        self._looked = [*self._looked[-5:], lull]
        self._fruitless = 0 if was_fruitful else self._fruitless + 1

    def _is_first_in(self, scene: Scene) -> bool:
        return not self._looked or self._looked[-1].span[0] < scene.start_ms

    def _longest(self, part: Span, scene: Scene, steps: list[Span]) -> Span | None:
        timeline = self._context.timeline
        playbook = self._context.shared(Activities).at(part[0])
        is_named = playbook is not None and playbook.group not in SCENERY and not playbook.sight
        if is_named:
            return None  # It would only name the activity again, or say what is usual for it.
        start_ms, end_ms = part
        moves = (own for own in timeline.events if own.tracked.kind and own.weight >= MAJOR)
        told = [*steps, *((own.start_ms, own.end_ms + _SETTLED_MS * (own.move == "plunges")) for own in moves)]
        is_first = self._is_first_in(scene)
        if self._looked:
            patience = 1 + min(1 if is_first else 3, self._fruitless)
            start_ms = max(start_ms, self._looked[-1].sample[0] + _BETWEEN_LOOKS_MS[is_first] * patience)
        lulls = []
        for first_ms, last_ms in sorted([*told, (end_ms, end_ms)]):
            lulls.append((start_ms, min(first_ms, end_ms)))
            start_ms = max(start_ms, first_ms + _LINE_MS, min(last_ms, first_ms + 2 * _LULL_MS))
        lull = max(lulls, key=lambda own: own[1] - own[0])
        is_whole_video = part == (0, self._context.frames.info.duration_ms)
        is_unspoken = is_first and not any(own[1] >= scene.start_ms for own in told)
        least_ms = (1 if is_whole_video else _OPENING_LULL_MS) if is_unspoken else _LULL_MS
        return lull if lull[1] - lull[0] >= least_ms else None

    def _sampled(self, span: Span, scene: Scene) -> Lull | None:
        """Around the frame that is most typical of it, and least like those that have been described."""
        if self._context.recognisers is None:
            return Lull(span, span if self._context.must_speak else (span[0], min(span[1], span[0] + _SAMPLE_MS)), [])
        vectors = self._context.shared(FrameVectors)
        times_ms, frames = vectors.at(vectors.known(*span) or [sum(span) // 2])
        if not times_ms:
            return None
        described = vectors.at([own.times_ms[0] for own in self._looked if own.span[0] >= scene.start_ms])[1]
        likeness = (frames @ described.T).max(1) if len(described) else np.zeros(len(frames))
        best = int((frames @ frames.mean(0) - likeness).argmax())
        if likeness[best] >= _SAME_PICTURE and not self._context.must_speak:
            return None
        start_ms = max(span[0], min(times_ms[best] - _SAMPLE_MS // 2, span[1] - _SAMPLE_MS))
        return Lull(span, (start_ms, min(span[1], start_ms + _SAMPLE_MS)), [times_ms[best], *times_ms])


def _for_a_given_span(part: Span, span: Span, steps: list[Span]) -> Span | None:
    """Each scene that is a fair part of the span is described, unless a step is called in it."""
    start_ms = max(part[0], min(span[0] + RUN_UP_MS, span[1] - RUN_UP_MS)) if span[0] else part[0]
    is_told = any(own[1] > start_ms and own[0] < part[1] for own in steps)
    is_fair = part[1] - start_ms >= min((span[1] - span[0]) // 4, _LULL_MS)
    return (start_ms, part[1]) if is_fair and not is_told else None
