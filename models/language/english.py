"""The little English that commentary needs: word classes and verb forms."""

import re
import tomllib

from commentary_studio.resources import FOLDER

_CLASSES = {
    name: frozenset(words.split())
    for name, words in tomllib.loads((FOLDER / "words" / "english.toml").read_text(encoding="utf-8")).items()
}
VERBS, STILL_VERBS, COMPLETE_VERBS = _CLASSES["verbs"], _CLASSES["still_verbs"], _CLASSES["complete_verbs"]
PREPOSITIONS, UNFINISHED, ADJECTIVES = _CLASSES["prepositions"], _CLASSES["unfinished"], _CLASSES["adjectives"]
COLOURS, PADDING, PLACES = _CLASSES["colours"], _CLASSES["padding"], _CLASSES["places"]
SHOWING_VERBS = _CLASSES["showing_verbs"]
PRONOUN_OF = {noun: pronoun for pronoun in ("she", "he", "person", "they") for noun in _CLASSES[pronoun]}
FUNCTION_WORDS = PREPOSITIONS | UNFINISHED | {"he", "she", "they", "it", "her", "him", "them", "now"}


def third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if re.search(r"(s|sh|ch|x|z|o)$", verb) else f"{verb}s"


# Later spellings win, so that "staring" is of "stare" and "hopping" of "hop".
VERB_OF_GERUND = (
    {f"{verb}ing": verb for verb in VERBS}
    | {f"{verb}{verb[-1]}ing": verb for verb in VERBS}
    | {f"{verb[:-2]}ying" if verb.endswith("ie") else f"{verb[:-1]}ing": verb for verb in VERBS if verb.endswith("e")}
)
VERB_OF_THIRD_PERSON = {third_person(verb): verb for verb in VERBS}


def stem(word: str) -> str:
    word = word.lower().removesuffix("'s")
    return (
        VERB_OF_GERUND.get(word)
        or VERB_OF_THIRD_PERSON.get(word)
        or (word if word.endswith("ss") else word.removesuffix("s"))
    )


def words_of(text: str) -> list[str]:
    """Words and commas."""
    return re.findall(r"[\w'’-]+|,", text)


def sentence_of(words: list[str] | tuple[str, ...]) -> str:
    text = " ".join(words).replace(" ,", ",")
    return f"{text[0].upper()}{text[1:]}."


def content_stems(text: str) -> set[str]:
    return {stem(word) for word in words_of(text.lower()) if word not in FUNCTION_WORDS and word != ","}


def shared_words(one: str, other: str) -> float:
    """The share of the shorter line's words that the other has too."""
    first, second = (re.findall(r"\w+", text.lower()) for text in (one, other))
    pairs = ((first, second), (second, first), (list(set(first)), second), (list(set(second)), first))
    return max((sum(word in among for word in words) / len(words) for words, among in pairs if words), default=0.0)
