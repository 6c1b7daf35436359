"""The names in the notes, and whether the picture shows who they describe."""

from collections.abc import Sequence
from dataclasses import dataclass

from commentary_studio.models.backends.base import Claim
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.observers.captions.confidence import KEEP_FROM
from commentary_studio.models.observers.captions.details import Detail
from commentary_studio.models.observers.captions.examiner import Examiner
from commentary_studio.models.observers.captions.findings import Label, Subject
from commentary_studio.models.observers.framing import View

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

    def names_thing(self, noun: Noun) -> bool:
        colours = words.COLOURS & {*self.marks}
        return self.kind == noun.head and self.kind not in words.PEOPLE and (not colours or noun.colour in colours)


def usable_names(entries: Sequence[str]) -> tuple[list[Name], list[str]]:
    """The names that can be told apart, and those that cannot: the model has no way to know who is who."""
    names = []
    for name, _, marks in (entry.partition(":") for entry in entries):
        own = [word for word in words.words_of(marks) if word != ","][:_MOST_MARKS]
        if name.strip():
            names.append(Name(name.strip(), tuple(own[1:] if own and own[0] in words.DETERMINERS else own)))
    unclear = [name.name for name in names if not name.marks and len(names) > 1]
    return [name for name in names if name.name not in unclear], unclear


def name_of(subject: Subject, names: Sequence[Name], examiner: Examiner, views: Sequence[View]) -> Label | None:
    """None unless exactly one name fits."""
    fitting = [name for name in names if _may_be(name, subject)]
    found = examiner.examine([name.detail for name in fitting if name.detail], views)
    labels = [
        Label(name.name, (found[name.detail],) if name.detail else ())
        for name in fitting
        if not name.detail or found[name.detail].confidence >= KEEP_FROM
    ]
    return labels[0] if len(labels) == 1 else None


def _may_be(name: Name, subject: Subject) -> bool:
    if not subject.is_person:
        return not subject.is_plural and name.kind == subject.noun.head
    if name.kind not in words.PEOPLE or (subject.has_company and not (name.marks and subject.figure)):
        return False
    gender = words.gender_of(name.kind)
    if not gender or not subject.p_female:
        return not gender or name.detail is not None  # Its description is judged, and that says man or woman.
    p_female = subject.p_female.confidence
    return (p_female if gender == "she" else 1 - p_female) >= KEEP_FROM
