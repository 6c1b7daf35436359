"""The questions that the model is asked about a look, and what is left of its answers."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.backends.base import Backend, Sampling
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Phrase
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.captions.claims import Drafts, draft
from commentary_studio.models.observers.captions.confidence import Standard
from commentary_studio.models.observers.captions.details import A_PERSON
from commentary_studio.models.observers.captions.drafts import Account, account_of, check_account
from commentary_studio.models.observers.captions.examiner import Examiner
from commentary_studio.models.observers.captions.findings import Change, Facts, Findings, Subject, confidence_of
from commentary_studio.models.observers.captions.looks import Look
from commentary_studio.models.observers.captions.movements import MovementCheck
from commentary_studio.models.observers.captions.names import Name, name_of, usable_names
from commentary_studio.models.observers.captions.newcomers import newcomer
from commentary_studio.models.observers.captions.proposals import held_things, is_walking, posture
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.framing import Framer, View
from commentary_studio.models.observers.movement.figures import Figure
from commentary_studio.models.observers.timeline import Timeline

_DETECTOR_TRUST = 0.95


@dataclass(frozen=True)
class Gatherer:
    backend: Backend
    framer: Framer
    timeline: Timeline
    notes: Notes
    names: Sequence[Name]
    on_step: Callable[[], None]
    hint: str = ""  # Like the topic, it is taken as fact.

    @classmethod
    def of(cls, context: Context) -> "Gatherer":
        assert context.judge, "a model that takes no pictures cannot be asked about them"
        names = usable_names(context.notes.names)[0]
        return cls(context.judge, context.framer, context.timeline, context.notes, names, context.on_step)

    @property
    def examiner(self) -> Examiner:
        return Examiner(self.backend, self.on_step, stated=f"{self.notes.topic}. {self.hint}")

    def changes(self, cue: Cue) -> tuple[tuple[Change, ...], Findings]:
        """What the cue's events turn out to be, and the findings that were left out."""
        checker = MovementCheck(self.examiner, self.framer, self.timeline)
        checked = [checker.check(event) for event in cue.events]
        return tuple(change for change, _ in checked if change), tuple(own for _, doubts in checked for own in doubts)

    def newcomer(self, look: Look, view: View) -> Subject:
        """For a figure that the detector takes for a person."""
        subject = newcomer(self.examiner, view, _detected(view))
        return self._named(replace(subject, figure=look.figure, has_company=look.people > 1), [view])

    def draft(self, look: Look, sampling: Sampling) -> Drafts:
        return draft(self.backend, look.drafting, self.notes, sampling, self.on_step, of_person=_is_person(look.figure))

    def account(self, look: Look, drafts: Drafts, *, is_first: bool) -> tuple[Account | None, Drafts]:
        """The drafts' claims and the observers' together. None if they are about nothing that can do anything.

        The first line of a scene can fall back on where its subject is.
        """
        figure = look.figure
        time_ms = look.views[0].time_ms
        account = account_of(drafts.statements, of_person=_is_person(figure) and _is_about_someone(drafts, figure))
        if account is None:
            return None, drafts
        setting = _setting(account)
        proposed = []
        if account.is_person and figure:
            proposed += held_things(self.timeline, figure, time_ms)
            proposed += posture(self.timeline, figure, look.checking[0].time_ms, setting)
        clauses = list(dict.fromkeys([*account.clauses, *proposed]))
        if figure and is_walking(figure, time_ms, look.views[-1].time_ms):
            clauses = [clause for clause in clauses if clause.verb != "stand"]
        if setting and is_first:
            clauses.append(Clause("be", (setting,)))
        witnessed = frozenset(words.content_lemmas(" ".join(clause.present() for clause in proposed)))
        return replace(account, clauses=tuple(dict.fromkeys(clauses))), replace(drafts, witnessed=witnessed)

    def facts(self, look: Look, account: Account, drafts: Drafts, standard: Standard) -> Facts:
        facts = check_account(account, _as_observed(look, account), self.examiner, look, drafts, standard)
        activities = facts.activities if confidence_of(facts.subject.findings) >= standard.core else ()
        return replace(facts, subject=self._named(facts.subject, look.checking), activities=activities)

    def _named(self, subject: Subject, views: Sequence[View]) -> Subject:
        return replace(subject, name=name_of(subject, self.names, self.examiner, views))


def _setting(account: Account) -> Phrase | None:
    """Where the drafts say it is. That is often right even when what they say is done there is not."""
    places = Counter(
        replace(phrase, noun=phrase.noun.without_colour())
        for phrase in account.phrases
        if phrase.preposition in ("in", "on") and phrase.noun and phrase.noun.head in words.SETTINGS
    )
    return places.most_common(1)[0][0] if places else None


def _detected(view: View) -> Finding:
    return Finding(
        claim="a person", confidence=_DETECTOR_TRUST, witness="detector", checked_ms=(view.time_ms,), box=view.box
    )


def _as_observed(look: Look, account: Account) -> Subject:
    figure = look.figure
    view = look.views[0]
    is_the_figure = figure and figure.kind in (None, _kind_of(account.noun.head)) and not account.is_plural
    subject = Subject(A_PERSON, figure=figure if is_the_figure else None, has_company=look.people > 1)
    return replace(subject, findings=(_detected(view),)) if account.is_person and look.people else subject


def is_creature_or_vehicle(subject: Subject) -> bool:
    return _kind_of(subject.noun.head) is not None


def _is_person(figure: Figure | None) -> bool:
    return figure is not None and figure.kind == "person"


def _is_about_someone(drafts: Drafts, figure: Figure | None) -> bool:
    if any(own.is_plural for own in drafts.statements[:1]):
        return False
    return any(own.is_of_one_person for own in drafts.statements) or bool(figure and figure.detections > 1)


def _kind_of(noun: str) -> str | None:
    kinds = {"person": words.PEOPLE, "animal": words.ANIMALS, "vehicle": words.VEHICLES}
    return next((kind for kind, nouns in kinds.items() if noun in nouns), None)
