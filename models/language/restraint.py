"""What no line may do, whichever model wrote it: repeat a recent one, or use a word that the notes forbid."""

import re

from commentary_studio.core.commentary import Notes
from commentary_studio.models.language import english

REPEAT_SHARE, REPEAT_WINDOW_MS = 0.8, 60_000


class Avoided:
    def __init__(self, notes: Notes) -> None:
        self._phrases = [stems for phrase in notes.avoid if (stems := _stems(phrase))]

    def is_in(self, text: str) -> bool:
        return any(phrase in _stems(text) for phrase in self._phrases)


def _stems(text: str) -> str:
    """Spaced at both ends, so that one phrase can be looked for in another."""
    stems = " ".join(english.stem(word) for word in re.findall(r"[\w']+", text))
    return f" {stems} " if stems else ""
