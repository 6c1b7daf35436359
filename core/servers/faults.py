"""What can go wrong with a request, in words for the user."""

import re
import time
from email.utils import parsedate_to_datetime

import httpx2

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.servers.address import KEY_VARIABLE, Address

_LONGEST_REASON = 240
_LONGEST_WAIT_SECONDS = 300
_ABOUT_PICTURES = re.compile(r"image|vision|multi-?modal|mmproj", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"support|missing|not an? ", re.IGNORECASE)
_MASKED_KEY = re.compile(r"\S*\*{3,}\S*")  # Some services quote a wrong key's two ends.


class Refused(StudioError):
    """The server will not take this request, however often it is sent."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason  # In the server's own words.


class NotTheApi(StudioError):
    """Something answered, but not in the form that was asked for."""


class Failed(StudioError):
    """The same request may succeed later."""


class Busy(Failed):
    def __init__(self, message: str, wait_seconds: float | None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


def fault_in(response: httpx2.Response, address: Address, key: str) -> StudioError:
    server = f"The server at {address.place}"
    status = response.status_code
    reason = _reason_in(response, key)
    said = f"{status}: {reason}" if reason else str(status)
    if status in (401, 403):
        problem = "did not accept the key" if key else "needs a key"
        return StudioError(
            f"{server} {problem} ({said}). Type it as the Model Server page's Key, or set {KEY_VARIABLE}."
        )
    if response.is_redirect:
        return Refused(f"{server} redirects elsewhere ({status}), and that is never followed.", status, reason)
    if status == 402 or "insufficient_quota" in response.text:
        return StudioError(f"{server} says that the account has no credit left ({said}).")
    if status in (429, 503):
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


def _reason_in(response: httpx2.Response, key: str) -> str:
    try:
        found = response.json()
    except ValueError:
        found = "" if "html" in response.headers.get("content-type", "") else response.text
    if isinstance(found, list) and found:
        found = found[0]
    for field in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    text = str(found).replace(key, "***") if key else str(found)
    return " ".join(_MASKED_KEY.sub("[key]", text).split())[:_LONGEST_REASON].rstrip(".")


def _retry_after(response: httpx2.Response) -> float | None:
    """The header holds either seconds or a date."""
    value = response.headers.get("retry-after", "").strip()
    try:
        seconds = float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
    return max(0, seconds)
