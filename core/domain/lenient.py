"""Typed views of JSON mappings that may come from another program or from a later release."""

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any, Self

import msgspec

_UNREADABLE = msgspec.ValidationError, UnicodeError  # JSON allows half of a surrogate pair, and msgspec does not.


class LenientRecord(msgspec.Struct, frozen=True):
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
        fields = msgspec.structs.asdict(self)
        return {name: _as_json(value) for name, value in fields.items() if value is not None}

    @classmethod
    def _accepts(cls, name: str, value: object) -> bool:
        try:
            msgspec.convert({name: value}, cls)
        except _UNREADABLE:
            return False
        return True


def _as_json(value: Any) -> Any:
    """A copy in dicts and lists. JSON has no tuples, and a list never equals one."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    return _as_json(asdict(value)) if is_dataclass(value) and not isinstance(value, type) else value
