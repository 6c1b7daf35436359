"""Every way to say a piece of news in one sentence, and choosing among them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from commentary_studio.core.domain.commentary import count_words
from commentary_studio.core.generation.styles import Composing
from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, sentence
from commentary_studio.models.observers.captions.confidence import SURE_FROM
from commentary_studio.models.observers.captions.findings import Activity, Change, Findings, Label, Version
from commentary_studio.models.observers.captions.names import Name
from commentary_studio.models.observers.captions.news import News
from commentary_studio.models.writers.built_in.changes import clauses_for

MOST_WORDS = 14
_LEAD_INS = ("Now we see", "Here we have", "Next we see", "Over to")
_CARRYING = ("hold", "carry")
_MAKES_WAY = ("stops", "leans", "bends", "lifts hand", "lifts hands")  # What someone is doing says more than these.
_ONLY_ONE = ("floor", "ground", "sky", "sea", "ocean", "ceiling")
_POSSESSIVES = {"she": "her", "he": "his", "": "their"}
_USUAL = Composing()


@dataclass(frozen=True)
class Telling:
    text: str
    findings: Findings
    changes: tuple[Change, ...] = ()
    clauses: tuple[Clause, ...] = ()


class Teller:
    def __init__(self, avoided: Avoided, names: Sequence[Name], manner: Composing = _USUAL) -> None:
        self._avoided = avoided
        self._manner = manner
        self._names = names

    def tellings(self, news: News, room: int, before: Sequence[str], taken: Collection[str] = ()) -> list[Telling]:
        """The best first. `room` is in words, `before` has the latest lines, and `taken` wordings come last."""
        openings = [text.partition(" ")[0].lower() for text in before[-2:]]
        candidates = self._sights(news, before) if news.is_sight else self._sentences(news, openings)
        found: dict[str, Telling] = {}
        for telling in candidates:
            if not self._avoided.is_in(telling.text):
                found.setdefault(telling.text, telling)

        def faults(telling: Telling) -> tuple[int, bool, bool]:
            excess = max(0, count_words(telling.text) - min(room, MOST_WORDS))
            ending = telling.text.split()[-3:]
            is_an_echo = bool(telling.changes) and any(text.split()[-3:] == ending for text in before[-2:])
            return excess, telling.text in taken, is_an_echo

        return sorted(found.values(), key=faults)

    def _sights(self, news: News, before: Sequence[str]) -> Iterator[Telling]:
        if self._manner.lead_ins:
            return _led_in(news, before)
        return (Telling(sentence(reference.text), reference.findings) for reference in news.references)

    def _sentences(self, news: News, openings: list[str]) -> Iterator[Telling]:
        subjects = list(_subjects(news) if self._manner.links else news.references)
        if news.character.called:
            subjects.sort(key=lambda own: _staleness(own.text.partition(" ")[0].lower(), openings))
        for predicate, subject in product(_Predicates(news, self._names).all(), subjects):
            text = sentence(f"{subject.text} {predicate.text}")
            yield replace(predicate, text=text, findings=(*subject.findings, *predicate.findings))


def _led_in(news: News, before: Sequence[str]) -> Iterator[Telling]:
    """The lead-in that was used longest ago comes first."""

    def last_use(lead_in: str) -> int:
        return max((index for index, text in enumerate(before) if text.startswith(lead_in)), default=-1)

    lead_ins = sorted(_LEAD_INS, key=last_use) if before else ["We see"]
    if news.follows_on:
        lead_ins = ["We also see"]
    for reference, lead_in in product(news.references, lead_ins):
        yield Telling(sentence(f"{lead_in} {reference.text}"), reference.findings)


def _subjects(news: News) -> Iterator[Label]:
    yield from news.references[:1]
    if news.follows_on and (news.is_soon or not news.changes):
        link = "then" if news.changes else "now"
        yield from (replace(own, text=f"{link} {own.text}") for own in news.references[:1])
    yield from news.references[1:]


def _staleness(opening: str, openings: list[str]) -> int:
    return sum(age for age, own in enumerate(openings, 1) if own == opening)


class _Predicates:
    def __init__(self, news: News, names: Sequence[Name]) -> None:
        self._news = news
        self._names = names
        subject = news.character.subject
        self._is_plural = subject.is_plural
        self._possessive = _POSSESSIVES[news.character.gender] if subject.is_person or subject.is_plural else "its"

    def all(self) -> Iterator[Telling]:
        """Those that say the most come first."""
        changes = self._news.changes
        activities = self._news.activities
        if not changes:
            yield from self._two_activities(activities)
            yield from (own for activity in activities for own in self._activity(activity))
            return
        if len(changes) > 1:
            for first, second in product(*(self._change(own) for own in changes[:2])):
                yield _joined(first, ", and ", second)
        main = max(changes, key=lambda own: own.happening not in _MAKES_WAY)
        yield from self._change_and_activity(main, activities)
        yield from self._change(main)

    def _change_and_activity(self, change: Change, activities: Sequence[Activity]) -> Iterator[Telling]:
        for activity in activities:
            verb = activity.clause.verb
            if activity.is_dull:
                continue
            if verb in _CARRYING:
                for first, second in product(self._change(change), self._activity(activity, is_participle=True)):
                    yield _joined(first, ", ", second)
            elif change.happening in _MAKES_WAY and _goes_with(change, verb):
                if change.happening == "lifts hand" or verb in words.POSTURE_VERBS:
                    yield from (replace(own, changes=(change,)) for own in self._activity(activity))
                else:
                    yield from (
                        _joined(own[0], " and ", own[1])
                        for own in product(self._change(change), self._activity(activity))
                    )

    def _two_activities(self, activities: Sequence[Activity]) -> Iterator[Telling]:
        if not activities:
            return
        main = activities[0]
        for other in activities[1:]:
            verbs = main.clause.verb, other.clause.verb
            is_apart = verbs[0] != verbs[1] and not {noun.head for noun in main.clause.nouns} & {
                noun.head for noun in other.clause.nouns
            }
            is_setting = verbs[1] in words.POSTURE_VERBS and verbs[0] not in words.POSTURE_VERBS and verbs[0] != "be"
            if is_apart and is_setting and not other.is_dull and other.confidence >= SURE_FROM:
                for first, second in product(self._activity(other), self._activity(main, is_participle=True)):
                    yield _joined(first, ", ", second)

    def _change(self, change: Change) -> list[Telling]:
        again = " again" if self._news.is_again else ""
        return [
            Telling(clause.present(is_plural=self._is_plural) + again, change.findings, (change,))
            for clause in clauses_for(change, self._possessive)
        ]

    def _activity(self, activity: Activity, *, is_participle: bool = False) -> list[Telling]:
        if is_participle:
            return [self._told(own, self._in_context(own.clause).participle()) for own in activity.versions]
        tellings = []
        for version in activity.versions:
            clause = self._in_context(version.clause)
            if clause.is_whole:  # Nobody says "A man stands."
                tellings.append(self._told(version, clause.present(is_plural=self._is_plural)))
            if clause == Clause("lie"):
                clause = Clause("lie", (Phrase("down"),))  # Or it would be heard as telling a lie.
            if clause.verb not in ("be", "have"):
                tellings.append(self._told(version, f"{'are' if self._is_plural else 'is'} {clause.participle()}"))
        return tellings

    def _told(self, version: Version, text: str) -> Telling:
        return Telling(text, version.findings, (), (version.clause,))

    def _in_context(self, clause: Clause) -> Clause:
        phrases = (Phrase(own.preposition, own.noun and self._noun(own.noun, clause.verb)) for own in clause.phrases)
        return replace(clause, phrases=tuple(phrases))

    def _noun(self, noun: Noun, verb: str) -> Noun:
        named = [name.name for name in self._names if name.names_thing(noun)]
        head = words.singular_of(noun.head)
        if len(named) == 1:
            return Noun("", named[0])
        if head in ("object", "item", "thing"):
            return Noun("", f"something {noun.colour}".strip())
        if noun.determiner in words.POSSESSIVES:
            return replace(noun, determiner=self._possessive if head in words.BODY_PARTS | words.CLOTHES else "the")
        # One with a colour may be another of its kind.
        is_known = head in self._news.known_things and head not in words.PEOPLE and not noun.colour
        is_played = verb == "play" and noun.name in words.INSTRUMENTS and not noun.colour
        if noun.determiner in ("a", "an") and (is_known or is_played or noun.name in _ONLY_ONE):
            return Noun("the", noun.name)
        return noun


def _goes_with(change: Change, verb: str) -> bool:
    if verb in words.POSTURE_VERBS:
        return verb in ("lean", "bend") and change.happening in ("leans", "bends")
    return verb != "be" and (change.happening == "lifts hand" or verb not in ("walk", "run"))


def _joined(first: Telling, link: str, second: Telling) -> Telling:
    return Telling(
        f"{first.text}{link}{second.text}",
        (*first.findings, *second.findings),
        (*first.changes, *second.changes),
        (*first.clauses, *second.clauses),
    )
