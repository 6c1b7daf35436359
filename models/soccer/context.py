"""The actions around one, as a vector. The paper's captioner knows only the action itself."""

import numpy as np

from commentary_studio.core.domain.actions import LABELS, Action
from commentary_studio.core.soccer.halves import Half

_EDGES_MS = (-30_000, -12_000, -5000, -2000, 0, 2000, 5000, 12_000, 45_000)
_NEAREST = 3  # The action before, and the two after.
_STRIDE = 3 * len(LABELS)  # Each label by the same side, the other, or none.
CONTEXT_SIZE = (len(_EDGES_MS) - 1 + _NEAREST) * _STRIDE + 2 * len(LABELS)


def context_of(half: Half, action: Action) -> np.ndarray:
    found = np.zeros(CONTEXT_SIZE, np.float32)
    near = [a for a in half.actions if _EDGES_MS[0] <= a.time_ms - action.time_ms < _EDGES_MS[-1]]
    near = [a for a in near if a.label != action.label or abs(a.time_ms - action.time_ms) > 2000]
    before, after = [a for a in near if a.time_ms < action.time_ms], [a for a in near if a.time_ms >= action.time_ms]
    side = action.side or next((a.side for a in after if a.side), "")
    slots = [(int(np.searchsorted(_EDGES_MS, a.time_ms - action.time_ms, "right")) - 1, a) for a in near]
    slots += [(len(_EDGES_MS) - 1, a) for a in before[-1:]] + list(enumerate(after[:2], len(_EDGES_MS)))
    for slot, other in slots:
        relation = 0 if not other.side else 1 if other.side == side else 2
        found[slot * _STRIDE + 3 * LABELS.index(other.label) + relation] = 1
    found[-2 * len(LABELS) + 2 * LABELS.index(action.label) + (half.match.half == 2)] = 1
    return found
