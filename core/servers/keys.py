"""Servers' keys. They live in the environment, the system's keyring or memory, and are never written anywhere else."""

import os
from contextlib import suppress

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.jobs.messages import Message
from commentary_studio.core.servers.address import KEY_VARIABLE, Address

_SERVICE = "Commentary Studio"
entered_keys: dict[str, str] = {}  # Typed since the program started, by each server's root.


class KeysEntered(Message, frozen=True):
    """Hands `entered_keys` to the model worker through its pipe, where no other program can see them."""

    keys: dict[str, str]


def key_for(address: Address, *, withholds_key: bool = False) -> str:
    """Empty if there is none. The other keys were each given for one server, but the environment's was not."""
    general = "" if withholds_key else os.environ.get(KEY_VARIABLE)
    return checked_key(entered_keys.get(address.root) or general or _stored_key(address))


def checked_key(key: str) -> str:
    """A key that cannot go in a header is refused here, because the HTTP library's error would quote it."""
    key = key.strip()
    if not all("!" <= character <= "~" for character in key):
        raise StudioError("The server's key has a space or a letter that no key has. Copy it again.")
    return key


def keep_key(address: Address, key: str) -> bool:
    """Returns False if the system has no keyring, in which case the key lasts until the program ends."""
    import keyring

    entered_keys[address.root] = key
    try:
        keyring.set_password(_SERVICE, address.root, key)
    except keyring.errors.KeyringError:
        return False
    return True


def forget_key(address: Address) -> None:
    import keyring

    entered_keys.pop(address.root, None)
    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(_SERVICE, address.root)


def _stored_key(address: Address) -> str:
    import keyring  # It searches the system for keyrings, which a job with no server is spared.

    try:
        return keyring.get_password(_SERVICE, address.root) or ""
    except keyring.errors.KeyringError:
        return ""
