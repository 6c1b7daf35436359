"""Which facts are worth a line, given what has been said, and what their subject may be called."""

from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun
from commentary_studio.models.observers.captions.cast import Cast, Character
from commentary_studio.models.observers.captions.confidence import SURE_FROM
from commentary_studio.models.observers.captions.findings import (
    Activity,
    Change,
    Facts,
    Happening,
    Label,
    Subject,
    Version,
)
from commentary_studio.models.observers.movement.figures import Figure

_THREAD_MS = 20_000  # After a longer silence, "she" would be a riddle.
_AGAIN_MS = 20_000
_SOON_MS = 8000
_NEVER_STALE = ("falls", "drops", "enters", "returns", "leaves")
_VERB_OF: dict[Happening, str] = {"drinks": "drink", "eats": "eat", "phones": "speak"}
_SYNONYMS = {"talk": "speak", "chat": "speak", "jog": "run", "sprint": "run", "stroll": "walk", "slice": "cut"}
_POSTURE_AFTER: dict[Happening, str] = {
    "sits down": "sit",
    "sits up": "sit",
    "drops": "sit",
    "crouches": "crouch",
    "lies down": "lie",
    "falls": "lie",
    "stands up": "stand",
    "stops": "stand",
    "straightens": "stand",
    "leans": "lean",
    "bends": "bend",
}
_CERTAIN = Finding(claim="", confidence=1)
_WALKING = ("enters", "returns", "leaves", "crosses")


@dataclass(frozen=True)
class News:
    character: Character
    references: tuple[Label, ...]  # Each way to name the subject that can mean no one else; the best first.
    changes: tuple[Change, ...] = ()
    activities: tuple[Activity, ...] = ()  # The most worth telling first.
    is_again: bool = False
    follows_on: bool = False  # The line before was about the same subject, and not long ago.
    known_things: frozenset[str] = frozenset()
    is_soon: bool = False  # So soon after the line before that "then" fits.

    @property
    def is_sight(self) -> bool:
        """The news is only that they are there."""
        return not self.changes and not self.activities


@dataclass
class Story:
    cast: Cast = field(default_factory=Cast)
    _things: set[str] = field(default_factory=set)
    _last: Character | None = None  # Of the latest line.
    _last_ms: int = 0
    _last_had_others: bool = False
    _last_noun: str = ""  # These two outlast a cut, since the next shot often shows the same again.
    _last_verbs: frozenset[str] = frozenset()

    @property
    def has_begun(self) -> bool:
        """Whether anything has been said of this scene."""
        return self._last is not None

    def begin_scene(self, time_ms: int) -> None:
        self.cast.clear(time_ms)
        self._things = set()
        self._last = None

    def news(self, facts: Facts, time_ms: int, *, must_speak: bool = False) -> News | None:
        is_arriving = any(change.happening == "enters" for change in facts.changes)
        character = self.cast.meet(facts.subject, time_ms, is_arriving=is_arriving)
        changes = [own for own in facts.changes if must_speak or self._repeats(character, own, time_ms) < 2]
        if is_arriving and character.has_left:
            changes = [replace(own, happening="returns") if own.happening == "enters" else own for own in changes]
        is_soon = time_ms - self._last_ms <= _SOON_MS
        just_said = self._last_verbs if is_soon and not self.has_begun and facts.subject.is_person else frozenset()
        fresh = (own for own in facts.activities if self._is_new(character, own) and own.clause.verb not in just_said)
        activities = sorted(fresh, key=_dullness)
        if must_speak and not changes and all(own.is_dull for own in activities):
            activities = sorted([*facts.activities, *facts.guesses], key=_dullness)
        if facts.is_sight:
            is_known = (is_soon and character.noun == self._last_noun) or (character.called and not must_speak)
            return None if is_known else self._sight(character, time_ms)
        if not changes and not activities:
            return None
        follows_on = self._last is character and time_ms - self._last_ms <= _THREAD_MS
        references = self._references(character, time_ms, follows_on)
        if not (must_speak or changes) and activities[0].is_dull:
            references = references[:1]  # Its only news is what they wear.
        return News(
            character,
            references,
            tuple(changes),
            tuple(activities),
            len(changes) == 1
            and changes[0].happening not in _NEVER_STALE
            and self._repeats(character, changes[0], time_ms) > 0,
            follows_on,
            frozenset(self._things),
            is_soon,
        )

    def told(
        self, character: Character, changes: tuple[Change, ...], clauses: tuple[Clause, ...], time_ms: int
    ) -> None:
        character.called = character.noun
        character.told_gender = character.told_gender or character.gender
        for change in changes:
            character.happenings = [*character.happenings[-5:], (time_ms, change.happening)]
            character.has_left = change.happening == "leaves"
            if change.happening in _POSTURE_AFTER or change.happening in _WALKING:
                character.doing = {
                    verb: own for verb, own in character.doing.items() if verb not in words.POSTURE_VERBS
                }
                character.doing[_POSTURE_AFTER.get(change.happening, "walk")] = {change.place}
            if change.happening in _VERB_OF:
                character.doing.setdefault(_VERB_OF[change.happening], set())
            self._things.add(change.place)
        for clause in clauses:
            character.doing.setdefault(_gist(clause), set()).update(_things_in(clause))
            self._things |= _things_in(clause)
        self._last = character
        self._last_ms = time_ms
        self._last_noun = character.noun
        self._last_verbs = frozenset(clause.verb for clause in clauses) - {"be"}
        self._last_had_others = any(words.PEOPLE & _things_in(clause) for clause in clauses)

    def overheard(self, subject: Subject, clauses: tuple[Clause, ...], time_ms: int) -> None:
        """Takes up the thread of a line that is already there."""
        self.told(self.cast.meet(subject, time_ms), (), clauses, time_ms)

    def has_heard(self, figure: Figure | None, noun: Noun, clause: Clause) -> bool:
        """Whether a claim would be no news even if it were true, and so is not worth checking."""
        character = self.cast.following(figure) or (self._last if figure is None else None)
        if not character or not character.called:
            return False
        is_same = character.subject.noun.head == noun.head or (
            character.subject.is_person and noun.head in words.PEOPLE
        )
        return is_same and not self._is_new(character, Activity((Version(clause, (_CERTAIN,)),)))

    def _sight(self, character: Character, time_ms: int) -> News | None:
        """That "someone" is there is true of nearly any scene, and so is not news."""
        references = self._references(character, time_ms, follows_on=False)
        telling = tuple(own for own in references if own.text not in ("someone", "someone else", "the person"))
        return News(character, telling, follows_on=self.has_begun) if telling else None

    def _repeats(self, character: Character, change: Change, time_ms: int) -> int:
        if change.happening in _NEVER_STALE:
            return 0
        recent = [own for at_ms, own in character.happenings if time_ms - at_ms <= _AGAIN_MS]
        return recent.count(change.happening)

    def _is_new(self, character: Character, activity: Activity) -> bool:
        clause = activity.clause
        if activity.is_dull:
            return not character.called and character.clothes is not None and clause.verb in ("stand", "sit")
        told = set().union(*character.doing.values())
        new_things = _things_in(clause) - told - words.PLACES - words.VAGUE_NOUNS
        if clause.verb == "be" and character.called:
            return False
        if clause.verb in words.POSTURE_VERBS and character.doing.keys() & words.POSTURE_VERBS:
            # Unless the body moved, another posture or another seat is only another guess.
            return clause.verb not in character.doing and activity.confidence >= SURE_FROM
        if _gist(clause) in character.doing:
            return bool(new_things) and activity.confidence >= SURE_FROM
        says_little = clause.verb in words.WEAK_VERBS or clause.verb in words.POSTURE_VERBS
        return not character.doing or bool(new_things) or not says_little

    def _references(self, character: Character, time_ms: int, follows_on: bool) -> tuple[Label, ...]:
        subject = character.subject
        gender = character.gender
        findings = (*subject.findings, *character.gender_findings)
        if subject.noun.is_name and not character.name:
            return (Label(subject.noun.text, subject.findings),)
        is_known = character.called and (subject.figure or not subject.has_company)
        if not (is_known or character.name):
            return self._introductions(character, time_ms)
        references = []
        if gender and follows_on and not subject.has_company and not self._last_had_others:
            references.append(Label(gender, findings))
        if character.name:
            return *references, Label(character.name.text, (*subject.findings, *character.name.findings))
        noun = "person" if character.called == "person" and not follows_on else character.noun
        if subject.has_company and character.clothes:
            return (Label(f"the {noun} {character.clothes.text}", (*findings, *character.clothes.findings)),)
        if subject.has_company and subject.is_person:
            return self._introductions(character, time_ms)
        return *references, Label(f"the {_shortened(noun)}" if subject.is_plural else f"the {noun}", findings)

    def _introductions(self, character: Character, time_ms: int) -> tuple[Label, ...]:
        subject = character.subject
        findings = (*subject.findings, *character.gender_findings)
        is_another = not character.called and self.cast.has_another(character, time_ms)
        if not subject.is_person:
            is_plain = not (subject.is_plural or subject.noun.colour)
            noun = replace(subject.noun, determiner="another") if is_another and is_plain else subject.noun
            return tuple(dict.fromkeys([Label(noun.text, findings), Label(noun.without_colour().text, findings[:1])]))
        someone = Label("someone else" if is_another else "someone", subject.findings)
        plain = someone
        if character.noun != "person":
            plain = Label(Noun("another" if is_another else "a", character.noun).text, findings)
        clothes = character.clothes
        dressed = [Label(f"{plain.text} {clothes.text}", (*plain.findings, *clothes.findings))] if clothes else []
        return tuple(dict.fromkeys([*dressed, plain, someone]))


def _shortened(plural: str) -> str:
    """Such as "people" for "group of people"."""
    return "two" if " and " in plural else plural.rpartition(" of ")[2]


def _gist(clause: Clause) -> str:
    return _SYNONYMS.get(clause.verb, clause.verb)


def _things_in(clause: Clause) -> set[str]:
    return {words.singular_of(noun.head) for noun in clause.nouns}


def _dullness(activity: Activity) -> tuple[bool, ...]:
    verb = activity.clause.verb
    return activity.is_dull, verb == "be", verb in words.POSTURE_VERBS, verb in words.WEAK_VERBS
