"""Following a playbook's steps through time, from each frame's evidence for each step."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from commentary_studio.core.generation.playbooks import Step
from commentary_studio.models.features.base import softmax

# All of these are in the image-text model's logits, and were set on the tuning videos.
_RISE = 0.8  # The weight of a step's rise above its own mean, since a phrase may suit a whole video for no reason.
_LEAST_FIT = -1.25  # Against the best caption for the frame that names no step.
_PROMISING_FIT = -1.6
_NO_STEP = 0.0
_POSE_FITS, _POSE_JARS = 3.75, -5.0
_SWING = 2.0  # A blurred stroke suits its looks badly, and those of waiting for it well.
_MOTION = 1.0  # For a quick step, for each doubling of the usual motion.
_IN_ORDER, _OUT_OF_ORDER = 0.5, 1.5  # The costs of going on to the next step, and to any other.
_IN_TURN = 1.5
_TURN_MS = 6000
_CALLED_FROM = 0.72
_LEAST_MOTION = 0.004  # A still picture has no steps.
_SHORTEST_MS = 500  # Between the first and the last frame of a step that is not quick.
_SURE_AT_ONCE = 0.9
_NO_STEP_PROPOSED = -3.0  # A proposal is checked by another model, so it may suit a frame much less well.
_PROPOSED_FROM = 0.68


class FrameEvidence(NamedTuple):
    time_ms: int
    fits: np.ndarray  # For each step: how much better its looks suit the frame than any caption that names no step.
    poses: np.ndarray  # For each step: 1 if the body is as the step says, -1 if it is not, and 0 if that is not known.
    motion: float


class Occurrence(NamedTuple):
    step: Step
    start_ms: int
    end_ms: int  # Its last frame.
    confidence: float
    clearest_ms: int


def follow(steps: Sequence[Step], frames: Sequence[FrameEvidence]) -> list[Occurrence]:
    """The steps that the frames bear out, in time order. Most frames may belong to none."""
    if not frames:
        return []
    chances = _chances(steps, frames)
    found = []
    for state, rows in _runs(chances, frames):
        start_ms, end_ms = frames[rows[0]].time_ms, frames[rows[-1]].time_ms
        confidence = float(np.sort(chances[rows, state])[-max(2, len(rows) // 2) :].mean())
        is_long_enough = steps[state].quick or end_ms - start_ms >= _SHORTEST_MS
        if is_long_enough and confidence >= (_CALLED_FROM if len(rows) > 1 else _SURE_AT_ONCE):
            found.append(Occurrence(steps[state], start_ms, end_ms, round(confidence, 3), start_ms))
    return found


def propose(steps: Sequence[Step], frames: Sequence[FrameEvidence]) -> list[Occurrence]:
    """The steps that clearly lead the others, in time order. Fewer than half of them are true."""
    if not frames:
        return []
    chances = softmax(np.array([[*frame.fits, _NO_STEP_PROPOSED] for frame in frames]))
    found = []
    for state, rows in _runs(chances, frames):
        clearest = rows[chances[rows, state].argmax()]
        if (chance := float(chances[clearest, state])) >= _PROPOSED_FROM:
            first, last = frames[rows[0]], frames[rows[-1]]
            found.append(Occurrence(steps[state], first.time_ms, last.time_ms, chance, frames[clearest].time_ms))
    return found


def is_promising(frame: FrameEvidence) -> bool:
    """Whether the frames beside it are worth their time."""
    return bool((frame.fits + _POSE_FITS * (frame.poses > 0)).max() >= _PROMISING_FIT)


def _chances(steps: Sequence[Step], frames: Sequence[FrameEvidence]) -> np.ndarray:
    """(frames, steps and then "none of these")."""
    fits = np.array([own.fits for own in frames])
    poses = np.array([own.poses for own in frames])
    motion = np.array([own.motion for own in frames]) + _LEAST_MOTION
    standing = fits - fits.mean(1, keepdims=True)
    scores = fits + _RISE * (standing - standing.mean(0))
    scores += np.select([poses > 0, poses < 0], [_POSE_FITS, _POSE_JARS])
    scores += _MOTION * np.outer(np.log2(motion / np.median(motion)).clip(-1.5, 1.5), [own.quick for own in steps])
    scores[fits + _POSE_FITS * (poses > 0) < _LEAST_FIT] = -np.inf
    swings = (poses > 0) & ["arms swinging" in step.pose for step in steps]
    scores += np.where(swings, _SWING, -_SWING) * swings.any(1, keepdims=True)
    scores += _turns(steps, frames, softmax(np.column_stack([scores, np.full(len(frames), _NO_STEP)])))
    # A step that was ruled out still says how much a rival's lead is worth.
    rivals = np.logaddexp.reduce(np.where(np.isinf(scores) & (poses >= 0), fits, -np.inf), axis=1)
    return softmax(np.column_stack([scores, np.logaddexp(rivals, _NO_STEP)]))


def _turns(steps: Sequence[Step], frames: Sequence[FrameEvidence], chances: np.ndarray) -> np.ndarray:
    """For or against each step that must come after another. An ending often looks just like a beginning."""
    times_ms = np.array([frame.time_ms for frame in frames])
    waits_ms = times_ms[:, None] - times_ms
    has_just_been = ((waits_ms > 0) & (waits_ms <= _TURN_MS)) @ (chances[:, :-1] >= _CALLED_FROM)
    precedes = np.array([[earlier.name in step.after for step in steps] for earlier in steps])
    return np.asarray(np.where(has_just_been @ precedes, _IN_TURN, -_IN_TURN) * precedes.any(0))


def _runs(chances: np.ndarray, frames: Sequence[FrameEvidence]) -> Iterator[tuple[int, list[int]]]:
    """Each step on the likeliest path in which something moves, with the indexes of its frames."""
    for state, group in groupby(enumerate(_likeliest_path(np.log(chances + 1e-6))), lambda own: own[1]):
        rows = [row for row, _ in group]
        if state < chances.shape[1] - 1 and max(frames[row].motion for row in rows) >= _LEAST_MOTION:
            yield state, rows


def _likeliest_path(logs: np.ndarray) -> list[int]:
    """Viterbi's algorithm. Single frames flicker, so each change of step has a cost."""
    count = logs.shape[1]
    costs = np.full((count, count), _OUT_OF_ORDER)
    costs[np.arange(count - 1), np.arange(1, count)] = costs[-1] = costs[:, -1] = _IN_ORDER
    np.fill_diagonal(costs, 0)
    totals = logs[0]
    origins = []
    for row in logs[1:]:
        options = totals[:, None] - costs
        origins.append(options.argmax(0))
        totals = options.max(0) + row
    path = [int(totals.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]
