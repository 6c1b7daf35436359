"""What can go wrong with a request, in words for the user."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.servers.address import KEY_VARIABLE, Address
from commentary_studio.core.servers.wire import OPTIONS

_LONGEST_REASON = 240
_LONGEST_WAIT_SECONDS = 300
_ABOUT_PICTURES = re.compile(r"image|vision|multi-?modal|mmproj", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"support|missing|not an? ", re.IGNORECASE)
_ABOUT_KEYS = re.compile(r"key|credential|authenticat|authoriz|\btoken\b", re.IGNORECASE)
_FILTERED = re.compile(r"content[_ ](filter|policy|management policy)|flagged|prohibited_content", re.IGNORECASE)
_OUT_OF_TOKENS = re.compile(r"(max_\w*tokens|output limit).{0,30} reached", re.IGNORECASE)
_CACHE_IS_FULL = "context size has been exceeded"  # llama.cpp's slots may share one context.
_MASKED_KEY = re.compile(r"\S*\*{3,}\S*")  # Some services quote a wrong key's two ends.


class Refused(StudioError):
    """The server will not take this request, however often it is sent."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason  # In the server's own words.


class Unanswered(Refused):
    """An error status for what other services report as an empty answer with this `finish_reason`."""

    def __init__(self, message: str, status: int, reason: str, finish_reason: str) -> None:
        super().__init__(message, status, reason)
        self.finish_reason = finish_reason


class Unauthorized(StudioError):
    """The key is missing or was not accepted."""


class NotTheApi(StudioError):
    """Something answered, but not in the form that was asked for."""


class Failed(StudioError):
    """The same request may succeed later."""


class Busy(Failed):
    def __init__(self, message: str, wait_seconds: float | None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


def fault_in(response: httpx2.Response, address: Address, key: str) -> StudioError | None:
    """None for a reply that holds no error."""
    server = f"The server at {address.place}"
    status = response.status_code
    error = _error_in(response)
    if response.is_success:
        if not error:
            return None
        status = _status_of(error)
    reason = _without_key(_reason_in(error), key)
    said = f"{status}: {reason}" if reason else str(status)
    if status in (400, 403, 422) and _FILTERED.search(str(error)):
        return Unanswered(f"{server} withheld its answer ({said}).", status, reason, "content_filter")
    if status == 400 and _OUT_OF_TOKENS.search(reason):
        return Unanswered(f"{server} ran out of tokens ({said}).", status, reason, "length")
    if status == 401 or (status == 403 and _is_about_the_key(reason, key)):
        problem = "did not accept the key" if key else "needs a key"
        return Unauthorized(
            f"{server} {problem} ({said}). Type it as the Model Server page's Key, or set {KEY_VARIABLE}."
        )
    if response.is_redirect:
        return Refused(f"{server} redirects elsewhere ({status}), and that is never followed.", status, reason)
    if status == 402 or "insufficient_quota" in str(error):
        return StudioError(f"{server} says that the account has no credit left ({said}).")
    if status in (429, 503, 529) or (status == 500 and _CACHE_IS_FULL in reason.lower()):
        wait_seconds = _retry_after(response)
        if wait_seconds and wait_seconds > _LONGEST_WAIT_SECONDS:
            return StudioError(f"{server} asks for a wait of {wait_seconds / 60:.0f} minutes ({said}). Try again then.")
        return Busy(f"{server} stayed too busy to answer ({said}).", wait_seconds)
    takes_no_pictures = _ABOUT_PICTURES.search(reason) and _UNSUPPORTED.search(reason)  # llama.cpp says so with a 500.
    if (status >= 500 and not takes_no_pictures) or status == 408:
        return Failed(f"{server} keeps failing ({said}).")
    return Refused(f"{server} refused a request ({said}).", status, reason)


def fault_of(error: httpx2.RequestError, address: Address, patience_seconds: float) -> Failed:
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        cause = str(error) or "it timed out"
        return Failed(f"No server answers at {address.url} ({cause}). It has stopped, or the address is wrong.")
    if isinstance(error, httpx2.TimeoutException):
        return Failed(f"The server at {address.place} gave no answer within {patience_seconds:g} s.")
    return Failed(f"The server at {address.place} broke off its answer ({type(error).__name__}). It may have stopped.")


def options_named_in(reason: str) -> list[str]:
    return [option for option in OPTIONS if option in reason.lower()]


def _is_about_the_key(reason: str, key: str) -> bool:
    """A 403 may instead forbid an option, a model or a region to a key that is good."""
    return not options_named_in(reason) and (not key or not reason or bool(_ABOUT_KEYS.search(reason)))


def _error_in(response: httpx2.Response) -> Any:
    """A gateway that has already sent 200 puts its provider's error in the body, or in the choice."""
    try:
        found = response.json()
    except ValueError:
        return "" if response.is_success or "html" in response.headers.get("content-type", "") else response.text
    if isinstance(found, list) and found:
        found = found[0]
    match found:
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return "the model failed while it answered"
    return "" if response.is_success else found


def _status_of(error: Any) -> int:
    """For an error that came with 200. One with no status of its own counts as a gateway's failure."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    return 400 if _FILTERED.search(str(error)) else 502


def _reason_in(error: Any) -> str:
    """The innermost message. A gateway's own says only that its provider failed, whose reply is in `raw`."""
    match error:
        case {"metadata": {"raw": raw}} if raw:
            with suppress(ValueError, TypeError):
                raw = json.loads(raw)
            return _reason_in(raw)
        case [first, *_]:
            return _reason_in(first)
        case dict():
            for field in ("error", "detail", "message"):
                if error.get(field):
                    return _reason_in(error[field])
            return "" if "message" in error else str(error or "")
    return str(error or "")


def _without_key(reason: str, key: str) -> str:
    text = reason.replace(key, "***") if key else reason
    return " ".join(_MASKED_KEY.sub("[key]", text).split())[:_LONGEST_REASON].rstrip(".")


def _retry_after(response: httpx2.Response) -> float | None:
    """The header holds either seconds or a date."""
    value = response.headers.get("retry-after", "").strip()
    try:
        seconds = float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
    return max(0, seconds)
