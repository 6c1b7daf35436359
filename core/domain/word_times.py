"""When each word of a transcribed line was said."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from commentary_studio.core.domain.commentary import Utterance


class Word(NamedTuple):
    text: str  # With the space before it, in languages that have one.
    start_ms: int
    end_ms: int


def words_of(line: Utterance) -> list[Word]:
    try:
        return [Word(str(text), int(start), int(end)) for text, start, end in line.details.get("words", ())]
    except (TypeError, ValueError):  # Details can come from anyone's JSON.
        return []


def as_details(words: Sequence[Word]) -> dict[str, object]:
    return {"words": [list(word) for word in words]} if words else {}


def text_of(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def line_of(words: Sequence[Word]) -> Utterance:
    text, end_ms = text_of(words), max(words[-1].end_ms, words[0].start_ms + 1)
    return Utterance(words[0].start_ms, end_ms, text, machine_text=text, details=as_details(words))


def places_in(text: str, words: Sequence[Word]) -> list[int]:
    """Where each word starts in `text`, which may have been corrected since."""
    spoken = "".join(word.text for word in words)
    changes = SequenceMatcher(None, _lower(spoken), _lower(text), autojunk=False).get_opcodes()

    def moved(at: int) -> int:
        for _, first, end, new_first, new_end in changes:
            if first <= at < end:
                return new_first + (at - first) * (new_end - new_first) // (end - first)
        return len(text)

    starts = accumulate((len(word.text) for word in words), initial=0)
    return [moved(start + word.text.startswith(" ")) for start, word in zip(starts, words, strict=False)]


def _lower(text: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: letter[0].lower(), text)  # str.lower can change a text's length.
