"""Consensus decoding: of many sampled captions, the one that would score best if any of them were the truth."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from commentary_studio.models.soccer.vocabulary import FIRST_WORD, Vocabulary

Caption = tuple[int, ...]

# The normalised score is of a whole set. These typical values turn it into each caption's own gain.
_BLEU, _NGRAM_PRECISIONS, _LENGTH = 1.5, (0.45, 0.2, 0.12, 0.09), 26
_WORD_PRECISION, _SIGNIFICANT_WORDS = 0.52, 3.4
_BREVITY = 0.8
_ALIKE = {"[other]": "[team]"}  # They are scored as one.


def ranked(samples: Sequence[Caption], vocabulary: Vocabulary) -> list[Caption]:
    counts = Counter(samples)
    captions, odds = list(counts), np.array(list(counts.values()), np.float32) / len(samples)
    numbers = vocabulary.numbers
    alike = {numbers[one]: numbers[other] for one, other in _ALIKE.items() if one in numbers and other in numbers}
    words = [[alike.get(token, token) - FIRST_WORD for token in caption] for caption in captions]
    lengths = np.array(list(map(len, words)), np.float32)
    gain = _BREVITY * _BLEU * np.minimum(lengths, 1.3 * lengths @ odds) / _LENGTH
    closeness = np.exp(-((lengths[:, None] - lengths) ** 2) / 72)
    for order, precision in enumerate(_NGRAM_PRECISIONS, 1):
        held, keys = _incidence([zip(*(own[n:] for n in range(order)), strict=False) for own in words])
        gain += _BLEU / 4 * (held @ (odds @ held) / precision - held.sum(1)) / _LENGTH
        weighed = held * np.array(
            [max(vocabulary.rarities[w] for w in key) + 0.4 * (order - 1) for key, _ in keys], np.float32
        )
        weighed /= np.linalg.norm(weighed, axis=1, keepdims=True) + 1e-6
        gain += (weighed @ weighed.T * closeness) @ odds * 10 / 4 / 0.55
    held, _ = _incidence([[vocabulary.groups[w] for w in own if vocabulary.groups[w] >= 0] for own in words])
    gain += (2 * held @ (odds @ held) - _WORD_PRECISION * held.sum(1)) / _SIGNIFICANT_WORDS / 0.4
    return [captions[index] for index in np.argsort(-gain, kind="stable")]


def _incidence(rows: Sequence[Iterable[Hashable]]) -> tuple[np.ndarray, list]:  # type: ignore[type-arg]
    """A repeat is a column of its own, so that a dot product is a clipped count."""
    columns: dict[tuple[Hashable, int], int] = {}
    cells = [
        [columns.setdefault((item, n), len(columns)) for item, count in Counter(row).items() for n in range(count)]
        for row in rows
    ]
    held = np.zeros((len(rows), len(columns)), np.float32)
    for row, own in zip(held, cells, strict=True):
        row[own] = 1
    return held, list(columns)
