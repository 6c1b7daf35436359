"""Filling the blanks of a wording such as "{Who} {lifts} {their} hat", so that its verbs agree with its subject."""

import re

from commentary_studio.core.generation.playbooks import BLANK
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, capitalised

_POSSESSIVES = {"she": "her", "he": "his", "it": "its"}
_PLURALS = {"is": "are", "was": "were", "leaves": "leave", "lays": "lay", "lies": "lie"}


def fill(wording: str, who: str, pronoun: str = "", *, is_plural: bool = False) -> str:
    def word_for(blank: re.Match[str]) -> str:
        name = blank[1].lower()
        if name == "who":
            word = who
        elif name == "their":
            word = "their" if is_plural else _POSSESSIVES.get(pronoun, "their")
        else:
            word = _PLURALS.get(name) or words.verb_of(name) or name.removesuffix("s") if is_plural else name
        return capitalised(word) if blank[1][0].isupper() or not blank.start() else word

    return BLANK.sub(word_for, wording)


def wording_of(clause: Clause, *, is_progressive: bool = False) -> str:
    """The clause, with a blank for its subject."""
    text = f"is {clause.participle()}" if is_progressive else clause.present()
    verb, _, rest = as_text(text).partition(" ")
    rest = re.sub(r"\btheir\b", "{their}", rest)
    return f"{{Who}} {{{verb}}} {rest}".strip() + ("" if rest.endswith(".") else ".")


def as_text(text: str) -> str:
    """So that nothing in it is taken for a blank."""
    return text.replace("{", "(").replace("}", ")")
