"""How two wordings differ, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

from commentary_studio.core.domain.commentary import UNSPACED_LETTERS

Change = Literal["same", "removed", "added"]

_TOKEN = re.compile(rf"[{UNSPACED_LETTERS}]|[\w'’]+|\s+|.", re.DOTALL)


def difference(old: str, new: str) -> list[tuple[Change, str]]:
    """The pieces that are the same or removed spell `old`. Those that are the same or added spell `new`."""
    before = _TOKEN.findall(old)
    after = _TOKEN.findall(new)
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    pieces: list[tuple[Change, str]] = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        old_text = "".join(before[start:end])
        new_text = "".join(after[new_start:new_end])
        pieces += [("same", new_text)] if kind == "equal" else [("removed", old_text), ("added", new_text)]
    return [(change, text) for change, text in pieces if text]
