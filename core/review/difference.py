"""How two wordings differ, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

Change = Literal["same", "removed", "added"]

_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[\w'’]+|\s+|.", re.DOTALL)


def difference(old: str, new: str) -> list[tuple[Change, str]]:
    """Without what was added the pieces make `old`, and without what was removed, `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    pieces: list[tuple[Change, str]] = []
    for kind, first, end, new_first, new_end in SequenceMatcher(str.isspace, before, after, False).get_opcodes():
        was, now = "".join(before[first:end]), "".join(after[new_first:new_end])
        pieces += [("same", now)] if kind == "equal" else [("removed", was), ("added", now)]
    return [piece for piece in pieces if piece[1]]
