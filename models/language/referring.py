"""What to call someone or something, given the notes and what was just said."""

from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.models.language import english
from commentary_studio.models.language.sentences import Sentence, Words

_SINGULAR = ("she", "he", "person")
_ARTICLES = ("a", "an", "the")


@dataclass(frozen=True)
class Name:
    """An entry of the notes, such as "Ana: woman in red". A name with no marks fits any lone person."""

    name: str
    marks: frozenset[str]

    def fits(self, phrase: Words) -> bool:
        return self.marks <= {english.stem(word) for word in phrase}


def usable_names(entries: Sequence[str]) -> tuple[list[Name], list[str]]:
    """The names that can be told apart, and those that cannot: the model has no way to know who is who."""
    names = [
        Name(name.strip(), frozenset(english.content_stems(marks)))
        for name, _, marks in (e.partition(":") for e in entries)
    ]
    names = [name for name in names if name.name]
    unclear = [name.name for name in names if not name.marks and len(names) > 1]
    return [name for name in names if name.name not in unclear], unclear


def kind_of(sentence: Sentence) -> str | None:
    """she, he, person or they; None for a thing."""
    return "they" if sentence.has_two_subjects else english.PRONOUN_OF.get(sentence.bare_subject[-1])


def is_same_subject(sentence: Sentence, before: Sentence) -> bool:
    kind, earlier = kind_of(sentence), kind_of(before)
    colours, earlier_colours = (set(one.subject) & english.COLOURS for one in (sentence, before))
    if colours and earlier_colours and not colours & earlier_colours:
        return False
    if kind in _SINGULAR and earlier in _SINGULAR:
        rivals = any(english.PRONOUN_OF.get(word) in (earlier, "person") for word in before.predicate)
        return not rivals and (kind == earlier or "person" in (kind, earlier))
    return kind == earlier and (kind == "they" or sentence.bare_subject[-1] == before.bare_subject[-1])


def contradicts(sentence: Sentence, before: Sentence) -> bool:
    """A lone woman does not become a man within one shot."""
    return {kind_of(sentence), kind_of(before)} == {"she", "he"} and not set(before.predicate) & set(english.PRONOUN_OF)


def named_subject(sentence: Sentence, names: Sequence[Name]) -> str | None:
    if sentence.has_two_subjects or sentence.subject[0] not in (*_ARTICLES, "someone") or kind_of(sentence) == "they":
        return None
    alone = kind_of(sentence) in _SINGULAR and not set(sentence.predicate) & set(english.PRONOUN_OF)
    head = sentence.bare_subject[-1]
    fitting = [
        n.name for n in names if (n.fits(sentence.subject) and english.stem(head) in n.marks if n.marks else alone)
    ]
    return fitting[0] if len(fitting) == 1 else None


def known_subject(sentence: Sentence, before: Sentence) -> Words:
    """For a subject that the line before introduced."""
    kind = next((kind for kind in (kind_of(sentence), kind_of(before)) if kind in ("she", "he")), kind_of(sentence))
    plural_verb = sentence.predicate[0] in (*english.VERBS, "are")
    if kind in ("she", "he") or (kind == "they" and plural_verb):
        return (kind,)
    first, *rest = sentence.subject if sentence.has_two_subjects else sentence.bare_subject
    return ("the", rest[-1]) if first in _ARTICLES and rest and not sentence.has_two_subjects else (first, *rest)


def known_objects(predicate: Words, mentioned: set[str], names: Sequence[Name]) -> Words:
    """The second time, "a barbell" is "the barbell"; and "a dog" is "Rex" if the notes say so."""
    words: list[str] = []
    index = 0
    while index < len(predicate):
        phrase = _noun_phrase(predicate, index) if predicate[index] in _ARTICLES else ()
        named = [name.name for name in names if phrase and english.stem(phrase[-1]) in name.marks and name.fits(phrase)]
        if len(named) == 1:
            words.append(named[0])
            index += len(phrase)
        else:
            known = phrase and english.stem(phrase[-1]) in mentioned and phrase[-1] not in english.PRONOUN_OF
            words.append("the" if known else predicate[index])
        index += 1
    return tuple(words)


def _noun_phrase(words: Words, article: int) -> Words:
    ends = (
        i
        for i in range(article + 2, len(words))
        if words[i] in english.FUNCTION_WORDS or words[i] == "," or _is_verb(words, i)
    )
    end = next(ends, len(words))
    return () if words[end : end + 1] == ("of",) else words[article + 1 : end]


def _is_verb(words: Words, index: int) -> bool:
    is_form = words[index] in english.VERB_OF_GERUND or words[index] in english.VERB_OF_THIRD_PERSON
    return is_form and words[index - 1] not in english.ADJECTIVES
