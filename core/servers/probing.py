"""Finding out what a server has, and what it can do. No frame of the user's is sent for this."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.models import AUTOMATIC
from commentary_studio.core.servers import yes_no
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.faults import Failed, Refused
from commentary_studio.core.servers.known import title_of
from commentary_studio.core.servers.wire import Completion, Dialect, ModelList, Slots, as_data_url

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
_THINKING_TOKENS = 2048
_SLOW_SIGHT_SECONDS = 1.0
_MOST_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class Abilities:
    dialect: Dialect
    most_pictures: int  # Of the two that the studio would show together.
    has_probabilities: bool
    parallel: int
    takes_lists: bool  # It answers several numbered questions in one request.
    is_slow_to_see: bool  # Each of its slots takes seconds over a new picture, so one picture is kept to one slot.

    def describe(self) -> list[str]:
        frames = "one frame at a time" if self.most_pictures == 1 else "several frames together"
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
        listed = client.get(f"{client.address.url}/models", ModelList, on_step)
    except Refused as refusal:
        if refusal.status in (404, 405):
            return None
        raise
    return [model.id for model in listed.data or ()]


def choose_model(client: Client, wanted: str, on_step: Callable[[], None]) -> str:
    """The server's own name for the model. Some servers would answer to any name, with whichever model they have."""
    listed = list_models(client, on_step)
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
    problem = "has several models" if wanted == AUTOMATIC else f"has no model {wanted!r}"
    more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
    raise StudioError(f"{server} {problem}. Choose from {', '.join(listed[:_MOST_LISTED])}{more}.")


def _short_name(model: str) -> str:
    return title_of(model).lower().removesuffix(":latest")


def find_abilities(client: Client, model: str, on_step: Callable[[], None]) -> Abilities:
    dialect, blind = _negotiate(client, Dialect(model), on_step)
    quiz = client.complete(
        dialect.request(yes_no.as_list(list(_QUIZ)), most_tokens=yes_no.TOKENS_PER_ANSWER * len(_QUIZ)), on_step
    )
    odds = yes_no.odds_in_list(quiz, len(_QUIZ)) or []
    counts_tokens = blind.prompt_tokens != quiz.prompt_tokens
    began = time.monotonic()
    _check_sight(client, dialect, blind.prompt_tokens if counts_tokens else None, on_step)
    sight_seconds = time.monotonic() - began
    slots = _slots(client, on_step)
    return Abilities(
        dialect=dialect,
        most_pictures=2 if slots or _takes_two_pictures(client, dialect, on_step) else 1,  # llama.cpp always does.
        has_probabilities=any(token.top_logprobs for token in blind.tokens),
        parallel=min(slots, _MOST_PARALLEL) if slots else _parallel(client, dialect, on_step),
        takes_lists=[each > 0 for each in odds] == list(_QUIZ.values()),
        is_slow_to_see=bool(slots) and sight_seconds > _SLOW_SIGHT_SECONDS,
    )


def _negotiate(client: Client, dialect: Dialect, on_step: Callable[[], None]) -> tuple[Dialect, Completion]:
    """Asks a question with no picture, and gives up options until the server answers it."""
    while True:
        try:
            answer = client.complete(dialect.request(_COLOUR, most_tokens=8, with_odds=True), on_step)
        except Refused as refusal:
            plainer = _plainer(dialect, refusal)
            if plainer == dialect:
                raise
            dialect = plainer
            continue
        if answer.text or dialect.thinking_tokens:
            return dialect, answer
        dialect = replace(dialect, thinking_tokens=_THINKING_TOKENS)


def _plainer(dialect: Dialect, refusal: Refused) -> Dialect:
    if refusal.status not in (400, 422):
        return dialect
    if "max_completion_tokens" in refusal.reason and dialect.limit_name == "max_tokens":
        return replace(dialect, limit_name="max_completion_tokens")
    named = [option for option in dialect.options if option in refusal.reason.lower()]
    unwanted = named or dialect.options[:1]
    return replace(dialect, options=tuple(option for option in dialect.options if option not in unwanted))


def _check_sight(client: Client, dialect: Dialect, blind_tokens: int | None, on_step: Callable[[], None]) -> None:
    """Some servers drop a picture without a word. Then the prompt is no longer for it, and the answer is a guess."""
    problem = f"The model {dialect.model} at {client.address.place} takes only text"
    advice = "Choose one that takes pictures. llama.cpp needs the model's --mmproj file for that."
    try:
        answer = client.complete(dialect.request(_COLOUR, [_swatch(0, 160, 0)], most_tokens=8), on_step)
    except Refused as refusal:
        raise StudioError(f"{problem} ({refusal.reason or refusal.status}). {advice}") from None
    if blind_tokens and answer.prompt_tokens == blind_tokens and "green" not in answer.text.lower():
        raise StudioError(f"{problem}: it ignores pictures. {advice}")


def _takes_two_pictures(client: Client, dialect: Dialect, on_step: Callable[[], None]) -> bool:
    try:
        client.complete(dialect.request(_COLOUR, [_swatch(0, 160, 0), _swatch(0, 0, 200)], most_tokens=1), on_step)
    except (Refused, Failed):  # Ollama answers 500 for a model that takes only one.
        return False
    return True


def _slots(client: Client, on_step: Callable[[], None]) -> int | None:
    """Only llama.cpp tells. A hosted service is not asked for a page that it has not got."""
    if client.address.path != "/v1" or client.address.is_encrypted:
        return None
    try:
        return max(1, client.get(f"{client.address.root}/props", Slots, on_step).total_slots)
    except StudioError:
        return None


def _parallel(client: Client, dialect: Dialect, on_step: Callable[[], None]) -> int:
    request = dialect.request(_COLOUR, most_tokens=1)
    return _USUAL_PARALLEL if client.answers_at_once(request, _USUAL_PARALLEL, on_step) else 1


def _swatch(*colour: int) -> str:
    return as_data_url(np.full((_SWATCH_PIXELS, _SWATCH_PIXELS, 3), colour, np.uint8))
