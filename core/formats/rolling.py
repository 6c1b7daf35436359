"""Subtitles that show their words more than once.

Video sites and live television roll them: each cue shows the row before it again. Whisper and karaoke editors repeat a
whole cue for each word that they highlight.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from commentary_studio.core.formats.cues import Cue

_ECHO_MS = 10  # For so long, YouTube shows a finished row alone.
_LARGEST_GAP_MS = 100
_LEAST_ROLLS = 3
_MOST_ROWS = 15  # A television screen has no more.


def unrolled(cues: Sequence[Cue]) -> list[Cue]:
    """Each cue with only its new rows, if the captions roll."""
    carried = [0, *(_rows_carried(earlier, cue) for earlier, cue in pairwise(cues))]
    pairs = list(zip(cues, carried, strict=False))
    has_echo = any(count and cue.end_ms - cue.start_ms == _ECHO_MS for cue, count in pairs)
    rolls = sum(0 < count < len(cue.rows) for cue, count in pairs)
    if not has_echo and rolls < max(_LEAST_ROLLS, len(cues) / 2):
        return list(cues)
    return [replace(cue, rows=cue.rows[count:]) for cue, count in pairs if cue.rows[count:]]


def without_highlights(cues: Iterable[Cue], markup: re.Pattern[str]) -> list[Cue]:
    """Joins the cues that follow one another with no gap, and differ only in their `markup`."""
    joined: list[Cue] = []
    earlier = ""
    for cue in cues:
        text = cue.text
        is_restyled = text != earlier and markup.sub("", text).split() == markup.sub("", earlier).split()
        if joined and is_restyled and cue.start_ms == joined[-1].end_ms <= cue.end_ms:
            joined[-1] = replace(joined[-1], end_ms=cue.end_ms)
        else:
            joined.append(cue)
        earlier = text
    return joined


def _rows_carried(earlier: Cue, cue: Cue) -> int:
    if abs(cue.start_ms - earlier.end_ms) > _LARGEST_GAP_MS:
        return 0
    last, first = ([row.strip() for row in own.rows] for own in (earlier, cue))
    return next((count for count in range(min(len(first), _MOST_ROWS), 0, -1) if last[-count:] == first[:count]), 0)
