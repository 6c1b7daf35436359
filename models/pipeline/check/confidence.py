"""From a back end's verdicts to the chance that a detail is true."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from commentary_studio.models.backends.base import Claim, Verdict
from commentary_studio.models.pipeline.check.details import Detail, Role

KEEP_FROM = 0.65  # A line has two or three details, and all must be true.
SURE_FROM = 0.85
_LEAST_READINESS = -7  # A word any less likely is simply not the model's own, and no falser for that.


class _Weights(NamedTuple):
    bias: float
    agreement: float
    readiness: float


_WEIGHTS: dict[Role, _Weights] = {
    "subject": _Weights(0.7, 0.9, 0.9),
    "verb": _Weights(0.7, 0.9, 0.9),
    "noun": _Weights(0.7, 0.9, 0.9),
    "colour": _Weights(0.7, 0.9, 0.9),
    "choice": _Weights(0, 0.7, 0.7),
}
_AGREEMENT_ALONE = _Weights(-1, 1, 0)


def log_odds(detail: Detail, verdicts: Mapping[Claim, Verdict]) -> float:
    """A small model says yes to most things. How readily it would say the word itself is the better sign."""
    own = _score(detail.role, verdicts[detail.claim])
    if not detail.rivals:
        return own
    return -math.log(sum(math.exp(_score(detail.role, verdicts[rival]) - own) for rival in detail.rivals))


def chance(odds: float) -> float:
    return round((1 + math.tanh(odds / 2)) / 2, 3)


def odds_of(confidence: float) -> float:
    bounded = min(0.999, max(0.001, confidence))
    return math.log(bounded / (1 - bounded))


def _score(role: Role, verdict: Verdict) -> float:
    weights = _AGREEMENT_ALONE if verdict.readiness is None else _WEIGHTS[role]
    readiness = max(_LEAST_READINESS, verdict.readiness or 0)
    return weights.bias + weights.agreement * verdict.agreement + weights.readiness * readiness
