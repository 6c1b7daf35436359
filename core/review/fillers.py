"""Fillers, and the marker for speech that cannot be made out."""

import re
import tomllib
from functools import cache

from commentary_studio.resources import FOLDER

UNINTELLIGIBLE = "[unintelligible]"
_GAP = "\0"  # Marks where a filler was. A caret after it says that the filler began with a capital.
_SENTENCE_START = r"(?:^|(?<=[.!?] ))"
_WORD_START = r"(?<![\w'’-])"
_WORD_END = r"(?![\w'’-])"
_NO_UNIT_OR_ACRONYM = r"(?<!\d )(?!(?-i:[A-Z]{2}))"  # "5 mm" and "ER" are not fillers.


@cache
def _lists() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((FOLDER / "words/fillers.toml").read_text(encoding="utf-8"))


def knows_fillers(language: str) -> bool:
    return language in _lists()


@cache
def _patterns(language: str) -> list[re.Pattern[str]]:
    lists = _lists()[language]
    patterns = []
    if sounds := lists.get("sounds"):
        patterns.append(_sounds_pattern(sounds, real_words=lists.get("words", [])))
    if phrases := "|".join(lists.get("phrases", ())):
        patterns.append(rf"{_SENTENCE_START}(?:{phrases}),|, (?:{phrases})(?:,|(?=[.!]|$))")
    if stumbles := "|".join(lists.get("stumbles", ())):
        patterns.append(rf"{_WORD_START}({stumbles}),?(?= \1{_WORD_END})")
    if unspaced := "|".join(lists.get("unspaced", ())):
        patterns.append(rf"(?:{unspaced})ー*、?")
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


def _sounds_pattern(sounds: list[str], real_words: list[str]) -> str:
    """A sound may be drawn out, as in "ummm", unless that spells a real word. Its commas go with it."""
    drawn_out = "|".join("".join(f"{letter}+" for letter in sound) for sound in sounds)
    no_real_word = "".join(rf"(?!{word}\b)" for word in real_words)
    return rf"(?:, )?{_WORD_START}{_NO_UNIT_OR_ACRONYM}{no_real_word}(?:{drawn_out}){_WORD_END}(?:,|\.{{3}}|…)?"


def without_fillers(text: str, language: str = "en") -> str:
    before = None
    while text != before:  # Removing one filler can bare another.
        before = text
        for pattern in _patterns(language):
            text = _closed_up(pattern.sub(_gap_for, text))
    return text


def _gap_for(filler: re.Match[str]) -> str:
    return f"{_GAP}^" if filler.group()[0].isupper() else _GAP


def _closed_up(text: str) -> str:
    """Removes the gaps, and any sentence that was only a filler. A filler's capital passes to the next word."""
    if _GAP not in text:
        return text
    text = re.sub(rf"{_SENTENCE_START}{_GAP}\^?[.!?]+ *", "", text)
    text = re.sub(rf"{_GAP}\^[ {_GAP}]*(\w?)", lambda found: found[1].upper(), text)
    text = re.sub(rf" *{_GAP}(?=[.,!?]|$)", "", text)
    return re.sub(rf"( ?){_GAP}( *)", lambda found: " " if found[1] or found[2] else "", text).strip()
