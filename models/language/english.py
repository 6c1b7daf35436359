"""Telling whether a text is English."""

from functools import cache

import lemminflect

from commentary_studio.models.language.words import FUNCTION_WORDS, words_of

_STILL_ENGLISH = 0.8


def english_share(text: str) -> float:
    """The share of its words that English has. Other languages have a few of them too, such as "in" and "die"."""
    found = [word for word in words_of(text) if word[0].isalpha()]
    return sum(map(_is_english, found)) / len(found) if found else 0


@cache
def _is_english(word: str) -> bool:
    stem = word.replace("’", "'").partition("'")[0]
    return stem in FUNCTION_WORDS or stem in ("we", "you", "not", "here") or bool(lemminflect.getAllLemmas(stem))


def is_still_english(text: str) -> bool:
    """For a text that should be in another language."""
    return english_share(text) >= _STILL_ENGLISH
