"""From a back end's verdicts to the chance that a detail is true."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from commentary_studio.models.backends.base import Claim, Verdict
from commentary_studio.models.observers.claims.details import Detail, Role

KEEP_FROM = 0.62
EXTRA_FROM = 0.72  # For a detail that the line can do without.
SURE_FROM = 0.85
USUAL_SUPPORT = 0.65  # For words that did not come from drafts.
_LEAST_KEYWORD_LOGPROB = -7  # A word any less likely is simply not the model's own, and no falser for that.
_USUAL_KEYWORD_LOGPROB = -1.5  # For a back end that cannot tell.
_WOMAN_BIAS = 0.95  # The model leans this far towards "a woman".


class _Weights(NamedTuple):
    bias: float
    yes_logit: float
    keyword_logprob: float = 0
    support: float = 0  # The share of the drafts that have its words.
    verb: float = 0  # Its keyword_logprob.


# Rounded from logistic fits to model-labelled details. Those for "whole", "sight" and "place" were set, and not fitted.
_WEIGHTS: dict[Role, _Weights] = {
    "subject": _Weights(0.3, 0.7, 0.35, 1.3),
    "sight": _Weights(-0.3, 1, support=0.6),
    "verb": _Weights(0, 0.35, 0.35, 0.8),
    "noun": _Weights(-1.4, 0.52, 0.08, 1.65, 0.26),
    "setting": _Weights(-0.3, 0.52, 0.08, 1.65, 0.26),
    "garment": _Weights(2, 1, 0.4),
    "colour": _Weights(1.2, 0.8, 0.5),
    "whole": _Weights(-1, 0.8),
    "posture": _Weights(0, 2.3, 0.6),
    "place": _Weights(0, 1.2, 0.6),
    "gender": _Weights(0, 1.4, 0.6),
}


def log_odds(detail: Detail, verdicts: Mapping[Claim, Verdict], support: float = USUAL_SUPPORT) -> float:
    """A small model says yes to most things, so its yes is weighed with how readily it says the word itself."""
    weights = _WEIGHTS[detail.role]

    def score(claim: Claim) -> float:
        leaning = _WOMAN_BIAS if detail.role == "gender" and claim.keyword == "woman" else 0
        return (
            weights.yes_logit * verdicts[claim].yes_logit
            + weights.keyword_logprob * _keyword_logprob(verdicts[claim])
            - leaning
        )

    if detail.rivals:
        return -math.log(sum(math.exp(score(rival) - score(detail.claim)) for rival in detail.rivals))
    verb = _keyword_logprob(verdicts[detail.verb]) if detail.verb else _USUAL_KEYWORD_LOGPROB
    return weights.bias + score(detail.claim) + weights.support * support + weights.verb * verb


def chance(odds: float) -> float:
    return round((1 + math.tanh(odds / 2)) / 2, 3)


def odds_of(confidence: float) -> float:
    bounded = min(0.999, max(0.001, confidence))
    return math.log(bounded / (1 - bounded))


def _keyword_logprob(verdict: Verdict) -> float:
    return (
        _USUAL_KEYWORD_LOGPROB
        if verdict.keyword_logprob is None
        else max(_LEAST_KEYWORD_LOGPROB, verdict.keyword_logprob)
    )
