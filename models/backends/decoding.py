"""Many continuations of one prompt, each computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch

from commentary_studio.models.backends.vocabulary import Rules

TEMPERATURE = 0.8
LEAST_ODDS = 0.15  # A sampled token is at least this likely beside the best one: the tail is where it invents.
_CANDIDATES = 16  # A token is drawn from among this many of the likeliest.
# Fixed draws from an exponential distribution, which `_draw` gives out to tokens.
_DELAYS = torch.empty(1 << 16).exponential_(generator=torch.Generator().manual_seed(0)).clamp(min=1e-9)

Tokens = tuple[int, ...]


class PackedText(Protocol):
    """A decoder with its cache. Both methods return the logits of what comes next."""

    def add_prompt(self, embeddings: torch.Tensor) -> torch.Tensor: ...

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor, wanted: list[int]) -> torch.Tensor:
        """`sees` is (new tokens, sequence), the new tokens included. There is a row for each `wanted` one."""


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
        text.add_prompt(prompt)

    @torch.inference_mode()
    def log_odds(self, continuations: Sequence[Tokens]) -> torch.Tensor:
        """The log odds of the token after each, (continuations, vocabulary), found in one pass."""
        new = self._place(continuations)
        sees = torch.zeros(len(new), self._length, dtype=torch.bool)
        for tokens, row in new.items():
            sees[row, self._places[tokens]] = True
        embeddings = self._embed(torch.tensor([tokens[-1] for tokens in new]))
        logits = self._text.advance(embeddings, sees.to(self._device), [new[tokens] for tokens in continuations])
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


def attempts_at(question: Tokens, rules: Rules, count: int, seed: int) -> list[Attempt]:
    return [
        Attempt(question, rules, torch.Generator().manual_seed(seed + draw) if draw else None) for draw in range(count)
    ]


@torch.inference_mode()
def write(
    tree: TokenTree, attempts: list[Attempt], stops: Sequence[int], most_tokens: int, on_step: Callable[[], None]
) -> None:
    """Fills in each attempt's tokens, up to and including a stop."""
    for _ in range(most_tokens):
        if not attempts:
            return
        on_step()
        rows = tree.log_odds([(*attempt.question, *attempt.tokens) for attempt in attempts])
        for attempt, row in zip(attempts, rows, strict=True):
            allowed = attempt.rules.allowed_after(attempt.tokens)
            scores, tokens = row.masked_fill(~allowed, -torch.inf).topk(_CANDIDATES)
            attempt.tokens.append(_draw(scores.cpu(), tokens.cpu(), attempt.random))
        attempts = [attempt for attempt in attempts if attempt.tokens[-1] not in stops]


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
