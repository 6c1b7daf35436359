"""A statement's details, each as a claim that a back end can judge by itself."""

from dataclasses import dataclass, replace
from typing import Literal

from commentary_studio.models.backends.base import Claim
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, progressive, sentence

Role = Literal[
    "subject", "sight", "verb", "noun", "setting", "garment", "colour", "whole", "posture", "place", "gender"
]

A_PERSON = Noun("a", "person")
_FURNITURE = ("bed", "couch", "sofa", "chair")
POSTURES = ("stand", "sit", "lie", "crouch")


@dataclass(frozen=True)
class Detail:
    label: str  # As the user reads it.
    role: Role
    claim: Claim
    rivals: tuple[Claim, ...] = ()  # Of a choice: exactly one of these and the claim is true.
    verb: Claim | None = None  # Of a noun: the verb that leads up to it.

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.claim, *self.rivals, *filter(None, [self.verb])


@dataclass(frozen=True)
class Wording:
    """How claims about one subject are put. A person is "a person", so that a wrong guess at gender spoils no other."""

    subject: Noun = A_PERSON
    is_plural: bool = False

    def verb(self, clause: Clause) -> Detail | None:
        """None for a verb that says nothing without its phrases."""
        if clause.verb in POSTURES:
            return self.posture(clause.verb)
        claim = self._verb_claim(clause)
        return Detail(Clause(clause.verb).present(is_plural=self.is_plural), "verb", claim) if claim else None

    def noun(self, clause: Clause, index: int) -> Detail:
        """The clause as far as the thing in one of its phrases."""
        start = _plain(replace(clause, phrases=clause.phrases[: index + 1]))
        noun = start.nouns[-1]
        label = start.present(is_plural=self.is_plural)
        claim = Claim(self._statement(start), _keyword(noun))
        if clause.verb == "wear":
            return Detail(label, "garment", claim)
        return Detail(
            label, "setting" if clause.verb in (*POSTURES, "be") else "noun", claim, verb=self._verb_claim(clause)
        )

    def colour(self, clause: Clause, index: int) -> Detail:
        phrase = clause.phrases[index]
        assert phrase.noun
        start = replace(clause, phrases=(*_plain(clause).phrases[:index], phrase))
        return Detail(
            f"{phrase.noun.colour} {phrase.noun.name}", "colour", Claim(self._statement(start), phrase.noun.colour)
        )

    def posture(self, verb: str) -> Detail:
        claims = {own: Claim(self._statement(Clause(own)), words.inflect(own, "VBG")) for own in POSTURES}
        return _choice(f"is {Clause(verb).participle()}", "posture", claims, verb)

    def resting_place(self, verb: str, place: str, among: tuple[str, ...]) -> Detail:
        claims = {own: Claim(self._statement(Clause(verb, (Phrase("on", Noun("the", own)),))), own) for own in among}
        return _choice(f"on the {place}", "place", claims, place)

    def against_the_floor(self, clause: Clause) -> Detail | None:
        """With a bed in the room, the model agrees that someone on the floor is on the bed. So it must choose."""
        place = clause.nouns[0].head if clause.nouns and clause.phrases[0].preposition == "on" else ""
        if self.subject != A_PERSON or clause.verb not in ("sit", "lie") or place not in ("floor", *_FURNITURE):
            return None
        return self.resting_place(clause.verb, place, (place, "bed", "couch") if place == "floor" else (place, "floor"))

    def presence(self) -> Detail:
        noun = self.subject.without_colour()
        # A model would rather say "a boy" than "a person", and a first word has no run-up to judge it by.
        is_keyed = noun.determiner and noun.head not in ("person", "people")
        return Detail(noun.text, "subject", Claim(self._is_there(noun), _keyword(noun) if is_keyed else ""))

    def sight(self) -> Detail:
        """That it is there. A thing is seldom what a description opens on, so its word's probability is no guide."""
        noun = self.subject.without_colour()
        return Detail(noun.text, "sight", Claim(self._is_there(noun)))

    def own_colour(self) -> Detail:
        return Detail(
            f"{self.subject.colour} {self.subject.name}",
            "colour",
            Claim(self._is_there(self.subject), self.subject.colour),
        )

    def _verb_claim(self, clause: Clause) -> Claim | None:
        if clause.verb in ("be", "have"):
            return None
        core = _plain(replace(clause, phrases=clause.phrases[:1]))
        return Claim(self._statement(core), words.inflect(clause.verb, "VBG"))

    def _is_there(self, noun: Noun) -> str:
        return sentence(f"{noun.text} {'are' if self.is_plural else 'is'} visible")

    def _statement(self, clause: Clause) -> str:
        return progressive(self.subject.without_colour().text, clause, is_plural=self.is_plural)


def gender_detail(gender: words.Gender) -> Detail:
    claims = {"she": Claim("A woman is visible.", "woman"), "he": Claim("A man is visible.", "man")}
    return _choice("a woman or girl" if gender == "she" else "a man or boy", "gender", claims, gender)


def details_of(clause: Clause, wording: Wording) -> list[Detail]:
    details = [wording.verb(clause), wording.against_the_floor(clause)]
    for index, phrase in enumerate(clause.phrases):
        if phrase.noun:
            details.append(wording.noun(clause, index))
            details.append(wording.colour(clause, index) if phrase.noun.colour else None)
    return [detail for detail in details if detail]


def whole_detail(text: str) -> Detail:
    return Detail(text, "whole", Claim(text))


def _choice(label: str, role: Role, claims: dict[str, Claim], chosen: str) -> Detail:
    return Detail(label, role, claims[chosen], tuple(claim for name, claim in claims.items() if name != chosen))


def _plain(clause: Clause) -> Clause:
    phrases = (replace(phrase, noun=phrase.noun and phrase.noun.without_colour()) for phrase in clause.phrases)
    return replace(clause, phrases=tuple(phrases))


def _keyword(noun: Noun) -> str:
    """The first word that says what it is: "tennis" in "tennis racket", and "paper" in "piece of paper"."""
    return noun.name.rpartition(" ")[2] if " of " in noun.name else noun.name.partition(" ")[0]
