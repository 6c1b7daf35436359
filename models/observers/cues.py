"""A stretch of the timeline that is to be looked at, and may be spoken about."""

import math
from dataclasses import dataclass
from typing import Literal

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.pace import speaking_time_ms, spoken_length

Reason = Literal["scene", "event", "motion", "given", "window"]

BREATH_MS = 100
_BRISK_WORDS_PER_SECOND = 3.0  # Under the fastest that is clear, since a voice also pauses at commas.
_LEAST_MS = 1000
_READING_MS = 2000  # As a subtitle.


@dataclass(frozen=True)
class Cue:
    span: Span  # From when to speak, until the next thing needs the voice. For a window, it is what is to be told.
    reason: Reason
    changed_ms: int | None = None  # When its event or scene began. That may be before the voice is free.
    slots: tuple[Span, ...] = ()  # Of a window: where the voice is free. The writer places its lines in these.


def brisk_length_ms(text: str, language: str) -> int:
    """The least time in which it is clear."""
    return max(_LEAST_MS, math.ceil(1000 * spoken_length(text, language) / _BRISK_WORDS_PER_SECOND))


def easy_length_ms(text: str, language: str) -> int:
    """Time enough to say it without hurry, and to read it."""
    return max(_READING_MS, speaking_time_ms(text, language))


def spoken_span(cue: Cue, text: str, language: str = ENGLISH) -> Span:
    """A planned line lasts as long as it takes to say, and a given one fills its span."""
    start_ms, limit_ms = cue.span
    if cue.reason == "given":
        return cue.span
    return start_ms, min(limit_ms, start_ms + easy_length_ms(text, language))
