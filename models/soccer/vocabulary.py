"""A captioner's tokens: the actions, an end, and the words that its captions have often enough."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch

from commentary_studio.core.domain.actions import LABELS
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.tokens import Tokens
from commentary_studio.models.soccer.network import LONGEST

END = len(LABELS)
UNKNOWN = len(LABELS) + 1
FIRST_WORD = len(LABELS) + 2
IGNORED = -100


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    rarities: list[float]  # Each word's inverse document frequency.
    groups: list[int]  # Each word's group of significant words, or -1.
    group_count: int

    @classmethod
    def of(cls, captions: Sequence[Tokens], least: int) -> "Vocabulary":
        counts = Counter(word for caption in captions for word in caption)
        holding = Counter(word for caption in captions for word in set(caption))
        words = sorted(word for word, count in counts.items() if count >= least)
        significant = SignificantWords()
        groups = [-1 if group is None else group for group in map(significant.group_of, words)]
        rarities = [round(math.log(len(captions) / holding[word]), 2) for word in words]
        return cls(words, rarities, groups, len(significant.groups))

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    @cached_property
    def group_of(self) -> torch.Tensor:
        return torch.tensor([-1] * FIRST_WORD + self.groups)

    def encode(self, labels: Sequence[str], captions: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """What the network is given, and what it is to predict."""
        rows = []
        for label, caption in zip(labels, captions, strict=True):
            numbers = [LABELS.index(label), *(self.numbers.get(token, UNKNOWN) for token in caption), END]
            rows.append(torch.tensor(numbers[: LONGEST + 1]))
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=IGNORED)
        return padded[:, :-1].clamp(min=0), padded[:, 1:]

    def decode(self, numbers: Sequence[int]) -> Tokens:
        return tuple(self.words[number - FIRST_WORD] for number in numbers if number >= FIRST_WORD)
