"""How two wordings differ, word by word."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from commentary_studio.core.domain.commentary import UNSPACED_LETTERS

Change = Literal["same", "removed", "added"]

_TOKEN = re.compile(rf"[{UNSPACED_LETTERS}]|[\w'’]+|\S")


def difference(old: str, new: str) -> list[tuple[Change, str]]:
    """The pieces that are the same or removed spell `old`. Those that are the same or added spell `new`."""
    before, after = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    # Spaces take no part in the matching. As junk they would cut every match to one word, and a stray "the" would win.
    matcher = SequenceMatcher(None, [token[0] for token in before], [token[0] for token in after], autojunk=False)
    pieces: list[tuple[Change, str]] = []
    old_end = new_end = 0
    for old_index, new_index, count in matcher.get_matching_blocks():
        for was, now in zip(before[old_index : old_index + count], after[new_index : new_index + count], strict=True):
            pieces += [*_between_matches(old[old_end : was.start()], new[new_end : now.start()]), ("same", now[0])]
            old_end, new_end = was.end(), now.end()
    pieces += _between_matches(old[old_end:], new[new_end:])
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return [(change, "".join(text for _, text in run)) for change, run in runs]


def _between_matches(old: str, new: str) -> list[tuple[Change, str]]:
    """A space that both begin or end with is no part of the change."""
    if old == new:
        return [("same", new)]
    lead = " " if old.startswith(" ") and new.startswith(" ") else ""
    old, new = old.removeprefix(lead), new.removeprefix(lead)
    tail = " " if old.endswith(" ") and new.endswith(" ") else ""
    old, new = old.removesuffix(tail), new.removesuffix(tail)
    return [("same", lead), ("removed", old), ("added", new), ("same", tail)]
