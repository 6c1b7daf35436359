"""When each word of a transcribed line was said."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Details, details_of


class Word(NamedTuple):
    text: str  # With the space before it, in languages that have one.
    start_ms: int
    end_ms: int


def words_of(line: Utterance) -> list[Word]:
    stored: Any = details_of(line).words or ()
    try:
        return [Word(str(text), int(start), int(end)) for text, start, end in stored]
    except (TypeError, ValueError):  # Details can come from anyone's JSON.
        return []


def words_as_details(words: Sequence[Word]) -> dict[str, object]:
    return Details(words=list(words) or None).as_mapping()


def text_of(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def line_of(words: Sequence[Word]) -> Utterance:
    text = text_of(words)
    end_ms = max(words[-1].end_ms, words[0].start_ms + 1)
    return Utterance(words[0].start_ms, end_ms, text, machine_text=text, details=words_as_details(words))


def places_in(text: str, words: Sequence[Word]) -> list[int]:
    """Where each word starts in `text`, which may have been corrected since."""
    spoken = "".join(word.text for word in words)
    changes = SequenceMatcher(None, _lower(spoken), _lower(text), autojunk=False).get_opcodes()

    def place_in_text(place: int) -> int:
        for _, start, end, new_start, new_end in changes:
            if start <= place < end:
                return new_start + (place - start) * (new_end - new_start) // (end - start)
        return len(text)

    places = []
    start = 0
    for word in words:
        places.append(place_in_text(start + 1 if word.text.startswith(" ") else start))
        start += len(word.text)
    return places


def _lower(text: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: letter[0].lower(), text)  # str.lower can change a text's length.
