"""Taking a description apart into its subject, clauses and phrases. It stops at what it cannot place."""

import re
from dataclasses import replace

from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.language.sentences import first_sentence, is_finished
from commentary_studio.models.language.tokens import BREAK, tokens_of

_FOOTAGE = r"(image|picture|photo|video|scene|view|shot|close-up|graphic|cartoon|animation|screen|slide|map)"
_PREAMBLE = re.compile(
    rf"^(now,? |then,? |in (the|this) {_FOOTAGE}s?, |(the|this|an?) (\w+ )?{_FOOTAGE} (shows?|depicts?|features|of) )",
    re.I,
)
_AUXILIARIES = ("is", "are")
_LONG_PREPOSITIONS = ("in front of", "on top of", "next to", "out of", "away from", "close to", "in the middle of")
_STATES = {"seated": "sit", "laying": "lie", "gathered": "gather", "dressed": "wear"}
_SUBJECT_PRONOUNS = {"he": "man", "she": "woman", "they": "people"}
_ENDS_A_NOUN = words.PREPOSITIONS | words.LINKS | words.SUBORDINATORS | {*_AUXILIARIES, "has", "have", BREAK}
_CAN_STAND_ALONE = words.POSTURE_VERBS | {"stop", "pause", "fall", "collapse", "leave", "appear", "return", "move"}
_INWARD = {(verb, "in") for verb in ("come", "walk", "run", "drive", "go", "step")}
_COUNTS = ("two", "three", "several", "many", "both")
_LONGEST_NAME = 6


def parse(text: str) -> Statement | None:
    """None unless it has a subject and a whole clause. A text with no full stop may have been cut short."""
    return _parser_of(text).statement()


def parse_subject(text: str) -> Statement | None:
    """Only who or what a text opens on, as in "a woman in a red hat". The statement has no clauses."""
    return _parser_of(text).subject()


def _parser_of(text: str) -> "_Parser":
    first = first_sentence(_PREAMBLE.sub("", text.strip()))
    return _Parser(_with_only_names_in_capitals(tokens_of(first)), is_finished=is_finished(first))


def _with_only_names_in_capitals(tokens: list[str]) -> list[str]:
    """The parser knows only words in lower case, so a word that keeps its capitals is passed on untouched."""
    if _is_headline(tokens):
        return [token.lower() for token in tokens]
    if tokens and not _opens_on_a_name(tokens):
        tokens[0] = tokens[0].lower()
    return tokens


def _is_headline(tokens: list[str]) -> bool:
    """In "A MAN RUNS" and "A Man is Running", capitals do not mark the names."""
    if any(token.islower() and token not in words.FUNCTION_WORDS for token in tokens):
        return False
    verbs = [token.lower() for token in tokens[1:] if token[0].isupper() and words.is_known(token.lower())]
    return "".join(tokens).isupper() or any(words.is_gerund(word) or _is_third_person(word) for word in verbs)


def _opens_on_a_name(tokens: list[str]) -> bool:
    first, following = [*tokens, ""][:2]
    if first.lower() in words.FUNCTION_WORDS:
        return False
    return first[1:] != first[1:].lower() or following[:1].isupper() or not words.is_known(first.lower())


class _Parser:
    def __init__(self, tokens: list[str], *, is_finished: bool) -> None:
        self._tokens = tokens
        self._is_finished = is_finished
        self._index = 0

    def statement(self) -> Statement | None:
        opening = self.subject()
        clauses = self._clauses() if opening else ()
        return replace(opening, clauses=clauses) if opening and clauses else None

    def subject(self) -> Statement | None:
        subject = self._first_noun()
        if subject is None:
            return None
        traits = self._traits()
        if self._peek() == "and":  # A second subject, after the first one's clothes.
            self._index += 1
            other = self._noun(is_subject=True)
            if other is None:
                return None
            self._traits()
            subject = Noun(subject.determiner, f"{subject.name} and {other.without_colour().text}")
            traits = ()
            if self._peek() == "is" and not other.determiner:  # Such as "a track and field athlete".
                return Statement(subject, ())
        if subject.name != subject.name.lower() and _is_third_person(self._peek()):
            return Statement(subject, (), False, traits)  # "Mr. Jones" only looks like a plural.
        is_plural = _is_plural(subject) or (self._peek() == "are" and subject.determiner not in ("a", "an"))
        return Statement(subject, (), is_plural, traits)

    def _peek(self, ahead: int = 0) -> str:
        return "".join(self._tokens[self._index + ahead : self._index + ahead + 1])

    def _first_noun(self) -> Noun | None:
        if name := _SUBJECT_PRONOUNS.get(self._peek()):
            self._index += 1
            return Noun("" if name == "people" else "a", name)
        subject = self._noun(is_subject=True)
        return None if subject is None or subject.name == "there" else subject

    def _traits(self) -> tuple[Phrase, ...]:
        traits: list[Phrase] = []
        while True:
            word = self._peek()
            more_clothes = word == "and" and traits and not words.PEOPLE & {self._peek(2), self._peek(3)}
            if word not in words.PREPOSITIONS and word not in ("wearing", "dressed") and not more_clothes:
                return tuple(traits)
            self._index += 1 + (word == "dressed")
            noun = self._noun(is_subject=True)
            if noun is None:
                return tuple(traits)
            traits.append(Phrase("in" if word in ("wearing", "dressed", "and") else word, noun))

    def _clauses(self) -> tuple[Clause, ...]:
        clauses: list[Clause] = []
        while clause := self._clause(is_first=not clauses):
            clauses.append(clause)
            if self._peek() not in words.LINKS and not words.is_gerund(self._peek()):
                break
            if self._peek() not in words.LINKS and clause.verb not in words.POSTURE_VERBS:
                break  # In "watches a dog running", it is the dog that runs.
            while self._peek() in words.LINKS:
                self._index += 1
        return tuple(
            clause for clause in clauses if clause.is_whole or (self._is_finished and clause.verb in _CAN_STAND_ALONE)
        )

    def _clause(self, *, is_first: bool) -> Clause | None:
        has_auxiliary = self._peek() in _AUXILIARIES
        self._index += has_auxiliary
        word = self._peek()
        verb = _STATES.get(word) or words.verb_of(word)
        if word == "laying" and self._peek(1) not in words.PREPOSITIONS:
            verb = "lay"
        is_finite = not has_auxiliary and (is_first or (verb and word == words.inflect(verb, "VBZ")))
        if word == "being" and self._peek(1).endswith("ed"):
            self._index += 2
            return Clause("be", (Phrase(f"being {self._tokens[self._index - 1]}"), *self._phrases("be")))
        if verb and word not in words.FUNCTION_WORDS and (words.is_gerund(word) or word in _STATES or is_finite):
            self._index += 1 + (word == "dressed")
            return Clause(verb, self._phrases(verb))
        if has_auxiliary and verb and word.endswith("ed"):
            self._index += 1
            rest = self._phrases("be")
            if not (rest and rest[0].preposition):
                return None
            return Clause("be", (Phrase(f"{word} {rest[0].preposition}", rest[0].noun), *rest[1:]))
        return Clause("be", self._phrases("be")) if has_auxiliary and word in words.PREPOSITIONS else None

    def _phrases(self, verb: str) -> tuple[Phrase, ...]:
        phrases: list[Phrase] = []
        while self._peek():
            preposition = self._preposition()
            if not preposition and any(phrase.noun for phrase in phrases):
                break
            last = phrases[-1] if phrases else None
            is_after_a_place = bool(last and last.noun and (last.preposition or verb in words.POSTURE_VERBS))
            is_infinitive = preposition == "to" and words.verb_of(self._peek()) == self._peek()
            if (preposition == "with" and is_after_a_place) or is_infinitive:
                break  # What follows is scenery, or a guess at a purpose.
            is_cut = not self._peek() and not self._is_finished
            has_object = self._peek() and self._peek() not in _ENDS_A_NOUN
            noun = self._noun() if has_object else None
            if noun:
                phrases.append(Phrase(preposition, noun))
            elif (preposition in words.PARTICLES or (verb, preposition) in _INWARD) and not (has_object or is_cut):
                phrases.append(Phrase(preposition))
            else:
                break
        return tuple(phrases)

    def _preposition(self) -> str:
        ahead = " ".join(self._tokens[self._index : self._index + 4]) + " "
        found = next((long for long in _LONG_PREPOSITIONS if ahead.startswith(f"{long} ")), "")
        if not found and self._peek() in words.PREPOSITIONS:
            found = self._peek()
        self._index += len(found.split())
        return found

    def _noun(self, *, is_subject: bool = False) -> Noun | None:
        determiner = self._peek() if self._peek() in words.DETERMINERS else ""
        self._index += bool(determiner)
        adjectives = self._adjectives()
        name: list[str] = []
        while self._peek() and not self._ends_noun(name, is_subject):
            name.append(self._peek())
            self._index += 1
            if name[-1] == "of":
                name += [self._peek()] if self._peek() in words.DETERMINERS else []
                self._index += name[-1] != "of"
                self._adjectives()
        is_cut = not self._peek() and not self._is_finished
        if not name or is_cut or len(name) > _LONGEST_NAME or name[-1] in words.FUNCTION_WORDS:
            return None
        is_unfinished = determiner and words.is_adjective(name[-1]) and name[-1] not in ("orange", "light")
        if is_unfinished or (words.PADDING | words.PRONOUNS) & {*name}:
            return None
        colours = [word for word in adjectives if word in words.COLOURS]
        return Noun(determiner, " ".join(name), colours[0] if len(colours) == 1 else "")

    def _adjectives(self) -> list[str]:
        found: list[str] = []
        while True:
            word = self._peek()
            following = self._peek(1)
            joins_two = bool(found) and word in ("and", ",") and following in words.ADJECTIVES | {"and"}
            is_adjective = words.is_adjective(word)
            is_the_noun = not following or (
                following in _ENDS_A_NOUN and self._peek(2) not in words.ADJECTIVES | {"and"}
            )
            if not joins_two and (not is_adjective or is_the_noun or self._is_worn_colour()):
                return found
            found.append(word)
            self._index += 1

    def _is_worn_colour(self) -> bool:
        """As in "a man in black comes in", and not in "a man in black boots comes in"."""
        is_last = _is_third_person(self._peek(1)) and self._peek(1) not in words.CLOTHES
        has_later_verb = (
            self._peek(2) in _AUXILIARIES or _is_third_person(self._peek(2)) or words.is_gerund(self._peek(2))
        )
        return self._peek(-1) == "in" and self._peek() in words.COLOURS and is_last and not has_later_verb

    def _ends_noun(self, name: list[str], is_subject: bool) -> bool:
        word = self._peek()
        if word in _ENDS_A_NOUN or word == "dressed":
            return True
        if not name or name[-1] == "of" or name[-1] in words.DETERMINERS or name[-1].endswith("'s"):
            return False
        is_counted = len(name) == 1 and name[0].isdigit() and word not in words.DETERMINERS  # As in "2 dogs run".
        if words.is_verbatim(word) or is_counted:
            return False
        if word in words.DETERMINERS or word.endswith("ly") or words.is_gerund(word):
            return True
        if word.endswith("ed") and words.verb_of(word) not in (None, word):
            return True
        return is_subject and self._is_main_verb(name[-1])

    def _is_main_verb(self, before: str) -> bool:
        """In "a man in black pants stands", only one of the last two is."""
        word = self._peek()
        verb = words.verb_of(self._peek())
        rest = self._tokens[self._index :]
        clause = rest[: next((i for i, own in enumerate(rest) if own in (",", BREAK, "while", "as")), len(rest))]
        if not verb or word in words.CLOTHES:
            return False
        is_noun_plural = words.singular_of(before.lower()) != before.lower()
        agrees = word == words.inflect(verb, "VBZ") or (
            word == verb and (is_noun_plural or "and" in self._tokens[: self._index])
        )
        is_after_a_person = words.singular_of(before) in words.PEOPLE and word != "hands"
        return agrees and (is_after_a_person or not {*_AUXILIARIES} & {*clause})


def _is_third_person(word: str) -> bool:
    verb = words.verb_of(word) if word else None
    return verb is not None and word == words.inflect(verb, "VBZ")


def _is_plural(subject: Noun) -> bool:
    head = subject.name.partition(" of ")[0].rpartition(" ")[2].lower()
    is_of_people = " of " in subject.name and words.singular_of(subject.head) != subject.head and head in words.GROUPS
    is_counted = subject.determiner in _COUNTS or " and " in subject.name
    return is_counted or is_of_people or words.singular_of(head) != head
