"""The actions around one, as a vector. The paper's captioner knows only the action itself."""

from bisect import bisect_right

import numpy as np

from commentary_studio.core.domain.actions import LABELS, Action
from commentary_studio.core.sports.halves import Half

# The vector has a slot for each bin of time around the action, then one for each of the nearest actions. It ends with
# the action's own label, by half.
_EDGES_MS = (-30_000, -12_000, -5000, -2000, 0, 2000, 5000, 12_000, 45_000)
_BINS = len(_EDGES_MS) - 1
_NEAREST = 3  # The action before, and the two after.
_SLOT_SIZE = 3 * len(LABELS)  # Each label by no side, the same side, or the other.
_OWN_START = (_BINS + _NEAREST) * _SLOT_SIZE
CONTEXT_SIZE = _OWN_START + 2 * len(LABELS)
_SAME_ACTION_MS = 2000  # An action with the same label that is this near is the action itself.


def context_of(half: Half, action: Action) -> np.ndarray:
    near = [other for other in half.actions if _is_neighbour(other, action)]
    before = [other for other in near if other.time_ms < action.time_ms]
    after = [other for other in near if other.time_ms >= action.time_ms]
    side = action.side or next((other.side for other in after if other.side), "")

    slots = [(bisect_right(_EDGES_MS, other.time_ms - action.time_ms) - 1, other) for other in near]
    if before:
        slots.append((_BINS, before[-1]))
    slots += enumerate(after[:2], _BINS + 1)

    vector = np.zeros(CONTEXT_SIZE, np.float32)
    for slot, other in slots:
        vector[slot * _SLOT_SIZE + 3 * LABELS.index(other.label) + _relation(other, side)] = 1
    half_index = 1 if half.match.half == 2 else 0
    vector[_OWN_START + 2 * LABELS.index(action.label) + half_index] = 1
    return vector


def _is_neighbour(other: Action, action: Action) -> bool:
    offset_ms = other.time_ms - action.time_ms
    is_itself = other.label == action.label and abs(offset_ms) <= _SAME_ACTION_MS
    return _EDGES_MS[0] <= offset_ms < _EDGES_MS[-1] and not is_itself


def _relation(other: Action, side: str) -> int:
    if not other.side:
        return 0
    return 1 if other.side == side else 2
