"""The words that the notes forbid, in all their forms."""

import re
import unicodedata
from collections.abc import Iterable

from commentary_studio.models.language.words import forms_of

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each of their characters counts as a word.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Such as the vowel signs of Hindi, which Python does not count as letters.
_SIGNS = "".join(sign for sign in map(chr, range(0x300, 0x2000)) if unicodedata.category(sign).startswith("M"))
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w{_SIGNS}]|(?<=\d)[.,:](?=\d))+")


class Avoided:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._forms = {
            _spaced(form) for phrase in phrases if _spaced(phrase).strip() for form in forms_of(phrase.lower())
        }

    def is_in(self, text: str) -> bool:
        return any(form in _spaced(text) for form in self._forms)


def _spaced(text: str) -> str:
    """Spaced at both ends, so that one phrase can be looked for in another."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return f" {' '.join(words)} "
