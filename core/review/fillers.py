"""Fillers, and the marker for speech that cannot be made out."""

import re
import tomllib
from functools import cache

from commentary_studio.resources import FOLDER

UNINTELLIGIBLE = "[unintelligible]"
_GAP = "\0"
_SENTENCE_START = r"(?:^|(?<=[.!?] ))"


@cache
def _lists() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((FOLDER / "words/fillers.toml").read_text(encoding="utf-8"))


def knows_fillers(language: str) -> bool:
    return language in _lists()


@cache
def _patterns(language: str) -> list[re.Pattern[str]]:
    lists = _lists()[language]
    sounds = "|".join("".join(f"{letter}+" for letter in sound) for sound in lists.get("sounds", ()))
    phrases, stumbles, unspaced = ("|".join(lists.get(name, ())) for name in ("phrases", "stumbles", "unspaced"))
    words = "|".join(lists.get("words", ["(?!)"]))
    apart = r"(?<![\w'’-])(?<!\d )(?!(?-i:[A-Z]{2}))"  # Not "5 mm" or "ER".
    patterns = (
        sounds and rf"(?:, )?{apart}(?!(?:{words})\b)(?:{sounds})(?![\w'’-])(?:,|\.{{3}}|…)?",
        phrases and rf"{_SENTENCE_START}(?:{phrases}),|, (?:{phrases})(?:,|(?=[.!]|$))",
        stumbles and rf"(?<![\w'’-])({stumbles}),?(?= \1(?![\w'’-]))",
        unspaced and rf"(?:{unspaced})ー*、?",
    )
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns if pattern]


def without_fillers(text: str, language: str = "en") -> str:
    cleaned, before = text, None
    while cleaned != before:
        before = cleaned
        for pattern in _patterns(language):
            cleaned = _closed_up(pattern.sub(lambda found: _GAP + "^" * found[0][0].isupper(), cleaned))
    return cleaned


def _closed_up(text: str) -> str:
    """A gap with a caret had a capital, which passes to the next word."""
    if _GAP not in text:
        return text
    text = re.sub(rf"{_SENTENCE_START}{_GAP}\^?[.!?]+ *", "", text)
    text = re.sub(rf"{_GAP}\^[ {_GAP}]*(\w?)", lambda found: found[1].upper(), text)
    text = re.sub(rf" *{_GAP}(?=[.,!?]|$)", "", text)
    return re.sub(rf"( ?){_GAP}( *)", lambda found: " " * bool(found[1] or found[2]), text).strip()
