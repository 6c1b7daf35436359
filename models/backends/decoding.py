"""Many continuations of one prompt, each computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch

from commentary_studio.models.backends.vocabulary import Rules

TEMPERATURE = 0.8
LEAST_ODDS = 0.15  # A sampled token is at least this likely beside the best one: the tail is where it invents.
_CANDIDATES = 16  # A token is drawn from among this many of the likeliest.
_MOST_GUESSES = 3
# Fixed draws from an exponential distribution, which `_draw` gives out to tokens.
_DELAYS = torch.empty(1 << 16).exponential_(generator=torch.Generator().manual_seed(0)).clamp(min=1e-9)

Tokens = tuple[int, ...]


class PackedText(Protocol):
    """A decoder with its cache."""

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor, wanted: list[int]) -> torch.Tensor:
        """`sees` is (new tokens, sequence), the new tokens included. It gives the logits after each `wanted` one."""


class TokenTree:
    """All the continuations lie in one sequence, where a mask lets each token see only its own past.

    So nothing is padded, no cache is copied, and continuations share the work until their words part.
    """

    @torch.inference_mode()
    def __init__(self, text: PackedText, embed: Callable[[torch.Tensor], torch.Tensor], prompt: torch.Tensor) -> None:
        self._text = text
        self._embed = embed
        self._device = prompt.device
        self._length = len(prompt)
        self._places: dict[Tokens, list[int]] = {(): list(range(len(prompt)))}
        self._unfed = prompt  # It goes in with the first continuations, since each pass reads all the weights.

    @torch.inference_mode()
    def log_odds(self, continuations: Sequence[Tokens]) -> torch.Tensor:
        """The log odds of the token after each, (continuations, vocabulary), found in one pass."""
        new = self._place(continuations)
        first = len(self._unfed)
        sees = np.zeros((first + len(new), self._length), bool)
        sees[:first, :first] = np.tri(first, dtype=bool)
        for tokens, row in new.items():
            sees[first + row, self._places[tokens]] = True
        embeddings = torch.cat([self._unfed, self._embed(torch.tensor([tokens[-1] for tokens in new]))])
        self._unfed = self._unfed[:0]
        wanted = [first + new[tokens] for tokens in continuations]
        logits = self._text.advance(embeddings, torch.from_numpy(sees).to(self._device), wanted)
        return logits.float().log_softmax(-1)

    def _place(self, continuations: Sequence[Tokens]) -> dict[Tokens, int]:
        """Gives a place in the sequence to each prefix whose last token must be fed, and returns their rows."""
        new: dict[Tokens, int] = {}
        for tokens in continuations:
            for end in range(1, len(tokens) + 1):
                prefix = tokens[:end]
                # Logits are not kept, so a last token is fed again even if it is known.
                if prefix not in new and (end == len(tokens) or prefix not in self._places):
                    self._places[prefix] = [*self._places[prefix[:-1]], self._length + len(new)]
                    new[prefix] = len(new)
        self._length += len(new)
        return new


@dataclass
class Attempt:
    question: Tokens
    rules: Rules
    random: torch.Generator | None  # None takes the likeliest token each time.
    tokens: list[int] = field(default_factory=list)

    @property
    def so_far(self) -> Tokens:
        return *self.question, *self.tokens

    def with_guesses(self) -> list[Tokens]:
        """`so_far`, and its likely continuations."""
        found = [self.so_far]
        while len(found) <= _MOST_GUESSES and (guess := self.rules.guesses.get(found[-1][-1])) is not None:
            found.append((*found[-1], guess))
        return found


def attempts_at(question: Tokens, rules: Rules, count: int, seed: int) -> list[Attempt]:
    return [
        Attempt(question, rules, torch.Generator().manual_seed(seed + draw) if draw else None) for draw in range(count)
    ]


@torch.inference_mode()
def write(
    tree: TokenTree, attempts: list[Attempt], stops: Sequence[int], most_tokens: int, on_step: Callable[[], None]
) -> None:
    """Fills in each attempt's tokens, up to and including a stop.

    A pass costs little more for a few more tokens. So each also scores a guess at what comes next, and an attempt whose
    guess is right takes several steps. The guesses change no word.
    """

    def is_open(attempt: Attempt) -> bool:
        return len(attempt.tokens) < most_tokens and not (attempt.tokens and attempt.tokens[-1] in stops)

    while attempts := [attempt for attempt in attempts if is_open(attempt)]:
        on_step()
        wanted = list(dict.fromkeys(each for attempt in attempts for each in attempt.with_guesses()))
        rows = dict(zip(wanted, tree.log_odds(wanted), strict=True))
        for attempt in attempts:
            while is_open(attempt) and attempt.so_far in rows:
                allowed = attempt.rules.allowed_after(attempt.tokens)
                scores, tokens = rows[attempt.so_far].masked_fill(~allowed, -torch.inf).topk(_CANDIDATES)
                attempt.tokens.append(_draw(scores.cpu(), tokens.cpu(), attempt.random))


def _draw(scores: torch.Tensor, tokens: torch.Tensor, random: torch.Generator | None) -> int:
    """Sampling as a race, in which each token's luck goes with the token and not with its rank.

    So one seed mostly gives the same words in another precision or on another device, where near ties fall otherwise.
    """
    if random is None:
        return int(tokens[0])
    odds = (scores - scores[0]).exp()
    offset = torch.randint(len(_DELAYS), (), generator=random)
    speeds = (odds * (odds >= LEAST_ODDS)) ** (1 / TEMPERATURE)
    delays = _DELAYS[(tokens + offset) % len(_DELAYS)]
    return int(tokens[(speeds / delays).argmax()])
