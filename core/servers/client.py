"""Requests to one server: several at a time, tried again when that may help, and dropped when the job is cancelled."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from functools import cache
from typing import Any, TypeVar

import httpx2
import msgspec
import tenacity

from commentary_studio.core.servers.address import Address
from commentary_studio.core.servers.faults import Busy, Failed, NotTheApi, fault_in, fault_of
from commentary_studio.core.servers.wire import Body, Completion

_Result = TypeVar("_Result")

PATIENCE_SECONDS = 180.0  # A server may have to load its model first.
FIRST_WAIT_SECONDS = 0.5  # Each later wait is twice as long.
_CONNECT_SECONDS = 10.0
_TRIES = 4
_TRIES_WHEN_BUSY = 8
_STEP_SECONDS = 0.1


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
        self._in_flight = 0
        self._turn = asyncio.Condition()
        self._quiet_until = 0.0
        self._http = httpx2.AsyncClient(
            headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx2.Timeout(PATIENCE_SECONDS, connect=_CONNECT_SECONDS),
            trust_env=not address.is_this_computer,  # Frames for this computer must not go round by a proxy.
        )

    def get(self, url: str, kind: type[_Result], on_step: Callable[[], None]) -> _Result:
        return _wait_for(self._with_retries(url, None, kind), on_step)

    def complete(self, body: Body, on_step: Callable[[], None]) -> Completion:
        return self.complete_all([[body]], on_step)[0][0]

    def complete_all(self, lanes: Sequence[Sequence[Body]], on_step: Callable[[], None]) -> list[list[Completion]]:
        """Lanes run side by side, and the requests of one lane in turn."""
        return _wait_for(self._run_lanes(lanes), on_step)

    def answers_at_once(self, body: Body, count: int, on_step: Callable[[], None]) -> bool:
        """Whether the server takes so many requests together."""

        async def burst() -> bool:
            sent = (self._send(self._chat_url, body, Completion) for _ in range(count))
            return not any(isinstance(each, Exception) for each in await asyncio.gather(*sent, return_exceptions=True))

        return _wait_for(burst(), on_step)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._http.aclose(), _loop())

    @property
    def _chat_url(self) -> str:
        return f"{self.address.url}/chat/completions"

    async def _run_lanes(self, lanes: Sequence[Sequence[Body]]) -> list[list[Completion]]:
        async def in_turn(lane: Sequence[Body]) -> list[Completion]:
            return [await self._with_retries(self._chat_url, body, Completion) for body in lane]

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(in_turn(lane)) for lane in lanes]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _with_retries(self, url: str, body: Body | None, kind: type[_Result]) -> _Result:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Failed),
            wait=tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS),
            stop=_has_tried_enough,
            reraise=True,
        )
        return await retrying(self._when_free, url, body, kind)

    async def _when_free(self, url: str, body: Body | None, kind: type[_Result]) -> _Result:
        async with self._turn:
            await self._turn.wait_for(lambda: self._in_flight < self.parallel)
            self._in_flight += 1
        try:
            while (left := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(left)
            return await self._send(url, body, kind)
        except Busy as busy:
            self.parallel = max(1, self.parallel - 1)
            self._quiet_until = max(self._quiet_until, time.monotonic() + (busy.wait_seconds or 0))
            raise
        finally:
            self._in_flight -= 1
            async with self._turn:
                self._turn.notify_all()

    async def _send(self, url: str, body: Body | None, kind: type[_Result]) -> _Result:
        content = msgspec.json.encode(body) if body else None
        try:
            response = await self._http.request("POST" if body else "GET", url, content=content)
        except httpx2.RequestError as error:
            raise fault_of(error, self.address, PATIENCE_SECONDS) from None
        if not response.is_success:
            raise fault_in(response, self.address, self._key)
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
