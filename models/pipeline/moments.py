"""What there is to see in a span: which frames show it best, and how they follow on from the lines before."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from commentary_studio.core.jobs import Span
from commentary_studio.models.features.base import VECTOR_STEP_MS, Floats, Recall

# The same shot, with the same people in it; a place already seen, perhaps with others; or somewhere new.
Continuity = Literal["shot", "place", "none"]

# Cosine distances between frames.
_UNCHANGED = 0.03
_SAME_SHOT, _SAME_PLACE = 0.38, 0.5
_BREAK = 0.27  # From one second to the next: a cut, or someone coming or going.
_LONGEST_THREAD_MS = 45_000  # After so long a silence, "she" would be a riddle.
_REMEMBERED_LOOKS = 40


@dataclass(frozen=True)
class Moment:
    span: Span
    frames_ms: list[int]
    continuity: Continuity
    shows_change: bool  # False if every frame is like one that already has a line.
    looks: Floats  # The most typical frame of each recent moment, this one's last.


def find_moment(stream: Recall, span: Span, frames: int, before: Moment | None) -> Moment | None:
    """None if the video has ended by then."""
    start_ms, end_ms = span
    within = stream.between(start_ms, end_ms) or stream.between(max(0, start_ms - VECTOR_STEP_MS + 1), start_ms + 1)
    if within is None:
        return None
    seen = before.looks[-_REMEMBERED_LOOKS:] if before else within.vectors[:0]
    freshness = 1 - (within.vectors @ seen.T).max(axis=1, initial=0)
    # When someone walks out, the line is about them and not about the room that they leave.
    fresh = np.flatnonzero(freshness >= min(freshness.max() / 2, freshness.max()))
    parts = np.array_split(fresh, min(frames, len(fresh)))
    frames_ms = [max(start_ms, int(within.times_ms[_most_typical(within.vectors, part)])) for part in parts]
    typical = _most_typical(within.vectors, fresh)
    look = within.vectors[typical]
    same_shot = before is not None and _is_unbroken(stream, before, frames_ms[0], look)
    continuity: Continuity = "shot" if same_shot else "place" if freshness[typical] < _SAME_PLACE else "none"
    return Moment(span, frames_ms, continuity, bool(freshness.max() > _UNCHANGED), np.vstack([seen, look]))


def _most_typical(vectors: Floats, among: np.ndarray) -> int:
    return int(among[(vectors[among] @ vectors[among].mean(0)).argmax()])


def _is_unbroken(stream: Recall, before: Moment, time_ms: int, look: Floats) -> bool:
    if not 0 <= time_ms - before.frames_ms[-1] <= _LONGEST_THREAD_MS or 1 - before.looks[-1] @ look >= _SAME_SHOT:
        return False
    between = stream.between(before.frames_ms[-1], time_ms + 1)
    return between is None or bool((1 - (between.vectors[1:] * between.vectors[:-1]).sum(1) < _BREAK).all())
