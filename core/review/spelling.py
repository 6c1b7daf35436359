"""Spell-checking, offline."""

import re
from collections.abc import Iterable
from functools import lru_cache

from spellchecker import SpellChecker

_WORD = re.compile(r"(?<!\w)[^\W\d_]+(?:['’][^\W\d_]+)*(?!\w)")
_MOST_SUGGESTIONS = 6
_LONGEST_FOR_TWO_SLIPS = 8  # Beyond this, trying every pair of slips takes over a second.
SETTING = "spellings"  # The project's setting that holds the words that its user added.


@lru_cache(maxsize=2)
def _dictionary(language: str) -> SpellChecker:
    return SpellChecker(language, distance=1)


def has_dictionary(language: str) -> bool:
    return language in SpellChecker.languages()


def _plain(word: str) -> str:
    return word.lower().replace("’", "'")


class Speller:
    """`known` is text whose words are right, such as the names in a video's notes."""

    def __init__(self, language: str, known: Iterable[str]) -> None:
        self._language = language
        self._known = {_plain(word): word for text in known for word in _WORD.findall(text)}

    def misspelt(self, text: str) -> list[re.Match[str]]:
        return [word for word in _WORD.finditer(text) if not word[0].isupper() and not self._is_right(_plain(word[0]))]

    def suggestions(self, word: str) -> list[str]:
        """The known words that are one slip away come first, and then the dictionary's, the commonest first."""
        dictionary = _dictionary(self._language)
        one_slip_away = dictionary.edit_distance_1(_plain(word))
        found = dictionary.known(one_slip_away)
        if not found and len(word) <= _LONGEST_FOR_TWO_SLIPS:
            found = dictionary.known(dictionary.edit_distance_2(_plain(word)))
        common = sorted(found, key=lambda other: -dictionary[other])
        if word[0].isupper():
            common = [other.capitalize() for other in common]
        known = [self._known[other] for other in one_slip_away if other in self._known]
        return list(dict.fromkeys([*known, *common]))[:_MOST_SUGGESTIONS]

    def _is_right(self, word: str) -> bool:
        dictionary = _dictionary(self._language)
        stems = word, word.removesuffix("'s"), re.sub(r"^\w{1,2}'", "", word)  # "Ana's", and French's "l'eau".
        return any(stem in self._known or stem in dictionary for stem in stems)
