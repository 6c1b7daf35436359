"""How large and how deep an imported file may be. Each limit is far above any real file."""

import re

import numpy as np

from commentary_studio.core.base.errors import ParseError

LARGEST_BYTES = 200_000_000
DEEPEST = 100
_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def too_deep() -> ParseError:
    return ParseError(f"is nested more than {DEEPEST} levels deep")


def check_brackets(text: str) -> None:
    """Refuses JSON or TOML that is nested too deeply, before a parser recurses into it."""
    outside_strings = _JSON_STRING.sub(b"", text.encode(errors="replace"))
    brackets = np.frombuffer(outside_strings.translate(None, delete=_NOT_BRACKETS), np.uint8)
    steps = np.where(np.isin(brackets, list(b"[{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > DEEPEST:
        raise too_deep()
