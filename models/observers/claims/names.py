"""The names in the notes, and whether the picture shows who they describe."""

from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.models.backends.base import Claim
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.observers.claims.details import Detail

_MOST_MARKS = 12


@dataclass(frozen=True)
class Name:
    """An entry such as "Ana: woman in red". A name with no marks fits any lone person."""

    name: str
    marks: tuple[str, ...]

    @property
    def kind(self) -> str:
        """The noun before any preposition: "woman", or "dog" in "brown dog with a ball"."""
        ends = (i for i, word in enumerate(self.marks) if word in words.PREPOSITIONS or (i and words.is_gerund(word)))
        head = "".join(self.marks[: next(ends, len(self.marks))][-1:])
        return head if head and head not in words.CLOTHES | words.ADJECTIVES else "person"

    @property
    def detail(self) -> Detail | None:
        """What more there is to check than the kind."""
        rest = [word for word in self.marks if word != self.kind and word not in words.FUNCTION_WORDS]
        colours = [word for word in rest if word in words.COLOURS]
        if not rest:
            return None
        description = " ".join(self.marks if self.kind in self.marks else ("person", "in", *self.marks))
        claim = Claim(f"{Noun('a', description).text.capitalize()} is visible.", (colours or rest)[-1])
        return Detail(f"{self.name}: {description}", "colour" if colours else "noun", claim)


def usable_names(entries: Sequence[str]) -> tuple[list[Name], list[str]]:
    """The names that can be told apart, and those that cannot: the model has no way to know who is who."""
    names = []
    for name, _, marks in (entry.partition(":") for entry in entries):
        own = [word for word in words.words_of(marks) if word != ","][:_MOST_MARKS]
        if name.strip():
            names.append(Name(name.strip(), tuple(own[1:] if own and own[0] in words.DETERMINERS else own)))
    unclear = [name.name for name in names if not name.marks and len(names) > 1]
    return [name for name in names if name.name not in unclear], unclear
