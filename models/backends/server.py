"""A model behind a server that speaks the OpenAI chat API."""

import re
from collections import Counter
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
_MOST_SLOW_PICTURES = 2  # Contact sheets are quicker to see than the same frames apart.
_LONGEST_LIST = 16  # Of questions in one request.
_FILTERED = "came withheld by the service's content filter"
_CUT_OFF = "came cut off at the server's limit on length"
_EMPTY = "came empty"
_REFUSED = "came as a refusal"
_UNCLEAR = "said neither yes nor no"
_REFUSAL = re.compile(
    r"\W*(as an ai\b|(i['’]m|i am) sorry\W+(but )?i\b|sorry\W+(but )?i\b|i apologi[sz]e"
    r"|i( can ?not| can['’]t| won['’]t|(['’]m| am) (unable|not able) to) "
    r"(help|assist|view|identify|provide|describe|comment|process|analy|see (the|these|any) (image|picture|frame)))",
    re.IGNORECASE,
)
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
        self.lost_answers: Counter[str] = Counter()  # By what became of them.
        self._client = client
        self._abilities: Abilities | None = None

    @property
    def abilities(self) -> Abilities:
        assert self._abilities, "get_to_know() comes first"
        return self._abilities

    def get_to_know(self, on_step: Callable[[], None]) -> None:
        self._abilities = self._abilities or find_abilities(self._client, self.model, on_step)
        self._client.parallel = self.abilities.parallel
        most = self.abilities.most_pictures
        self.most_pictures = min(most, _MOST_SLOW_PICTURES) if self.abilities.is_slow_to_see else most

    def prepare(self, precision: Precision, report: Report) -> str:
        return "the server's"

    def answer(self, prompts: Sequence[Prompt], sampling: Sampling, on_step: Callable[[], None]) -> list[list[str]]:
        """Each draft is a request of its own, since several servers give only one answer to a request."""
        requests = [
            [self._draft(prompt, pictures, sampling, draw) for prompt in group for draw in range(sampling.drafts)]
            for pictures, group in _by_pictures(prompts)
        ]
        completions = iter(self._send(requests, on_step))
        return [[self._text(prompt, next(completions)) for _ in range(sampling.drafts)] for prompt in prompts]

    def weigh(self, prompts: Sequence[Prompt], on_step: Callable[[], None]) -> list[float]:
        groups = _by_pictures(prompts)
        if not self.abilities.takes_lists:
            return self._weigh_singly(groups, on_step)
        lists = [
            (pictures, group[start : start + _LONGEST_LIST])
            for pictures, group in groups
            for start in range(0, len(group), _LONGEST_LIST)
        ]
        requests = [[self._yes_or_no(_as_list(own), pictures, len(own))] for pictures, own in lists]
        odds: list[float] = []
        for (pictures, own), completion in zip(lists, self._send(requests, on_step), strict=True):
            if completion.is_filtered:  # Asking about the same pictures again would be paid for in vain.
                odds += [yes_no.odds_in(completion)] * len(own)
            else:
                odds += yes_no.odds_in_list(completion, len(own)) or self._weigh_singly([(pictures, own)], on_step)
        return odds

    def _weigh_singly(self, groups: list[_Group], on_step: Callable[[], None]) -> list[float]:
        requests = [[self._yes_or_no(own.whole_text, pictures, 1) for own in group] for pictures, group in groups]
        completions = self._send(requests, on_step)
        self.lost_answers.update(_UNCLEAR for own in completions if own.text and not yes_no.is_answered(own))
        return [yes_no.odds_in(completion) for completion in completions]

    def _text(self, prompt: Prompt, completion: Completion) -> str:
        if _REFUSAL.match(completion.text):
            self.lost_answers[_REFUSED] += 1
            return ""
        if completion.is_cut_off and completion.text and prompt.wants_whole_rows:
            self.lost_answers[_CUT_OFF] += 1
        return _with_opening(prompt.opening, prompt.kept_of(completion.text, is_cut_off=completion.is_cut_off))

    def _draft(self, prompt: Prompt, pictures: list[str], sampling: Sampling, draw: int) -> Body:
        # Few servers let a client begin the answer, so the model is asked to.
        text = f'{prompt.whole_text} Answer in one short sentence that begins "{prompt.opening}".'
        return self.abilities.dialect.request(
            text if prompt.opening else prompt.whole_text,
            pictures,
            most_tokens=prompt.most_tokens,
            temperature=_TEMPERATURE if draw or sampling.draws_all else 0,
            seed=sampling.seed + draw,
        )

    def _yes_or_no(self, text: str, pictures: list[str], answers: int) -> Body:
        most_tokens = yes_no.TOKENS_PER_ANSWER * answers + (_PREAMBLE_TOKENS if answers > 1 else 0)
        return self.abilities.dialect.request(text, pictures, most_tokens=most_tokens, with_odds=True)

    def _send(self, requests: list[list[Body]], on_step: Callable[[], None]) -> list[Completion]:
        """`requests` has a list for each picture, or set of pictures."""
        lanes = requests if self.abilities.is_slow_to_see else [[body] for group in requests for body in group]
        completions = [completion for lane in self._client.complete_all(lanes, on_step) for completion in lane]
        self.lost_answers.update(
            _FILTERED if own.is_filtered else _CUT_OFF if own.is_cut_off else _EMPTY
            for own in completions
            if not own.text
        )
        return completions


def _by_pictures(prompts: Sequence[Prompt]) -> list[_Group]:
    runs = [list(run) for _, run in groupby(prompts, key=lambda prompt: (prompt.preamble, *map(id, prompt.pictures)))]
    return [([as_data_url(picture, run[0].largest_side) for picture in run[0].pictures], run) for run in runs]


def _as_list(prompts: list[Prompt]) -> str:
    return yes_no.as_list([prompt.text for prompt in prompts], prompts[0].preamble)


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
