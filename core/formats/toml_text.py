"""TOML from users' files, within the limits."""

import re
import tomllib
from typing import Any

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.formats.limits import DEEPEST, LARGEST_SETTINGS_BYTES, check_brackets, too_deep, too_large

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|'{3}(?:[^']++|'(?!''))*+'{0,5}|"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?|#[^\n]*+''',
    re.DOTALL,
)
_HEADER = re.compile(r"\s*\[\[?[^\[\],=]*\]\]?\s*")


def load_toml(text: str) -> dict[str, Any]:
    """Raises a `ParseError` past a limit, and a `ValueError` that names the line if it is not TOML."""
    if len(text) > LARGEST_SETTINGS_BYTES:
        raise too_large(LARGEST_SETTINGS_BYTES, "settings")
    _check_depth(_STRING_OR_COMMENT.sub(lambda found: "" if found[0].startswith("#") else "s", text))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except ValueError as error:  # Python converts no more than 4,300 digits.
        raise ParseError("holds a number with thousands of digits") from error


def _check_depth(bare: str) -> None:
    """Each dot of a key is a level too, and the parser's memory grows with the square of their number."""
    check_brackets(bare)
    table_depth = 0
    for row in bare.split("\n"):
        dots = max(key.count(".") for key in re.split(r"[=,]", row))
        if is_header := _HEADER.fullmatch(row) is not None:
            table_depth = dots + 1
        if table_depth + (0 if is_header else dots) > DEEPEST:
            raise too_deep()
