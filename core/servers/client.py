"""Requests to one server: several at a time, tried again when that may help, and dropped when the job is cancelled."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import httpx2
import msgspec
import tenacity

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.servers.address import Address
from commentary_studio.core.servers.faults import Busy, Failed, NotTheApi, Refused, Unanswered, fault_in, fault_of
from commentary_studio.core.servers.wire import Body, Completion, with_more_tokens

_Result = TypeVar("_Result")

PATIENCE_SECONDS = 180.0  # A server may have to load its model first.
FIRST_WAIT_SECONDS = 0.5  # Each later wait is twice as long.
_CONNECT_SECONDS = 10.0
_TRIES = 4
_TRIES_WHEN_BUSY = 8
_STEP_SECONDS = 0.1
_THINKING_ALLOWANCES = (0, 2048, 8192)  # In tokens, on top of an answer's own limit.
_MOST_EMPTY_ANSWERS = 8  # In a row. A small model gives one now and then.
_ANTHROPIC_VERSION = "2023-06-01"


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Requests run on a thread of their own, so that they go on while the job's thread reports progress."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="server requests", daemon=True).start()
    return loop


class Client:
    """Its methods block. They call `on_step` while they wait, and hang up on the server if that raises."""

    def __init__(self, address: Address, key: str) -> None:
        self.address = address
        self.parallel = 1  # How many requests may be in flight. It falls when the server says that it is busy.
        self._key = key
        self._allowances: dict[str, int] = {}
        self._empty_answers = 0
        self._in_flight = 0
        self._turn = asyncio.Condition()
        self._quiet_until = 0.0
        self._http = httpx2.AsyncClient(
            headers={"Content-Type": "application/json"},
            timeout=httpx2.Timeout(PATIENCE_SECONDS, connect=_CONNECT_SECONDS),
            trust_env=not address.is_this_computer,  # Frames for this computer must not go round by a proxy.
        )

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def thinking_allowance(self, model: str) -> int:
        """The tokens that are added to each request's limit, because this model has been found to think first."""
        return self._allowances.get(model, 0)

    def get(self, url: str, kind: type[_Result], on_step: Callable[[], None], *, as_anthropic: bool = False) -> _Result:
        """`as_anthropic` gives the key in the headers of Anthropic's own API, and not as a bearer token."""
        headers = {"x-api-key": self._key, "anthropic-version": _ANTHROPIC_VERSION} if as_anthropic else None
        return _wait_for(self._with_retries(lambda: self._send(url, None, kind, headers)), on_step)

    def complete(self, body: Body, on_step: Callable[[], None]) -> Completion:
        return self.complete_all([[body]], on_step)[0][0]

    def complete_all(self, lanes: Sequence[Sequence[Body]], on_step: Callable[[], None]) -> list[list[Completion]]:
        """Lanes run side by side, and the requests of one lane in turn. A filtered answer is returned, with no text."""
        return _wait_for(self._run_lanes(lanes), on_step)

    def probe(self, body: Body, on_step: Callable[[], None]) -> Completion:
        """Shows whether the server takes a request. No tokens are spent on thinking, so the answer may be empty."""
        return _wait_for(self._with_retries(lambda: self._chat(body)), on_step)

    def time_burst(self, body: Body, count: int, on_step: Callable[[], None]) -> list[float] | None:
        """Sends `count` requests together. Returns the seconds to each answer, in order, or None if any failed."""

        async def timed() -> float:
            began = time.monotonic()
            await self._chat(body)
            return time.monotonic() - began

        async def burst() -> list[float] | None:
            outcomes = await asyncio.gather(*(timed() for _ in range(count)), return_exceptions=True)
            seconds = sorted(outcome for outcome in outcomes if isinstance(outcome, float))
            return seconds if len(seconds) == count else None

        return _wait_for(burst(), on_step)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._http.aclose(), _loop())

    async def _run_lanes(self, lanes: Sequence[Sequence[Body]]) -> list[list[Completion]]:
        async def in_turn(lane: Sequence[Body]) -> list[Completion]:
            return [self._unless_silent(await self._answer(body)) for body in lane]

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(in_turn(lane)) for lane in lanes]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _answer(self, body: Body) -> Completion:
        """Asks again with more tokens while thinking uses them up, and remembers the allowance that was enough."""
        model = body["model"]
        problem = f"The model {model} at {self.address.place} used all its tokens on thinking, and gave no answer"
        advice = "Choose a model that does not think first, or give the server a larger context."
        known = self.thinking_allowance(model)
        for allowance in (size for size in _THINKING_ALLOWANCES if size >= known):
            try:
                completion = await self._with_retries(partial(self._chat, with_more_tokens(body, allowance)))
            except Refused as refusal:
                if allowance == known:
                    raise
                raise StudioError(f"{problem}. It was refused more ({refusal.reason}). {advice}") from None
            if not (completion.is_cut_off and (not completion.text or completion.thinking_tokens > allowance)):
                break
        if completion.is_cut_off and not completion.text and not completion.is_filtered:
            raise StudioError(f"{problem}, even with {allowance:,} more. {advice}")
        self._allowances[model] = max(allowance, self.thinking_allowance(model))
        return completion

    def _unless_silent(self, completion: Completion) -> Completion:
        self._empty_answers = 0 if completion.text or completion.is_filtered else self._empty_answers + 1
        if self._empty_answers >= _MOST_EMPTY_ANSWERS:
            self._empty_answers = 0
            raise StudioError(f"The model at {self.address.place} keeps giving empty answers. Choose another model.")
        return completion

    async def _chat(self, body: Body) -> Completion:
        try:
            return await self._send(f"{self.address.url}/chat/completions", body, Completion)
        except Unanswered as unanswered:
            return Completion.empty(unanswered.finish_reason)

    async def _with_retries(self, send: Callable[[], Awaitable[_Result]]) -> _Result:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Failed),
            wait=tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS),
            stop=_has_tried_enough,
            reraise=True,
        )
        return await retrying(self._when_free, send)

    async def _when_free(self, send: Callable[[], Awaitable[_Result]]) -> _Result:
        async with self._turn:
            await self._turn.wait_for(lambda: self._in_flight < self.parallel)
            self._in_flight += 1
        try:
            while (left := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(left)
            return await send()
        except Busy as busy:
            self.parallel = max(1, self.parallel - 1)
            self._quiet_until = max(self._quiet_until, time.monotonic() + (busy.wait_seconds or 0))
            raise
        finally:
            self._in_flight -= 1
            async with self._turn:
                self._turn.notify_all()

    async def _send(
        self, url: str, body: Body | None, kind: type[_Result], headers: dict[str, str] | None = None
    ) -> _Result:
        headers = headers or ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        content = msgspec.json.encode(body) if body else None
        try:
            response = await self._http.request("POST" if body else "GET", url, content=content, headers=headers)
        except httpx2.RequestError as error:
            raise fault_of(error, self.address, PATIENCE_SECONDS) from None
        if fault := fault_in(response, self.address, self._key):
            raise fault
        try:
            return msgspec.json.decode(response.content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise NotTheApi(
                f"{url} does not answer as the OpenAI chat API does. Such an address usually ends in /v1."
            ) from None


def _has_tried_enough(state: tenacity.RetryCallState) -> bool:
    is_busy = state.outcome is not None and isinstance(state.outcome.exception(), Busy)
    return state.attempt_number >= (_TRIES_WHEN_BUSY if is_busy else _TRIES)


def _wait_for(work: Coroutine[Any, Any, _Result], on_step: Callable[[], None]) -> _Result:
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        on_step()
        while not concurrent.futures.wait([future], _STEP_SECONDS).done:
            on_step()
        return future.result()
    finally:
        future.cancel()
