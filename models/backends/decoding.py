"""Several sentences for each of a batch of prompts, with each prompt computed once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import torch

from commentary_studio.models.backends.vocabulary import Rules, Vocabulary

MOST_TOKENS = 17  # The longest line that is wanted, of 14 words, and its full stop.
TEMPERATURE = 0.8
LEAST_ODDS = 0.15  # A sampled token is at least this likely beside the best one: the tail is where it invents.
_DELAYS = torch.empty(1 << 16).exponential_(generator=torch.Generator().manual_seed(0)).clamp(min=1e-9)


class PackedText(Protocol):
    """A decoder with its cache. Both methods return the logits of what comes next, a row for each branch."""

    def add_prompt(self, embeddings: torch.Tensor) -> torch.Tensor: ...

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor) -> torch.Tensor:
        """A token for each branch. `sees` is (branches, sequence), the new tokens included."""


@dataclass(frozen=True)
class Prompt:
    embeddings: torch.Tensor  # (tokens, width)
    rules: Rules
    seed: int


@dataclass
class Attempt:
    prompt: Prompt
    random: torch.Generator | None  # None takes the likeliest token each time.
    tokens: list[int] = field(default_factory=list)
    pause_odds: list[float] = field(default_factory=list)  # That a full stop or comma stood in each token's place.


class Search:
    """All the prompts and sentences lie in one sequence, where a mask lets each see only its own past.

    So nothing is padded, no prompt's cache is copied, and sentences share the work until their words part.
    """

    def __init__(
        self,
        text: PackedText,
        embed: Callable[[torch.Tensor], torch.Tensor],
        vocabulary: Vocabulary,
        *,
        stop: int | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> None:
        self._stop, self._most_tokens = vocabulary.full_stop if stop is None else stop, most_tokens
        self._text, self._embed, self._vocabulary = text, embed, vocabulary
        self._prompts: list[Prompt] = []
        self._first_logits: list[torch.Tensor] = []

    @torch.inference_mode()
    def add(self, prompt: Prompt) -> None:
        self._first_logits.append(self._text.add_prompt(prompt.embeddings))
        self._prompts.append(prompt)

    @torch.inference_mode()
    def write(self, count: int, on_step: Callable[[float], None]) -> list[list[Attempt]]:
        """`count` sentences a prompt, the first greedy. Each has its own randomness, whatever it is batched with."""
        attempts = [
            [
                Attempt(prompt, torch.Generator().manual_seed(prompt.seed + draw) if draw else None)
                for draw in range(count)
            ]
            for prompt in self._prompts
        ]
        logits = torch.cat(self._first_logits)  # (branches, vocabulary)
        sizes = [len(prompt.embeddings) for prompt in self._prompts]
        sees = torch.eye(len(sizes), dtype=torch.bool).repeat_interleave(torch.tensor(sizes), 1).to(logits.device)
        branches = attempts
        for step in range(1, self._most_tokens + 1):
            forks = self._choose_tokens(branches, logits)
            if not forks or step == self._most_tokens:
                break
            on_step(step / self._most_tokens)
            parents, tokens = torch.tensor(list(forks), device=logits.device).unbind(1)
            branches = list(forks.values())
            sees = torch.cat([sees[parents], torch.eye(len(forks), dtype=torch.bool, device=logits.device)], 1)
            logits = self._text.advance(self._embed(tokens), sees)
        return attempts

    def _choose_tokens(
        self, branches: list[list[Attempt]], logits: torch.Tensor
    ) -> dict[tuple[int, int], list[Attempt]]:
        """The unfinished attempts, by their branch and the token that they took."""
        log_odds = logits.float().log_softmax(-1)
        pause_odds = log_odds[:, [self._vocabulary.full_stop, self._vocabulary.comma]].exp().sum(1).tolist()
        forks: dict[tuple[int, int], list[Attempt]] = {}
        for index, branch in enumerate(branches):
            allowed = branch[0].prompt.rules.allowed_after(branch[0].tokens)
            scores, tokens = (part.cpu() for part in log_odds[index].masked_fill(~allowed, -torch.inf).topk(16))
            for attempt in branch:
                attempt.tokens.append(_draw(scores, tokens, attempt.random))
                attempt.pause_odds.append(pause_odds[index])
                if attempt.tokens[-1] != self._stop:
                    forks.setdefault((index, attempt.tokens[-1]), []).append(attempt)
        return forks


def _draw(scores: torch.Tensor, tokens: torch.Tensor, random: torch.Generator | None) -> int:
    """Sampling as a race, in which each token's luck goes with the token and not with its rank.

    So one seed mostly gives the same words in another precision or on another device, where near ties fall otherwise.
    """
    if random is None:
        return int(tokens[0])
    odds, offset = (scores - scores[0]).exp(), torch.randint(len(_DELAYS), (), generator=random)
    speeds = (odds * (odds >= LEAST_ODDS)) ** (1 / TEMPERATURE)
    delays = _DELAYS[(tokens + offset) % len(_DELAYS)]
    return int(tokens[(speeds / delays).argmax()])
