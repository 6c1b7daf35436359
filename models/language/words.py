"""Word classes and word forms."""

import re
import tomllib
from functools import cache
from itertools import product
from typing import Literal

import lemminflect

from commentary_studio.models.language.tokens import single_words
from commentary_studio.resources import FOLDER

Gender = Literal["she", "he", ""]

_CLASSES = {
    name: frozenset(words.split())
    for name, words in tomllib.loads((FOLDER / "words" / "english.toml").read_text(encoding="utf-8")).items()
}
DETERMINERS = _CLASSES["determiners"]
POSSESSIVES = _CLASSES["possessives"]
PRONOUNS = _CLASSES["pronouns"]
LINKS = _CLASSES["links"]
SUBORDINATORS = _CLASSES["subordinators"]
PREPOSITIONS = _CLASSES["prepositions"]
PARTICLES = _CLASSES["particles"]
COLOURS = _CLASSES["colours"]
ADJECTIVES = _CLASSES["adjectives"] | COLOURS
PADDING = _CLASSES["padding"]
COMPLETE_VERBS = _CLASSES["complete_verbs"]
POSTURE_VERBS = _CLASSES["posture_verbs"]
WEAK_VERBS = _CLASSES["weak_verbs"]
GUESSING_VERBS = _CLASSES["guessing_verbs"]
VAGUE_NOUNS = _CLASSES["vague_nouns"]
NOT_SUBJECTS = _CLASSES["not_subjects"]
BODY_PARTS = _CLASSES["body_parts"]
CLOTHES = _CLASSES["clothes"]
INSTRUMENTS = _CLASSES["instruments"]
VEHICLES = _CLASSES["vehicles"]
ANIMALS = _CLASSES["animals"]
GROUPS = _CLASSES["groups"]
PEOPLE = _CLASSES["she"] | _CLASSES["he"] | _CLASSES["person"]
FUNCTION_WORDS = DETERMINERS | PRONOUNS | LINKS | SUBORDINATORS | PREPOSITIONS | {"of", "is", "are", "now"}
_LISTED = FUNCTION_WORDS.union(*_CLASSES.values())


def gender_of(noun: str) -> Gender:
    if noun in _CLASSES["she"]:
        return "she"
    return "he" if noun in _CLASSES["he"] else ""


def words_of(text: str) -> list[str]:
    """Words and commas, in lower case."""
    return single_words(text.lower())


def is_verbatim(word: str) -> bool:
    """A name, a number or a quotation has no class: "Beijing" is no verb, and "Red Bull" has no colour."""
    return word != word.lower() or word[:1].isdigit() or " " in word


def is_known(word: str) -> bool:
    """Whether it is an ordinary English word, or made of such."""
    parts = re.sub("['’]s$", "", word).split("-")
    return all(lemminflect.getAllLemmas(part) or singular_of(part) in _LISTED for part in parts)


@cache
def verb_of(word: str) -> str | None:
    """The plain form, if the word can be a verb."""
    if is_verbatim(word):
        return None
    known = lemminflect.getAllLemmas(word)
    if not known and word.endswith("ing"):
        known = lemminflect.getAllLemmasOOV(word, "VERB")
    return next(iter(known.get("VERB", ())), None)


def can_be_noun(word: str) -> bool:
    known = lemminflect.getAllLemmas(word.lower())
    return "NOUN" in known or not known


def is_gerund(word: str) -> bool:
    return word.endswith("ing") and verb_of(word) not in (None, word) and not word.endswith("thing")


@cache
def is_adjective(word: str) -> bool:
    if is_verbatim(word):
        return False
    is_compound = "-" in word and word.endswith(("ed", "ing", "sleeve"))
    is_nothing_else = lemminflect.getAllLemmas(word).keys() == {"ADJ"} and word not in FUNCTION_WORDS
    return word in ADJECTIVES or is_compound or is_nothing_else


@cache
def inflect(verb: str, tag: Literal["VBZ", "VBG"]) -> str:
    """VBZ is the form after "she", and VBG the one in -ing."""
    return str(lemminflect.getInflection(verb, tag)[0])


@cache
def singular_of(noun: str) -> str:
    if noun == "people":
        return "person"
    known = lemminflect.getAllLemmas(noun, "NOUN").get("NOUN")
    return str(known[0]) if known else re.sub(r"(?<![sui])s$", "", noun)


@cache
def lemma_of(word: str) -> str:
    """One form for all of a word's forms, whatever its class."""
    word = re.sub("['’]s$", "", word.lower())
    singular = singular_of(word)
    return singular if singular != word and lemminflect.getAllLemmas(word, "NOUN") else verb_of(word) or singular


def forms_of(phrase: str) -> set[str]:
    """The phrase, with each word in each of its forms. Of a long one, only the first and last words change."""
    parts = phrase.split()
    choices = [_forms_of_word(word) if index in (0, len(parts) - 1) else {word} for index, word in enumerate(parts)]
    return {" ".join(choice) for choice in product(*choices)}


def _forms_of_word(word: str) -> set[str]:
    if word in FUNCTION_WORDS:
        return {word}
    forms = {word, "people"} if singular_of(word) == "person" else {word}
    for lemma in filter(None, {singular_of(word), verb_of(word)}):
        inflections = lemminflect.getAllInflections(lemma) or lemminflect.getAllInflectionsOOV(lemma, "NOUN")
        forms |= {lemma, *(form for each in inflections.values() for form in each)}
    return forms


def content_lemmas(text: str) -> set[str]:
    return {lemma_of(word) for word in words_of(text) if word not in FUNCTION_WORDS}


def shared_words(one: str, other: str) -> float:
    """The share of the shorter line's words that the other has too."""
    first, second = (re.findall(r"\w+", text.lower()) for text in (one, other))
    pairs = ((first, second), (second, first), (list(set(first)), second), (list(set(second)), first))
    return max((sum(word in among for word in words) / len(words) for words, among in pairs if words), default=0.0)
