"""The words that the notes forbid, in all their forms."""

import re
from collections.abc import Iterable

from commentary_studio.models.language.words import forms_of

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")


class Avoided:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._forms = {
            _spaced(form) for phrase in phrases if _spaced(phrase).strip() for form in forms_of(phrase.lower())
        }

    def is_in(self, text: str) -> bool:
        return any(form in _spaced(text) for form in self._forms)


def _spaced(text: str) -> str:
    """Spaced at both ends, so that one phrase can be looked for in another."""
    words = _WORD.findall(text.lower())
    return f" {' '.join(words)} "
