"""Typed views of JSON mappings that may come from another program or from a later release."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec

_UNREADABLE = msgspec.ValidationError, UnicodeError  # JSON allows half of a surrogate pair, and msgspec does not.


class LenientRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each field of a subclass is named after its key and defaults to None, which means that the key is absent."""

    @classmethod
    def from_mapping(cls, stored: Mapping[str, Any]) -> Self:
        """Unknown keys are ignored, and a value of the wrong type reads as absent."""
        try:
            return msgspec.convert(stored, cls)
        except _UNREADABLE:
            known = {name: stored[name] for name in cls.__struct_fields__ if name in stored}
            return msgspec.convert({name: value for name, value in known.items() if cls._accepts(name, value)}, cls)

    def as_mapping(self) -> dict[str, Any]:
        """The fields that are set, as they will come back from a project or a file."""
        mapping: dict[str, Any] = _with_lists(msgspec.to_builtins(self))
        return mapping

    @classmethod
    def _accepts(cls, name: str, value: object) -> bool:
        try:
            msgspec.convert({name: value}, cls)
        except _UNREADABLE:
            return False
        return True


def _with_lists(value: Any) -> Any:
    """JSON has no tuples, and a list never equals one."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_lists(item) for item in value]
    return value
