"""How long a line takes to say, in any language."""

from commentary_studio.core.domain.commentary import MAX_WORDS_PER_SECOND, count_words, time_for_words_ms
from commentary_studio.core.domain.languages import base_language, is_english

# Words differ too much in length to be counted, but letters are read aloud at nearly one rate in every alphabet.
# These are the letters that take as long as one English word, from Trauzettel-Klosinski and Dietz (IReST, 2012).
_USUAL_LETTERS = 4.2
_MEASURED_LETTERS = {"ar": 2.7, "he": 3.7, "ja": 1.6, "zh": 1.1}
# That study lacks these, so they are set by their scripts: a letter with its vowel sign is about a syllable.
_SET_LETTERS = {"fa": 2.7, "ur": 2.7, "ko": 1.6, "yue": 1.1} | dict.fromkeys(
    ("bn", "gu", "hi", "km", "kn", "lo", "ml", "mr", "my", "ne", "pa", "si", "ta", "te", "th"), 2.4
)


def spoken_length(text: str, language: str) -> float:
    """In English words."""
    if is_english(language):
        return count_words(text)
    return sum(map(str.isalnum, text)) / letters_in_a_word(language)


def letters_in_a_word(language: str) -> float:
    return (_MEASURED_LETTERS | _SET_LETTERS).get(base_language(language), _USUAL_LETTERS)


def speaking_time_ms(text: str, language: str) -> int:
    return time_for_words_ms(spoken_length(text, language))


def excess_pace(text: str, duration_ms: int, language: str) -> str | None:
    """The pace in words for the user, if it is too fast to be clear."""
    words_a_second = spoken_length(text, language) * 1000 / duration_ms
    if words_a_second <= MAX_WORDS_PER_SECOND:
        return None
    if is_english(language):
        return f"{words_a_second:.1f} words a second"
    return f"{words_a_second * letters_in_a_word(language):.1f} letters a second"
