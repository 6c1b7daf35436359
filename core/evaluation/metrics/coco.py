"""BLEU, CIDEr-D and ROUGE-L as the COCO caption evaluation defines them, times 100."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial, reduce
from operator import or_

import numpy as np

from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Unscorable, mean_of
from commentary_studio.core.evaluation.metrics.tokens import Tokens

References = Sequence[Sequence[Tokens]]

_ORDERS = 4
_LENGTH_SIGMA = 6.0
_ROUGE_BETA = 1.2


def _ngrams(tokens: Tokens) -> Counter[Tokens]:
    return Counter(
        tokens[start : start + order] for order in range(1, _ORDERS + 1) for start in range(len(tokens) - order + 1)
    )


def bleu(hypotheses: Sequence[Tokens], references: References) -> list[Measure]:
    """BLEU-1 to BLEU-4."""
    ngrams, rows = cache(_ngrams), []
    for tokens, others in zip(hypotheses, references, strict=True):
        allowed, matched = reduce(or_, map(ngrams, others)), [0] * _ORDERS
        own = ngrams(tokens)
        for ngram in own.keys() & allowed.keys():
            matched[len(ngram) - 1] += min(own[ngram], allowed[ngram])
        nearest = min((abs(len(other) - len(tokens)), len(other)) for other in others)[1]
        rows.append([*matched, *(max(0, len(tokens) - order) for order in range(_ORDERS)), len(tokens), nearest])
    counts = np.array(rows, float)
    return [Measure(counts, partial(_bleu_of, order)) for order in range(1, _ORDERS + 1)]


def _bleu_of(order: int, sums: Numbers) -> Numbers:
    # The two small constants are COCO's, and show in scores where nothing matches.
    precisions = (sums[..., :order] + 1e-15) / (sums[..., _ORDERS : _ORDERS + order] + 1e-9)
    brevity = np.exp(np.minimum(0, 1 - (sums[..., -1] + 1e-9) / (sums[..., -2] + 1e-15)))
    return np.asarray(100 * precisions.prod(-1) ** (1 / order) * brevity)


class Cider:
    """Weighs each n-gram by how few of the given sets of references hold it."""

    def __init__(self, references: References) -> None:
        self._ngrams = cache(_ngrams)
        holding = Counter(ngram for others in references for ngram in set().union(*map(self._ngrams, others)))
        self._most = math.log(max(1, len(references)))
        self._rarity = {ngram: self._most - math.log(count) for ngram, count in holding.items()}
        if not any(self._rarity.values()):
            raise Unscorable("it weighs words by their rarity, so it needs at least two different references")
        self._vector = cache(self._weighed)

    def between(self, tokens: Tokens, reference: Tokens) -> float:
        (own, own_norms), (other, other_norms) = self._vector(tokens), self._vector(reference)
        dots = [0.0] * _ORDERS
        for ngram in own.keys() & other.keys():
            dots[len(ngram) - 1] += min(own[ngram], other[ngram]) * other[ngram]
        cosines = sum(dot / (a * b) for dot, a, b in zip(dots, own_norms, other_norms, strict=True) if dot)
        excess = max(1, len(tokens)) - max(1, len(reference))
        return 10 * cosines / _ORDERS * math.exp(-(excess**2) / (2 * _LENGTH_SIGMA**2))

    def measure(self, hypotheses: Sequence[Tokens], references: References) -> Measure:
        pairs = zip(hypotheses, references, strict=True)
        return mean_of(
            [sum(self.between(tokens, other) for other in others) / len(others) for tokens, others in pairs], 100
        )

    def _weighed(self, tokens: Tokens) -> tuple[dict[Tokens, float], list[float]]:
        weights = {ngram: count * self._rarity.get(ngram, self._most) for ngram, count in self._ngrams(tokens).items()}
        squares = [0.0] * _ORDERS
        for ngram, weight in weights.items():
            squares[len(ngram) - 1] += weight * weight
        return weights, [math.sqrt(square) for square in squares]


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

    return mean_of([score(*pair) for pair in zip(hypotheses, references, strict=True)], 100)


def longest_common(one: Tokens, other: Tokens) -> int:
    """The length of their longest common subsequence, with a row of the usual table as the bits of one number."""
    places: dict[str, int] = {}
    for index, token in enumerate(one):
        places[token] = places.get(token, 0) | 1 << index
    row = everything = (1 << len(one)) - 1
    for token in other:
        matches = row & places.get(token, 0)
        row = ((row + matches) | (row - matches)) & everything
    return len(one) - row.bit_count()
