"""Who is in the video, and what the listener already knows of each."""

import dataclasses
import math
from dataclasses import dataclass, field

from msgspec.structs import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.observers.captions.confidence import SURE_FROM, chance, odds_of
from commentary_studio.models.observers.captions.findings import Findings, Happening, Label, Subject
from commentary_studio.models.observers.movement.figures import Figure

_REMEMBERED = 12
_INFANTS = ("baby", "toddler")
_AWAY_MS = 20_000  # After longer, like clothes are too little to know someone by.
_SURE_GENDER = 0.92  # A wrong pronoun is worse than none.
# These three are shares of the clothes' colours.
_SAME_AFTER_A_GAP = 0.45
_SAME_AFTER_LEAVING = 0.8
_SURELY_ANOTHER = 0.4


@dataclass(eq=False)
class Character:
    subject: Subject  # As last seen.
    sightings: list[Finding] = field(default_factory=list)  # Each look's chance that this is a woman or girl.
    name: Label | None = None
    clothes: Label | None = None
    called: str = ""  # The noun that the listener has heard; empty until they are introduced.
    told_gender: words.Gender = ""
    has_left: bool = False
    doing: dict[str, set[str]] = field(default_factory=dict)  # Each verb that has been told, with its nouns.
    happenings: list[tuple[int, Happening]] = field(default_factory=list)

    @property
    def gender(self) -> words.Gender:
        """Empty while it is a guess."""
        if not self.sightings or not self.subject.is_person:
            return ""
        p_female = self._p_female()
        if self.told_gender:  # It stands until the looks turn against it.
            return self.told_gender if (p_female > 0.5) == (self.told_gender == "she") else ""
        if p_female >= _SURE_GENDER:
            return "she"
        return "he" if 1 - p_female >= _SURE_GENDER else ""

    @property
    def gender_findings(self) -> Findings:
        if not self.gender:
            return ()
        p_female = self._p_female()
        claim = "a woman or girl" if self.gender == "she" else "a man or boy"
        return (replace(self.sightings[-1], claim=claim, confidence=round(max(p_female, 1 - p_female), 3)),)

    @property
    def noun(self) -> str:
        own = self.subject.noun
        if not self.subject.is_person:
            return own.name
        if own.head in words.CHILDREN and own.head not in _INFANTS:
            return {"she": "girl", "he": "boy", "": "child"}[self.gender]
        if own.head == "person" or words.gender_of(own.head) not in ("", self.gender):
            return {"she": "woman", "he": "man", "": "person"}[self.gender]
        return own.name

    def note(self, subject: Subject) -> None:
        keeps_noun = self.called and subject.is_person  # A boy does not become a man between two lines.
        self.subject = _with_noun_of(subject, self.subject) if keeps_noun else subject
        if subject.p_female and subject.p_female not in self.sightings:
            self.sightings.append(subject.p_female)
        self.name = self.name or subject.name
        self.clothes = self.clothes or subject.clothes

    def _p_female(self) -> float:
        """Looks at one person err together, so the second counts for less than the first."""
        return chance(sum(odds_of(own.confidence) for own in self.sightings) / math.sqrt(len(self.sightings)))


class Cast:
    def __init__(self) -> None:
        self._characters: list[Character] = []

    def following(self, figure: Figure | None) -> Character | None:
        return next((own for own in reversed(self._characters) if figure and own.subject.figure is figure), None)

    def meet(self, subject: Subject, time_ms: int, *, is_arriving: bool = False) -> Character:
        alike = (own for own in reversed(self._characters) if _is_same(own, subject, time_ms, is_arriving))
        followed = self.following(subject.figure)
        if followed and _differ_in_age(followed.subject, subject):
            followed = None  # A baby is carried inside an adult's box.
        character = followed or next(alike, None) or Character(subject)
        character.note(subject)
        self._characters = [*(own for own in self._characters[-_REMEMBERED:] if own is not character), character]
        return character

    def has_another(self, character: Character, time_ms: int) -> bool:
        """Whether the listener has heard of one of the same kind who is plainly not this one."""
        figure = character.subject.figure
        for other in self._characters:
            theirs = other.subject.figure
            if other is not character and other.called == character.noun and figure and theirs:
                is_unlike = other.subject.is_person and theirs.looks_like(figure.colours) < _SURELY_ANOTHER
                if is_unlike or theirs.is_present(time_ms):
                    return True
        return False

    def clear(self, time_ms: int) -> None:
        """For a new scene. Those whom the camera followed into it stay."""
        self._characters = [
            own for own in self._characters if own.subject.figure and own.subject.figure.is_present(time_ms)
        ]


def _with_noun_of(subject: Subject, former: Subject) -> Subject:
    return dataclasses.replace(subject, noun=former.noun, findings=former.findings)


def _differ_in_age(one: Subject, other: Subject) -> bool:
    """The model calls one young person a boy and then a man, but never an adult a baby."""
    return (one.noun.head in _INFANTS) != (other.noun.head in _INFANTS) and not (
        one.noun.head in words.CHILDREN and other.noun.head in words.CHILDREN
    )


def _is_same(character: Character, subject: Subject, time_ms: int, is_arriving: bool) -> bool:
    known = character.subject
    if not (known.is_person and subject.is_person):
        is_elsewhere = is_arriving or character.has_left
        return not is_elsewhere and known.noun.head == subject.noun.head and known.is_plural == subject.is_plural
    if _differ_in_age(known, subject):
        return False
    p_female = subject.p_female.confidence if subject.p_female else 0.5
    if character.gender and (1 - p_female if character.gender == "she" else p_female) >= SURE_FROM:
        return False
    if not (known.figure and subject.figure):
        return not (character.has_left or is_arriving)
    if known.figure.is_present(time_ms):
        return False
    if time_ms - (known.figure.gone_ms or time_ms) > _AWAY_MS:
        return False
    least = _SAME_AFTER_LEAVING if character.has_left or is_arriving else _SAME_AFTER_A_GAP
    return known.figure.looks_like(subject.figure.colours) >= least
