"""Anyone's line, as statements that can be checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Statement, sentence
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.pipeline.check.names import Name

_MOST_SENTENCES, _LONGEST = 4, 300
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+")
_LEADING_FILLER = re.compile(r"^((and|so|well|oh|ok|okay|now|then|here|next|finally)\b,? )+", re.IGNORECASE)
_LEAD_IN = re.compile(r"^(we (can |also )?(see|have)|over to|cut to) ", re.IGNORECASE)
_CONTRACTION = re.compile(r"\b(he|she|it|they)['’](s|re)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    text: str  # With each name replaced by what the model can see: "a woman" for Ana.
    statement: Statement | None  # None if it cannot be taken apart, and must be judged whole.


def read_line(text: str, names: Sequence[Name]) -> list[Reading]:
    for name in names:
        text = re.sub(rf"(?<!\w){re.escape(name.name)}(?!\w)", f"a {name.kind}", text)
    text = _CONTRACTION.sub(lambda found: f"{found[1]} {'is' if found[2].lower() == 's' else 'are'}", text)
    parts = (
        _LEADING_FILLER.sub("", part)[:_LONGEST].rstrip(".!?… ") for part in _SENTENCE_END.split(" ".join(text.split()))
    )
    return [_read(sentence(part)) for part in parts if words.words_of(part)][:_MOST_SENTENCES]


def _read(text: str) -> Reading:
    shown = _LEAD_IN.sub("", text)
    if shown == text:
        return Reading(text, parse(text))
    return Reading(sentence(shown.rstrip(".")), parse(shown) or parse_subject(shown))
