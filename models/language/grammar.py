"""The parts of a plain sentence. A detail is dropped by leaving out a part, so what is left is still grammatical."""

import re
import unicodedata
from dataclasses import dataclass, replace

from commentary_studio.models.language import words
from commentary_studio.models.language.sentences import is_finished

_TITLED = re.compile(r"(Mr|Mrs|Ms|Mx|Miss|Dr|Prof|Sir|Dame)\.?( [^\sa-z]\S*)+(?<!['’]s)")
_VOWEL_NUMBER = re.compile(r"8|1[18](?!\d)|1[18]00(?!\d)")  # Eight, eleven and eighteen.
# Short capitals are spelt out, as in "an NBA player" and "a U.S. flag". "NASA" and "STOP" are said as words.
_SPELT_OUT = re.compile(r"(?:[A-Z]{1,3}|[B-DF-HJ-NP-TV-Z]{3}[A-Z]+)(?![A-Za-z])")


@dataclass(frozen=True)
class Noun:
    determiner: str
    name: str  # Such as "cup", "tennis racket" or "piece of paper".
    colour: str = ""

    @property
    def head(self) -> str:
        """The word that says what it is: "paper" in "piece of paper". It is in lower case, to be looked up."""
        return "adult" if _TITLED.fullmatch(self.name) else self.name.rpartition(" ")[2].lower()

    @property
    def is_name(self) -> bool:
        """As "Mr. Lee" and "the Eiffel Tower" are, whose article must stay as it is."""
        return self.determiner in ("", "the") and self.name.rpartition(" ")[2][:2].istitle()

    @property
    def text(self) -> str:
        rest = f"{self.colour} {self.name}".strip()
        if self.determiner in ("a", "an"):
            return f"{'an' if _opens_on_a_vowel(rest) else 'a'} {rest}"
        return f"{self.determiner} {rest}".strip()

    def without_colour(self) -> "Noun":
        return replace(self, colour="")


@dataclass(frozen=True)
class Phrase:
    """A direct object has no preposition, and a particle such as "down" has no noun."""

    preposition: str
    noun: Noun | None = None

    @property
    def text(self) -> str:
        return f"{self.preposition} {self.noun.text if self.noun else ''}".strip()


@dataclass(frozen=True)
class Clause:
    verb: str  # Its plain form.
    phrases: tuple[Phrase, ...] = ()

    @property
    def nouns(self) -> list[Noun]:
        return [phrase.noun for phrase in self.phrases if phrase.noun]

    @property
    def is_whole(self) -> bool:
        return bool(self.phrases) or self.verb in words.COMPLETE_VERBS

    def present(self, *, is_plural: bool = False) -> str:
        if self.verb == "be":
            return self._after("are" if is_plural else "is")
        return self._after(self.verb if is_plural else words.inflect(self.verb, "VBZ"))

    def participle(self) -> str:
        """Such as "holding a cup"."""
        return self._after("" if self.verb == "be" else words.inflect(self.verb, "VBG"))

    def _after(self, verb: str) -> str:
        return " ".join([verb, *(phrase.text for phrase in self.phrases)]).strip()


@dataclass(frozen=True)
class Statement:
    subject: Noun
    clauses: tuple[Clause, ...]
    is_plural: bool = False
    traits: tuple[Phrase, ...] = ()  # Such as "in a red shirt".

    @property
    def is_of_one_person(self) -> bool:
        return not self.is_plural and self.subject.head in words.PEOPLE


def progressive(subject: str, clause: Clause, *, is_plural: bool = False) -> str:
    """The form in which a picture is described: "A man is holding a cup." """
    if clause.verb == "have":
        return sentence(f"{subject} {clause.present(is_plural=is_plural)}")
    return sentence(f"{subject} {'are' if is_plural else 'is'} {clause.participle()}")


def sentence(text: str) -> str:
    """One that ends in "U.S." or in another script's full stop needs no other."""
    return capitalised(text if is_finished(text) else f"{text}.")


def capitalised(text: str) -> str:
    """A word such as "iPhone" is left as it is."""
    first = text.partition(" ")[0]
    return text[:1].title() + text[1:] if first == first.lower() else text


def _opens_on_a_vowel(text: str) -> bool:
    text = unicodedata.normalize("NFD", text).lstrip("\"'“«$£€")
    if _SPELT_OUT.match(text):
        return text[0] in "AEFHILMNORSX"
    if text[:1].isdigit():
        return bool(_VOWEL_NUMBER.match(text))
    text = text.lower()
    is_vowel = text.startswith(tuple("aeiou")) and not text.startswith(("uni", "us", "ut", "uk", "eu", "one"))
    return is_vowel or text.startswith(("hour", "suv"))
