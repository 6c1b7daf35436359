"""Which voice speaks a track in its language."""

import re
from dataclasses import replace

from commentary_studio.core.domain.commentary import Track, Voice
from commentary_studio.core.domain.languages import ENGLISH, base_language, is_english
from commentary_studio.core.domain.origin import origin_of

OF_LANGUAGE = "language:"  # With a code after it, this names the system's first voice for that language.


def voice_of(track: Track) -> Voice:
    """A track that names no voice gets one for its language."""
    language = origin_of(track).language or ENGLISH
    if track.voice.name or is_english(language):
        return track.voice
    return replace(track.voice, name=f"{OF_LANGUAGE}{language}")


def suited_to(language: str, usual: Voice) -> Voice:
    """The user's usual voice is given to a new track in another language only if its name has that language's code."""
    is_named_for_it = re.search(rf"[:/\\_-]{re.escape(base_language(language))}([_-]|$)", usual.name, re.IGNORECASE)
    return usual if is_english(language) or is_named_for_it else replace(usual, name="")
