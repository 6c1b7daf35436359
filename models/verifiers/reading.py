"""Anyone's line, as statements that can be checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Statement, sentence
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.language.sentences import sentences_in
from commentary_studio.models.language.tokens import without_stop
from commentary_studio.models.observers.claims.details import A_PERSON
from commentary_studio.models.observers.claims.names import Name

_MOST_SENTENCES = 4
_LONGEST = 300
_PAUSE = re.compile(r"(?:…|\.\.\.) ")  # What follows one is checked by itself.
_FILLERS = "oh no|and|so|well|oh|ooh|wow|ok|okay|now|then|here|next|finally|suddenly"
_LEADING_FILLER = re.compile(rf"^(({_FILLERS})\b[,!]? )+", re.IGNORECASE)
_LEAD_IN = re.compile(r"^(we (can |also )?(see|have)|over to|cut to|there (is|are)) ", re.IGNORECASE)
_INVERSION = re.compile(r"^(down|up|off|in|out|away) (he|she|it|they) (\w+)", re.IGNORECASE)
_VIEW = re.compile(r"\b(in)to view\b|\b(out) of view\b")
_NOBODY = re.compile(
    r"^(there is )?(nobody|no one|no-one)( is)?( here| there| around| in \w+( \w+)?)?\.$", re.IGNORECASE
)
_NEGATION = re.compile(r"\b(is|are)( not| no longer|n['’]t)\b")
_CONTRACTION = re.compile(r"\b(he|she|it|they|there)['’](s|re)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    text: str  # With each name replaced by what the model can see: "a woman" for Ana.
    statement: Statement | None  # None if it cannot be taken apart, and must be judged whole.
    is_denied: bool = False  # The line says that the statement's clauses, or its subject if it has none, are not so.


def read_line(text: str, names: Sequence[Name]) -> list[Reading]:
    for name in names:
        text = re.sub(rf"(?<!\w){re.escape(name.name)}(?!\w)", f"a {name.kind}", text)
    text = _CONTRACTION.sub(lambda found: f"{found[1]} {'is' if found[2].lower() == 's' else 'are'}", text)
    stretches = (part for own in sentences_in(" ".join(text.split())) for part in _PAUSE.split(own))
    parts = (without_stop(_shortened(_LEADING_FILLER.sub("", part))) for part in stretches)
    return [_read(sentence(part)) for part in parts if words.words_of(part)][:_MOST_SENTENCES]


def _shortened(text: str) -> str:
    """At the end of a word, in a script that has spaces."""
    if len(text) <= _LONGEST:
        return text
    return text[: _LONGEST + 1].rpartition(" ")[0] or text[:_LONGEST]


def _read(text: str) -> Reading:
    if _NOBODY.match(text):
        return Reading("A person.", Statement(A_PERSON, ()), is_denied=True)
    text = sentence(_VIEW.sub(r"\1\2", _INVERSION.sub(_uninverted, text)))
    affirmed = _NEGATION.sub(r"\1", text)
    if affirmed != text and (statement := parse(affirmed)):
        return Reading(affirmed, statement, is_denied=True)
    shown = _LEAD_IN.sub("", text)
    if shown == text or shown.startswith("no "):
        return Reading(text, parse(text))
    return Reading(sentence(shown), parse(shown) or parse_subject(shown))


def _uninverted(found: re.Match[str]) -> str:
    return f"{found[2]} {found[3]} {found[1].lower()}"
