"""Finding out what a server has, and what it can do. No frame of the user's is sent for this."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.models import AUTOMATIC
from commentary_studio.core.servers import yes_no
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.faults import Busy, Failed, Refused, Unauthorized, options_named_in
from commentary_studio.core.servers.known import title_of
from commentary_studio.core.servers.limits import Limits, published_limits
from commentary_studio.core.servers.wire import LARGEST_SIDE, Body, Completion, Dialect, ModelList, as_data_url

_COLOUR = "What colour is this picture? Answer in one word."
_QUIZ = {
    "Is a mouse larger than a horse?": False,
    "Is ice colder than steam?": True,
    "Does a triangle have three sides?": True,
    "Do fish have feathers?": False,
}
_SWATCH_PIXELS = 128
_USUAL_PARALLEL = 4
_MOST_PARALLEL = 8
_WORD_TOKENS = 16
_MOST_PICTURES = 16
_TEXT_TOKENS = 1500  # The part of a context that is kept for the prompt's words and the answer.
_USUAL_PICTURE_TOKENS = 1024  # For a server that counts none.
_LEAST_COUNTED_SHARE = 0.8  # A prompt that is counted as less of its expected length has been truncated.
_LEAST_QUEUE_SECONDS = 0.1  # Shorter gaps between answers are noise.
_NO_SUCH_MODEL = "commentary-studio-no-such-model"
_SLOW_SIGHT_SECONDS = 1.0
_MOST_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class Abilities:
    dialect: Dialect
    most_pictures: int  # How many frames one request may hold, from 1 to 16.
    has_probabilities: bool
    parallel: int
    takes_lists: bool  # It answers several numbered questions in one request.
    is_slow_to_see: bool  # Each of its slots takes seconds over a new picture, so one picture is kept to one slot.

    def describe(self) -> list[str]:
        frames = (
            "one frame at a time" if self.most_pictures == 1 else f"several frames together, up to {self.most_pictures}"
        )
        requests = "one request at a time" if self.parallel == 1 else f"{self.parallel} requests at a time"
        return [
            f"It sees {frames}.",
            "It says how sure it is."
            if self.has_probabilities
            else "It gives no probabilities, so checks are coarser.",
            f"It takes {requests}.",
            "It answers a list of questions at once." if self.takes_lists else "It is asked one thing in each request.",
        ]


def list_models(client: Client, on_step: Callable[[], None]) -> list[str] | None:
    """None for a server that keeps no list."""
    try:
        listed = _model_list(client, on_step)
    except Refused as refusal:
        if refusal.status in (404, 405):
            return None
        raise
    return [model.id for model in listed.data or ()]


def _model_list(client: Client, on_step: Callable[[], None]) -> ModelList:
    url = f"{client.address.url}/models"
    try:
        return client.get(url, ModelList, on_step)
    except Unauthorized:
        if client.has_key:  # Anthropic takes a bearer key for a chat, but not for this list.
            with suppress(StudioError):
                return client.get(f"{url}?limit=1000", ModelList, on_step, as_anthropic=True)
        raise


def choose_model(client: Client, wanted: str, on_step: Callable[[], None]) -> str:
    """The server's own name for the model. Some servers would answer to any name, with whichever model they have."""
    try:
        listed = list_models(client, on_step)
    except (Unauthorized, Refused):
        if wanted != AUTOMATIC and _serves(client, wanted, on_step):  # A key may be good for chats alone.
            return wanted
        raise
    server = f"The server at {client.address.place}"
    if listed is None:
        if wanted == AUTOMATIC:
            raise StudioError(f"{client.address.url} lists no models. Check the address, and name the model.")
        return wanted
    if not listed:
        raise StudioError(f"{server} has no model. Load one that takes pictures.")
    matching = [name for name in listed if wanted == AUTOMATIC or _short_name(name) == _short_name(wanted)]
    if wanted in listed or len(matching) == 1:
        return wanted if wanted in listed else matching[0]
    if not matching and _serves(client, wanted, on_step):  # Azure's deployments, and aliases, are not listed.
        return wanted
    problem = "has several models" if wanted == AUTOMATIC else f"has no model {wanted!r}"
    more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
    raise StudioError(f"{server} {problem}. Choose from {', '.join(listed[:_MOST_LISTED])}{more}.")


def _serves(client: Client, model: str, on_step: Callable[[], None]) -> bool:
    """Whether the server answers to this name but not to a made-up one, which shows that it goes by the name."""
    try:
        dialect, _ = _negotiate(Dialect(model), client.probe, on_step)
    except Busy:
        raise
    except (Refused, Failed):
        return False
    try:
        client.probe(replace(dialect, model=_NO_SUCH_MODEL).request(_COLOUR, most_tokens=_WORD_TOKENS), on_step)
    except Refused:
        return True
    return False


def _short_name(model: str) -> str:
    return title_of(model).lower().removesuffix(":latest")


def find_abilities(client: Client, model: str, on_step: Callable[[], None]) -> Abilities:
    dialect, blind = _negotiate(Dialect(model), client.complete, on_step)
    quiz = client.complete(
        dialect.request(yes_no.as_list(list(_QUIZ)), most_tokens=yes_no.TOKENS_PER_ANSWER * len(_QUIZ)), on_step
    )
    odds = yes_no.odds_in_list(quiz, len(_QUIZ)) or []
    text_tokens = blind.prompt_tokens if blind.prompt_tokens != quiz.prompt_tokens else None  # Some counts are dummies.
    began = time.monotonic()
    dialect, sighted = _check_sight(client, dialect, text_tokens, on_step)
    sight_seconds = time.monotonic() - began
    limits = published_limits(client, model, on_step)
    return Abilities(
        dialect=dialect,
        most_pictures=_PictureProbe(client, dialect, text_tokens, on_step).most_pictures(limits, sighted),
        has_probabilities="logprobs" in dialect.options and any(token.top_logprobs for token in blind.tokens),
        parallel=min(limits.slots, _MOST_PARALLEL) if limits.slots else _parallel(client, dialect, on_step),
        takes_lists=[each > 0 for each in odds] == list(_QUIZ.values()),
        is_slow_to_see=limits.is_llama_cpp and sight_seconds > _SLOW_SIGHT_SECONDS,
    )


def _negotiate(
    dialect: Dialect,
    send: Callable[[Body, Callable[[], None]], Completion],
    on_step: Callable[[], None],
    pictures: Sequence[str] = (),
) -> tuple[Dialect, Completion]:
    """Asks a question, and gives up options until the server answers it."""
    while True:
        try:
            return dialect, send(dialect.request(_COLOUR, pictures, most_tokens=_WORD_TOKENS, with_odds=True), on_step)
        except Refused as refusal:
            plainer = _plainer(dialect, refusal, may_guess=not pictures)
            if plainer == dialect:
                raise
            dialect = plainer


def _plainer(dialect: Dialect, refusal: Refused, *, may_guess: bool) -> Dialect:
    """Without the options that the refusal names. If it names none, a bad request costs the least useful one."""
    if "max_completion_tokens" in refusal.reason and dialect.limit_name == "max_tokens":
        return replace(dialect, limit_name="max_completion_tokens")
    unwanted = [option for option in options_named_in(refusal.reason) if option in dialect.options]
    if not unwanted and may_guess and refusal.status in (400, 422):
        unwanted = list(dialect.options[:1])
    return replace(dialect, options=tuple(option for option in dialect.options if option not in unwanted))


def _check_sight(
    client: Client, dialect: Dialect, text_tokens: int | None, on_step: Callable[[], None]
) -> tuple[Dialect, Completion]:
    """Some servers drop a picture without a word. Then the prompt is no longer for it, and the answer is a guess."""
    model = f"The model {dialect.model} at {client.address.place}"
    advice = "Choose one that takes pictures. llama.cpp needs the model's --mmproj file for that."
    try:
        dialect, answer = _negotiate(dialect, client.complete, on_step, [_swatch((0, 160, 0))])
    except Refused as refusal:
        raise StudioError(f"{model} takes only text ({refusal.reason or refusal.status}). {advice}") from None
    if answer.is_filtered:
        return dialect, answer
    if text_tokens and answer.prompt_tokens == text_tokens and "green" not in answer.text.lower():
        raise StudioError(f"{model} takes only text: it ignores pictures. {advice}")
    if not answer.text:
        raise StudioError(f"{model} gave an empty answer about a plain picture. Choose another model.")
    return dialect, answer


@dataclass
class _PictureProbe:
    """Finds how many frames one request may hold."""

    client: Client
    dialect: Dialect
    text_tokens: int | None  # The length of the question alone, if the server counts tokens.
    on_step: Callable[[], None]

    def most_pictures(self, limits: Limits, sighted: Completion) -> int:
        """`sighted` is the answer about one swatch."""
        most = _MOST_PICTURES
        if limits.context_tokens:
            # A swatch may cost far fewer tokens than a frame does.
            frame_tokens = self._picture_tokens(self._show(1, LARGEST_SIDE)) or _USUAL_PICTURE_TOKENS
            most = self._fitting(limits.context_tokens, max(frame_tokens, limits.least_picture_tokens))
        if most == 1 or limits.is_llama_cpp:  # It takes any number, and may be slow over each.
            return most
        if not (answer := self._show(most)):
            return self._most_accepted(refused=most)
        return most if limits.context_tokens else self._most_kept(answer, most, sighted)

    def _most_accepted(self, refused: int) -> int:
        """A bisection that begins at two, since a limit of one is the commonest."""
        accepted, count = 1, 2
        while accepted + 1 < refused:
            if self._show(count):
                accepted = count
            else:
                refused = count
            count = (accepted + refused) // 2
        return accepted

    def _most_kept(self, answer: Completion, count: int, sighted: Completion) -> int:
        """A server that truncates a prompt without a word gives its context away in its count of tokens."""
        counted = self._picture_tokens(answer)
        if not counted or counted >= _LEAST_COUNTED_SHARE * count * self._picture_tokens(sighted):
            return count
        each = self._picture_tokens(self._show(2)) // 2  # Some models spend more on a lone picture.
        return count if counted >= _LEAST_COUNTED_SHARE * count * each else self._fitting(counted, each)

    def _fitting(self, context_tokens: int, picture_tokens: int) -> int:
        room = context_tokens - _TEXT_TOKENS - self.client.thinking_allowance(self.dialect.model)
        return max(1, min(_MOST_PICTURES, room // picture_tokens))

    def _picture_tokens(self, answer: Completion | None) -> int:
        """What a request's pictures cost together, or 0 if that is not known."""
        if not (answer and answer.prompt_tokens and self.text_tokens):
            return 0
        return max(0, answer.prompt_tokens - self.text_tokens)

    def _show(self, count: int, side: int = _SWATCH_PIXELS) -> Completion | None:
        """None if the server will not take so many. No two swatches are alike, so that none comes from a cache."""
        swatches = [_swatch((15 * index, 15 * count, 200), side) for index in range(count)]
        try:
            return self.client.probe(self.dialect.request(_COLOUR, swatches, most_tokens=_WORD_TOKENS), self.on_step)
        except (Refused, Failed):  # Ollama answers 500 for a model that takes only one.
            return None


def _parallel(client: Client, dialect: Dialect, on_step: Callable[[], None]) -> int:
    """A server that queues requests answers a burst at even intervals, each about as long as the first wait."""
    seconds = client.time_burst(dialect.request(_COLOUR, most_tokens=_WORD_TOKENS), _USUAL_PARALLEL, on_step)
    if seconds is None:
        return 1
    least_gap = min(later - earlier for earlier, later in pairwise(seconds))
    return 1 if least_gap > max(seconds[0] / 2, _LEAST_QUEUE_SECONDS) else _USUAL_PARALLEL


def _swatch(colour: tuple[int, int, int], side: int = _SWATCH_PIXELS) -> str:
    return as_data_url(np.full((side, side, 3), colour, np.uint8))
