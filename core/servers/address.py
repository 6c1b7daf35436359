"""Where a server is."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from commentary_studio.core.base.errors import StudioError

KEY_VARIABLE = "COMMENTARY_STUDIO_API_KEY"
_EXAMPLE = "http://localhost:8080/v1"


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    place: str  # The host with its port, as users know the server.
    path: str

    @property
    def root(self) -> str:
        return f"{self.scheme}://{self.place}"

    @property
    def url(self) -> str:
        return f"{self.root}{self.path}"

    @property
    def is_encrypted(self) -> bool:
        return self.scheme == "https"

    @property
    def is_this_computer(self) -> bool:
        try:
            number = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return number.is_loopback or number.is_unspecified


def parse_address(text: str) -> Address:
    """Takes an address as servers print it or people type it. No error quotes it, since it may hold a key."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        is_whole = bool(parts.hostname) and parts.port != 0 and text.isprintable() and " " not in text
    except ValueError:
        is_whole = False
    if not is_whole or parts.scheme not in ("http", "https", ""):
        raise StudioError(f"the server's address must be like {_EXAMPLE}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise StudioError(
            "the server's address is stored with each track, so it may hold no password and nothing after a ?. "
            f"Give a key in {KEY_VARIABLE}, or in File ▸ Model Server"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    address = Address(parts.scheme or "http", parts.hostname or "", parts.netloc.lower(), path)
    if not parts.scheme and not address.is_this_computer:
        raise StudioError("the address of a server on another computer must begin with https:// or http://")
    return address
