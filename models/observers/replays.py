"""Footage that is shown again after a cut, at its own speed or in slow motion.

It is known by its frames, since the image-text model does not notice a small caption that says "replay".
"""

from collections.abc import Iterator

import cv2
import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.frame_vectors import GRID_MS, FrameVectors
from commentary_studio.models.observers.observation import STEP_MS, FrameObservation
from commentary_studio.models.observers.stream import LEAST_MOTION

_SIDE = 24  # So coarse that a frame still matches one from a quarter of a second away.
_REMEMBERED_MS = 60_000
_COMPARED_MS = 4000
_LEAST_MATCHES = 3  # Different frames, in the order in which they were first shown.
_LEAST_CHANGE = 1  # Levels of 255. A still picture matches itself, and is no replay.
_MOST_ERROR = 0.4  # Of the change from the first frame to the last.
_MOST_LEVELS = 8  # Under a camera that swings, anything is within that share.
_JUMP = 1.5
_SLOW_BELOW = 0.65
_TRUST = 0.9


class Replays:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._thumbnails: dict[int, np.ndarray] = {}
        self._found: list[Fact] = []

    def facts(self, span: Span) -> list[Fact]:
        timeline = self._context.timeline
        if not (self._context.composes and self._context.recognisers) or timeline.is_live:
            return []
        self._remember(span[0], min(span[1] + _COMPARED_MS, timeline.reached_ms))
        for cut_ms in _cuts(timeline.observations(span[0] - _COMPARED_MS, span[1] + STEP_MS)):
            end_ms = min(cut_ms + _COMPARED_MS, timeline.shot_end_ms(cut_ms))
            is_new = not self._found or cut_ms > self._found[-1].span[1] + _COMPARED_MS
            if is_new and (matches := self._matches(cut_ms, end_ms)):
                self._found = [*self._found[-5:], _fact_of((cut_ms, end_ms), matches)]
        return [fact for fact in self._found if fact.span[0] < span[1] and fact.span[1] > span[0]]

    def _remember(self, start_ms: int, end_ms: int) -> None:
        self._thumbnails = {own: its for own, its in self._thumbnails.items() if own >= start_ms - _REMEMBERED_MS}
        for time_ms in range(start_ms // GRID_MS * GRID_MS, end_ms, GRID_MS):
            is_new = time_ms not in self._thumbnails
            if is_new and (picture := self._context.shared(FrameVectors).picture_at(time_ms)) is not None:
                small = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
                self._thumbnails[time_ms] = small

    def _matches(self, cut_ms: int, end_ms: int) -> dict[int, int]:
        """For each of the shot's frames, when it was first shown. It is empty unless the shot is a replay."""
        old_ms = [own for own in sorted(self._thumbnails) if own < cut_ms - GRID_MS // 2]
        new_ms = [own for own in sorted(self._thumbnails) if cut_ms <= own <= end_ms]
        old, new = (np.array([self._thumbnails[own] for own in times_ms]) for times_ms in (old_ms, new_ms))
        return {time_ms: old_ms[index] for time_ms, index in zip(new_ms, first_showings(new, old), strict=False)}


def first_showings(new: np.ndarray, old: np.ndarray) -> list[int]:
    """For each of a shot's thumbnails, the earlier one that it repeats. It is empty unless the shot is a replay."""
    if min(len(old), len(new)) <= _LEAST_MATCHES:
        return []
    old, new = (own.reshape(len(own), -1).astype(np.float32) for own in (old, new))
    errors = np.abs(new[:, None] - old).mean(2)
    nearest = errors.argmin(1)
    change = np.abs(new[0] - new[-1]).mean()
    is_in_order = (np.diff(nearest) >= 0).all() and len(set(nearest)) >= _LEAST_MATCHES
    is_alike = np.median(errors.min(1)) <= min(_MOST_ERROR * change, _MOST_LEVELS)
    return list(nearest.tolist()) if change >= _LEAST_CHANGE and is_in_order and is_alike else []


def _cuts(observations: list[FrameObservation]) -> Iterator[int]:
    """A cut to the same view shows only as a jump in the motion."""
    for before, own, after in zip(observations, observations[1:], observations[2:], strict=False):
        if own.is_cut or own.motion > _JUMP * max(before.motion, after.motion, LEAST_MOTION):
            yield own.time_ms


def _fact_of(span: Span, matches: dict[int, int]) -> Fact:
    (first_ms, first_shown_ms), *_, (last_ms, last_shown_ms) = matches.items()
    is_slow = last_shown_ms - first_shown_ms < _SLOW_BELOW * (last_ms - first_ms)
    text = "The action is replayed in slow motion." if is_slow else "The action is replayed."
    spoken = ("Here it is again, in slow motion.", "In slow motion.") if is_slow else ("Let's see that again.",)
    finding = Finding(claim=text, confidence=_TRUST, witness="tracker", checked_ms=(first_shown_ms, first_ms))
    return Fact(
        span=span,
        text=text,
        source="tracker",
        key="replay",
        repeat_ms=2 * _COMPARED_MS,
        confidence=_TRUST,
        importance=0.95,  # Before the steps that it shows, or they would seem to happen afresh.
        spoken=spoken,
        plain=(text,),
        findings=(finding,),
    )
