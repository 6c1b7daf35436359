"""Consensus decoding: of many sampled captions, the one that would score best if any of them were the truth."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from commentary_studio.models.soccer.vocabulary import FIRST_WORD, Vocabulary

Caption = tuple[int, ...]
_Item = TypeVar("_Item", bound=Hashable)

# The normalised score is of a whole set. These typical values turn it into each caption's own gain.
_BLEU = 1.5
_NGRAM_PRECISIONS = (0.45, 0.2, 0.12, 0.09)
_LENGTH = 26
_WORD_PRECISION = 0.52
_SIGNIFICANT_WORDS = 3.4
_BREVITY = 0.8
_ALIKE = {"[other]": "[team]"}  # They are scored as one.


def ranked(samples: Sequence[Caption], vocabulary: Vocabulary) -> list[Caption]:
    """The distinct captions, by their expected gain in BLEU, CIDEr and significant words."""
    counts = Counter(samples)
    captions = list(counts)
    odds = np.array(list(counts.values()), np.float32) / len(samples)
    word_lists = _as_scored(captions, vocabulary)
    lengths = np.array([len(words) for words in word_lists], np.float32)
    gain = _BREVITY * _BLEU * np.minimum(lengths, 1.3 * lengths @ odds) / _LENGTH
    closeness = np.exp(-((lengths[:, None] - lengths) ** 2) / 72)  # CIDEr-D's length penalty, with a sigma of 6.
    for order, precision in enumerate(_NGRAM_PRECISIONS, 1):
        held, ngrams = _incidence([_ngrams(words, order) for words in word_lists])
        gain += _BLEU / 4 * (held @ (odds @ held) / precision - held.sum(1)) / _LENGTH
        rarities = [max(vocabulary.rarities[word] for word in ngram) + 0.4 * (order - 1) for ngram in ngrams]
        gain += _cider_gain(held, rarities, closeness, odds)
    gain += _significant_words_gain(word_lists, vocabulary, odds)
    return [captions[index] for index in np.argsort(-gain, kind="stable")]


def _as_scored(captions: list[Caption], vocabulary: Vocabulary) -> list[list[int]]:
    """Each caption as indices into the vocabulary's words, with alike words made one."""
    numbers = vocabulary.numbers
    alike = {numbers[one]: numbers[other] for one, other in _ALIKE.items() if one in numbers and other in numbers}
    return [[alike.get(token, token) - FIRST_WORD for token in caption] for caption in captions]


def _ngrams(words: list[int], order: int) -> Iterator[tuple[int, ...]]:
    return zip(*(words[start:] for start in range(order)), strict=False)


def _cider_gain(held: np.ndarray, rarities: list[float], closeness: np.ndarray, odds: np.ndarray) -> np.ndarray:
    weighed = held * np.array(rarities, np.float32)
    weighed /= np.linalg.norm(weighed, axis=1, keepdims=True) + 1e-6
    return np.asarray((weighed @ weighed.T * closeness) @ odds * 10 / 4 / 0.55)


def _significant_words_gain(word_lists: list[list[int]], vocabulary: Vocabulary, odds: np.ndarray) -> np.ndarray:
    groups = vocabulary.groups
    held, _ = _incidence([[groups[word] for word in words if groups[word] >= 0] for words in word_lists])
    return np.asarray((2 * held @ (odds @ held) - _WORD_PRECISION * held.sum(1)) / _SIGNIFICANT_WORDS / 0.4)


def _incidence(rows: Sequence[Iterable[_Item]]) -> tuple[np.ndarray, list[_Item]]:
    """Which rows hold which items, (rows, columns), and each column's item.

    A repeat is a column of its own, so that a dot product is a clipped count.
    """
    columns: dict[tuple[_Item, int], int] = {}
    columns_by_row = []
    for row in rows:
        repeats = [(item, repeat) for item, count in Counter(row).items() for repeat in range(count)]
        columns_by_row.append([columns.setdefault(key, len(columns)) for key in repeats])
    held = np.zeros((len(rows), len(columns)), np.float32)
    for index, row_columns in enumerate(columns_by_row):
        held[index, row_columns] = 1
    return held, [item for item, _ in columns]
