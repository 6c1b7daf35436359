"""BLEU, CIDEr-D and ROUGE-L as the COCO caption evaluation defines them, times 100."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from operator import or_

import numpy as np

from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Unscorable, mean_of
from commentary_studio.core.evaluation.metrics.tokens import Tokens

References = Sequence[Sequence[Tokens]]

# These three are COCO's.
_ORDERS = 4  # The longest n-gram.
_LENGTH_SIGMA = 6.0  # CIDEr's tolerance for a difference in length, in tokens.
_ROUGE_BETA = 1.2  # How much more recall counts than precision.


def _ngrams(tokens: Tokens) -> Counter[Tokens]:
    return Counter(
        tokens[start : start + order] for order in range(1, _ORDERS + 1) for start in range(len(tokens) - order + 1)
    )


def bleu(hypotheses: Sequence[Tokens], references: References) -> list[Measure]:
    """BLEU-1 to BLEU-4."""
    ngrams = cache(_ngrams)
    rows = []
    for tokens, others in zip(hypotheses, references, strict=True):
        matches = ngrams(tokens) & reduce(or_, map(ngrams, others))
        matched = [0] * _ORDERS
        for ngram, count in matches.items():
            matched[len(ngram) - 1] += count
        possible = [max(0, len(tokens) - order) for order in range(_ORDERS)]
        _, nearest_length = min((abs(len(other) - len(tokens)), len(other)) for other in others)
        rows.append([*matched, *possible, len(tokens), nearest_length])
    counts = np.array(rows, float)
    return [Measure(counts, partial(_bleu_of, order)) for order in range(1, _ORDERS + 1)]


def _bleu_of(order: int, sums: Numbers) -> Numbers:
    """The two small constants are COCO's, and show in scores where nothing matches."""
    matched = sums[..., :order]
    possible = sums[..., _ORDERS : _ORDERS + order]
    length = sums[..., -2]
    reference_length = sums[..., -1]
    precisions = (matched + 1e-15) / (possible + 1e-9)
    brevity = np.exp(np.minimum(0, 1 - (reference_length + 1e-9) / (length + 1e-15)))
    return np.asarray(100 * precisions.prod(-1) ** (1 / order) * brevity)


@dataclass(frozen=True)
class _TfIdf:
    weights: dict[Tokens, float]  # By n-gram.
    norms: list[float]  # One for each order.


class Cider:
    """Weighs each n-gram by how few of the given sets of references hold it."""

    def __init__(self, references: References) -> None:
        self._ngrams = cache(_ngrams)
        document_counts = Counter(ngram for others in references for ngram in set().union(*map(self._ngrams, others)))
        self._unseen_rarity = math.log(max(1, len(references)))
        self._rarity = {ngram: self._unseen_rarity - math.log(count) for ngram, count in document_counts.items()}
        if not any(self._rarity.values()):
            raise Unscorable("it weighs words by their rarity, so it needs at least two different references")
        self._tf_idf = cache(self._weigh)

    def between(self, tokens: Tokens, reference: Tokens) -> float:
        own = self._tf_idf(tokens)
        other = self._tf_idf(reference)
        dots = [0.0] * _ORDERS
        for ngram in own.weights.keys() & other.weights.keys():
            dots[len(ngram) - 1] += min(own.weights[ngram], other.weights[ngram]) * other.weights[ngram]
        cosines = sum(dot / (own.norms[order] * other.norms[order]) for order, dot in enumerate(dots) if dot)
        excess = max(1, len(tokens)) - max(1, len(reference))
        return 10 * cosines / _ORDERS * math.exp(-(excess**2) / (2 * _LENGTH_SIGMA**2))

    def measure(self, hypotheses: Sequence[Tokens], references: References) -> Measure:
        pairs = zip(hypotheses, references, strict=True)
        values = [sum(self.between(tokens, other) for other in others) / len(others) for tokens, others in pairs]
        return mean_of(values, scale=100)

    def _weigh(self, tokens: Tokens) -> _TfIdf:
        counts = self._ngrams(tokens)
        weights = {ngram: count * self._rarity.get(ngram, self._unseen_rarity) for ngram, count in counts.items()}
        squares = [0.0] * _ORDERS
        for ngram, weight in weights.items():
            squares[len(ngram) - 1] += weight * weight
        return _TfIdf(weights, norms=[math.sqrt(square) for square in squares])


def cider(hypotheses: Sequence[Tokens], references: References) -> Measure:
    return Cider(references).measure(hypotheses, references)


def rouge_l(hypotheses: Sequence[Tokens], references: References) -> Measure:
    def score(tokens: Tokens, others: Sequence[Tokens]) -> float:
        common = [longest_common(tokens, other) for other in others]
        if not max(common):
            return 0
        precision = max(common) / len(tokens)
        recall = max(length / max(1, len(other)) for length, other in zip(common, others, strict=True))
        return (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)

    return mean_of([score(*pair) for pair in zip(hypotheses, references, strict=True)], scale=100)


def longest_common(one: Tokens, other: Tokens) -> int:
    """The length of their longest common subsequence, with a row of the usual table as the bits of one number."""
    places: dict[str, int] = {}
    for index, token in enumerate(one):
        places[token] = places.get(token, 0) | 1 << index
    everything = (1 << len(one)) - 1
    row = everything
    for token in other:
        matches = row & places.get(token, 0)
        row = ((row + matches) | (row - matches)) & everything
    return len(one) - row.bit_count()
