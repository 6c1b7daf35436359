"""The parts of a plain sentence. A detail is dropped by leaving out a part, so what is left is still grammatical."""

from dataclasses import dataclass, replace

from commentary_studio.models.language import words


@dataclass(frozen=True)
class Noun:
    determiner: str
    name: str  # Such as "cup", "tennis racket" or "piece of paper".
    colour: str = ""

    @property
    def head(self) -> str:
        """The word that says what it is: "paper" in "piece of paper"."""
        return self.name.rpartition(" ")[2]

    @property
    def text(self) -> str:
        rest = f"{self.colour} {self.name}".strip()
        if self.determiner in ("a", "an"):
            is_vowel = rest[0] in "aeiou" and not rest.startswith(("uni", "us", "ut", "uk", "eu", "one"))
            return f"{'an' if is_vowel or rest.startswith(('hour', 'suv')) else 'a'} {rest}"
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
    return f"{text[0].upper()}{text[1:]}."
