"""What can be commented on live, apart from a file. A stream's address is a secret, and only its host is shown."""

import os
import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from commentary_studio.core.base.errors import StudioError

SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "srt", "udp", "tcp")
_DEVICE = re.compile(r"(camera|screen)(?::(.*))?", re.DOTALL)
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")  # One letter is a Windows drive.


class Region(NamedTuple):
    """A monitor's part of the desktop, in pixels."""

    left: int
    top: int
    width: int
    height: int


class Source(msgspec.Struct, frozen=True):
    kind: Literal["camera", "screen", "stream"]
    number: int | None = None  # A screen without one is the whole desktop.
    url: str = ""
    region: Region | None = None

    def __repr__(self) -> str:
        return f"<{self.title}>"

    @property
    def scheme(self) -> str:
        return self.url.partition("://")[0]

    @property
    def title(self) -> str:
        """For messages, file names and the project."""
        if self.kind == "stream":
            return f"Stream {_host_of(self.url)}".strip()
        return self.kind.title() if self.number is None else f"{self.kind.title()} {self.number}"


def source_named(text: str) -> Source | None:
    """None for the name of a file. A file that is called `screen` is still a file."""
    if _ADDRESS.match(text):
        return stream_at(text)
    device = _DEVICE.fullmatch(text)
    if device is None or os.path.exists(text):  # noqa: PTH110 (a Path raises for a name that is too long)
        return None
    kind, number = device.groups()
    if number is not None and not re.fullmatch("[0-9]{1,3}", number):
        raise StudioError(f"{text}: needs a number after the colon, as in {kind}:0")
    if kind == "camera":
        return Source("camera", int(number or 0))
    return Source("screen", None if number is None else int(number))


def stream_at(text: str) -> Source:
    """No error quotes the address."""
    if not text.strip():
        raise StudioError("No stream's address was given.")
    scheme, separator, rest = text.strip().partition("://")
    if not separator or scheme.lower() not in SCHEMES:
        raise StudioError(f"A stream's address must begin with one of {', '.join(f'{own}://' for own in SCHEMES)}")
    if not rest or re.search(r"[\s\x00-\x1f]", rest):
        raise StudioError("A stream's address needs a host, and may hold no spaces. Write a space as %20.")
    return Source("stream", url=f"{scheme.lower()}://{rest}")


def _host_of(url: str) -> str:
    """Empty if in doubt. A key may be in the path or the query, and a password with a slash passes for a host."""
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 (it raises unless it is a number)
    except ValueError:
        return ""
    is_plain = url.count("@") == parts.netloc.count("@") and re.fullmatch(r"[\w.:-]+", parts.hostname or "")
    return parts.hostname or "" if is_plain else ""
