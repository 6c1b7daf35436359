"""The frames that stand for a span. An adapter is shown these, in training and in use."""

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.features.base import VECTOR_STEP_MS, Recall


def typical_frames_ms(features: Recall, span: Span, count: int) -> list[int]:
    """The most typical frame of each of `count` equal parts; none if the video has ended by then."""
    start_ms, end_ms = span
    within = features.between(start_ms, end_ms) or features.between(max(0, start_ms - VECTOR_STEP_MS + 1), start_ms + 1)
    if within is None:
        return []
    vectors = within.vectors
    parts = np.array_split(np.arange(len(vectors)), min(count, len(vectors)))
    typical = (part[(vectors[part] @ vectors[part].mean(0)).argmax()] for part in parts)
    return [max(start_ms, int(within.times_ms[index])) for index in typical]
