"""Several sentences for each of a batch of prompts, with each prompt computed once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from commentary_studio.models.utterance.vocabulary import Rules, Vocabulary

MOST_TOKENS = 20
_TEMPERATURE = 0.8
_LEAST_ODDS = 0.15  # A sampled token is at least this likely beside the best one: the tail is where it invents.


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
        decoder: Any,
        head: Any,
        vocabulary: Vocabulary,
        *,
        stop: int | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> None:
        self._stop, self._most_tokens = vocabulary.full_stop if stop is None else stop, most_tokens
        self._decoder, self._head, self._vocabulary = decoder, head, vocabulary
        self._prompts: list[Prompt] = []
        self._cache: Any = None
        self._last_states: list[torch.Tensor] = []

    @torch.inference_mode()
    def add(self, prompt: Prompt) -> None:
        output = self._decoder(inputs_embeds=prompt.embeddings[None], use_cache=True)
        if self._cache is None:
            self._cache = output.cache
        else:
            for index, layer in enumerate(output.cache.layers):
                self._cache.update(layer.keys, layer.values, index)
        self._prompts.append(prompt)
        self._last_states.append(output.last_hidden_state[0, -1])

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
        states = torch.stack(self._last_states)  # (branches, width)
        sizes = [len(prompt.embeddings) for prompt in self._prompts]
        sees = torch.eye(len(sizes), dtype=torch.bool).repeat_interleave(torch.tensor(sizes), 1).to(states.device)
        branches = attempts
        for step in range(1, self._most_tokens + 1):
            forks = self._choose_tokens(branches, states)
            if not forks or step == self._most_tokens:
                break
            on_step(step / self._most_tokens)
            parents, tokens = torch.tensor(list(forks), device=states.device).unbind(1)
            branches = list(forks.values())
            sees = torch.cat([sees[parents], torch.eye(len(forks), dtype=torch.bool, device=states.device)], 1)
            states = self._advance(tokens, sees)
        return attempts

    def _choose_tokens(
        self, branches: list[list[Attempt]], states: torch.Tensor
    ) -> dict[tuple[int, int], list[Attempt]]:
        """The unfinished attempts, by their branch and the token that they took."""
        log_odds = self._head(states).float().log_softmax(-1)  # (branches, vocabulary)
        pause_odds = log_odds[:, [self._vocabulary.full_stop, self._vocabulary.comma]].exp().sum(1).tolist()
        forks: dict[tuple[int, int], list[Attempt]] = {}
        for index, branch in enumerate(branches):
            allowed = branch[0].prompt.rules.allowed_after(branch[0].tokens)
            scores, tokens = (part.cpu() for part in log_odds[index].masked_fill(~allowed, -torch.inf).topk(16))
            for attempt in branch:
                attempt.tokens.append(int(tokens[_draw(scores, attempt.random)]))
                attempt.pause_odds.append(pause_odds[index])
                if attempt.tokens[-1] != self._stop:
                    forks.setdefault((index, attempt.tokens[-1]), []).append(attempt)
        return forks

    def _advance(self, tokens: torch.Tensor, sees: torch.Tensor) -> Any:
        """`sees` is (branches, sequence)."""
        mask = torch.zeros_like(sees, dtype=self._decoder.dtype).masked_fill(~sees, -torch.inf)
        positions = sees.sum(1) - 1
        return self._decoder(
            input_ids=tokens[None],
            attention_mask=mask[None, None],
            position_ids=positions[None],
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state[0]


def _draw(scores: torch.Tensor, random: torch.Generator | None) -> int:
    if random is None:
        return 0
    odds = (scores - scores[0]).exp()
    return int(torch.multinomial((odds * (odds >= _LEAST_ODDS)) ** (1 / _TEMPERATURE), 1, generator=random))
