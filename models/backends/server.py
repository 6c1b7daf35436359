"""A model behind a server that speaks the OpenAI chat API."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.servers import yes_no
from commentary_studio.core.servers.address import Address
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.keys import key_for
from commentary_studio.core.servers.probing import Abilities, choose_model, find_abilities
from commentary_studio.core.servers.wire import Body, Completion, as_data_url
from commentary_studio.models.backends.base import Sampling
from commentary_studio.models.backends.chat import ChatBackend, Prompt

_TEMPERATURE = 0.7
_PREAMBLE_TOKENS = 16  # For a "Here are the answers:" before a list.
_LONGEST_LIST = 16  # Of questions in one request.
_SUBJECT_AND_VERB = re.compile(
    r"^(the|an?|he|she|they|it|someone|in)\b.{0,50}?\b(is|are|appears to be) ", re.IGNORECASE
)

_Group = tuple[list[str], list[Prompt]]  # Encoded pictures, and the prompts in a row that are about them.


def connect(address: Address, wanted_model: str, report: Report, *, withholds_key: bool = False) -> "ServerBackend":
    """Each job asks the server for its models, but what a model can do is found out only once."""

    def on_step() -> None:
        report(Progress("load", f"Asking {address.place} what it can do"))

    client = _client_for(address, key_for(address, withholds_key=withholds_key))
    backend = _backend_for(client, choose_model(client, wanted_model, on_step))
    backend.get_to_know(on_step)
    return backend


@lru_cache(maxsize=4)
def _client_for(address: Address, key: str) -> Client:
    return Client(address, key)


@lru_cache(maxsize=8)
def _backend_for(client: Client, model: str) -> "ServerBackend":
    return ServerBackend(client, model)


class ServerBackend(ChatBackend):
    def __init__(self, client: Client, model: str) -> None:
        self.model = model
        self._client = client
        self._abilities: Abilities | None = None

    @property
    def abilities(self) -> Abilities:
        assert self._abilities, "get_to_know() comes first"
        return self._abilities

    def get_to_know(self, on_step: Callable[[], None]) -> None:
        self._abilities = self._abilities or find_abilities(self._client, self.model, on_step)
        self._client.parallel = self.abilities.parallel
        self.most_pictures = self.abilities.most_pictures

    def prepare(self, precision: Precision, report: Report) -> str:
        return "the server's"

    def answer(self, prompts: Sequence[Prompt], sampling: Sampling, on_step: Callable[[], None]) -> list[list[str]]:
        """Each draft is a request of its own, since several servers give only one answer to a request."""
        requests = [
            [self._draft(prompt, pictures, sampling, draw) for prompt in group for draw in range(sampling.drafts)]
            for pictures, group in _by_pictures(prompts)
        ]
        texts = (completion.text for completion in self._send(requests, on_step))
        return [[_with_opening(prompt.opening, next(texts)) for _ in range(sampling.drafts)] for prompt in prompts]

    def weigh(self, prompts: Sequence[Prompt], on_step: Callable[[], None]) -> list[float]:
        groups = _by_pictures(prompts)
        if not self.abilities.takes_lists:
            return self._weigh_singly(groups, on_step)
        lists = [
            (pictures, group[start : start + _LONGEST_LIST])
            for pictures, group in groups
            for start in range(0, len(group), _LONGEST_LIST)
        ]
        requests = [[self._yes_or_no(yes_no.as_list(_texts(own)), pictures, len(own))] for pictures, own in lists]
        odds: list[float] = []
        for (pictures, own), completion in zip(lists, self._send(requests, on_step), strict=True):
            odds += yes_no.odds_in_list(completion, len(own)) or self._weigh_singly([(pictures, own)], on_step)
        return odds

    def _weigh_singly(self, groups: list[_Group], on_step: Callable[[], None]) -> list[float]:
        requests = [[self._yes_or_no(text, pictures, 1) for text in _texts(group)] for pictures, group in groups]
        return [yes_no.odds_in(completion) for completion in self._send(requests, on_step)]

    def _draft(self, prompt: Prompt, pictures: list[str], sampling: Sampling, draw: int) -> Body:
        # Few servers let a client begin the answer, so the model is asked to.
        text = f'{prompt.text} Answer in one short sentence that begins "{prompt.opening}".'
        return self.abilities.dialect.request(
            text if prompt.opening else prompt.text,
            pictures,
            most_tokens=prompt.most_tokens,
            temperature=_TEMPERATURE if draw else 0,
            seed=sampling.seed + draw,
        )

    def _yes_or_no(self, text: str, pictures: list[str], answers: int) -> Body:
        most_tokens = yes_no.TOKENS_PER_ANSWER * answers + (_PREAMBLE_TOKENS if answers > 1 else 0)
        return self.abilities.dialect.request(text, pictures, most_tokens=most_tokens, with_odds=True)

    def _send(self, requests: list[list[Body]], on_step: Callable[[], None]) -> list[Completion]:
        """`requests` has a list for each picture, or set of pictures."""
        lanes = requests if self.abilities.is_slow_to_see else [[body] for group in requests for body in group]
        return [completion for lane in self._client.complete_all(lanes, on_step) for completion in lane]


def _by_pictures(prompts: Sequence[Prompt]) -> list[_Group]:
    runs = [list(run) for _, run in groupby(prompts, key=lambda prompt: tuple(map(id, prompt.pictures)))]
    return [([as_data_url(picture) for picture in run[0].pictures], run) for run in runs]


def _texts(prompts: list[Prompt]) -> list[str]:
    return [prompt.text for prompt in prompts]


def _with_opening(opening: str, answer: str) -> str:
    """An opening ends in "is". A model may put its own subject before that, or answer with only what follows."""
    if not opening:
        return answer
    answer = answer.strip('"“” ')
    if not answer or answer.startswith(opening):
        return answer
    if found := _SUBJECT_AND_VERB.match(answer):
        return f"{opening} {answer[found.end() :]}"
    return f"{opening} {answer[0].lower()}{answer[1:]}"
