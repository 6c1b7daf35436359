"""See and Check for one cue: what to ask the model, and what is left of its answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from commentary_studio.core.commentary import Notes
from commentary_studio.core.evidence import Finding
from commentary_studio.models.backends.base import Backend, Sampling
from commentary_studio.models.language import words
from commentary_studio.models.pipeline.check.confidence import KEEP_FROM
from commentary_studio.models.pipeline.check.details import A_PERSON
from commentary_studio.models.pipeline.check.drafts import account_of, check_account
from commentary_studio.models.pipeline.check.examiner import Examiner, left_out
from commentary_studio.models.pipeline.check.movements import MovementCheck
from commentary_studio.models.pipeline.check.names import Name, name_of
from commentary_studio.models.pipeline.facts import Change, Facts, Findings, Subject, confidence_of
from commentary_studio.models.pipeline.see.claims import Drafts, draft, held_things
from commentary_studio.models.pipeline.see.cues import Cue
from commentary_studio.models.pipeline.see.figures import Figure
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.looks import Look
from commentary_studio.models.pipeline.see.record import Record

_DETECTOR_TRUST = 0.95


@dataclass(frozen=True)
class Gatherer:
    backend: Backend
    framer: Framer
    record: Record
    notes: Notes
    names: Sequence[Name]
    on_step: Callable[[], None]

    @property
    def examiner(self) -> Examiner:
        return Examiner(self.backend, self.on_step)

    def changes(self, cue: Cue) -> tuple[tuple[Change, ...], Findings]:
        """What the cue's events turn out to be, and the findings that were left out."""
        checker = MovementCheck(self.examiner, self.framer, self.record)
        checked = [checker.check(event) for event in cue.events]
        return tuple(change for change, _ in checked if change), tuple(own for _, doubts in checked for own in doubts)

    def draft(self, look: Look, sampling: Sampling) -> Drafts:
        return draft(self.backend, look.drafting, self.notes, sampling, self.on_step, of_person=_is_person(look.figure))

    def facts(self, look: Look, drafts: Drafts) -> Facts | None:
        """None if the drafts are about nothing that can do anything."""
        figure = look.figure
        of_person = _is_person(figure) and not any(own.is_plural for own in drafts.statements[:1])
        account = account_of(drafts.statements, of_person=of_person and _is_about_someone(drafts, figure))
        if account is None:
            return None
        if figure and account.is_person:
            held = held_things(self.record, figure, look.views[0].time_ms)
            named = {noun.head for clause in account.clauses for noun in clause.nouns}
            account = replace(
                account, clauses=(*account.clauses, *(own for own in held if own.nouns[0].head not in named))
            )
        seen = Subject(A_PERSON, has_company=look.people > 1)
        if (
            figure
            and _kind_of(account.noun.head) == (figure.kind or _kind_of(account.noun.head))
            and not account.is_plural
        ):
            seen = replace(seen, figure=figure)
        if account.is_person and look.people:
            seen = replace(seen, findings=(self.detected(look),))
        facts = check_account(account, seen, self.examiner, look.checking, drafts.frames_ms)
        subject = facts.subject
        if self.names:
            subject = replace(subject, name=name_of(subject, self.names, self.examiner, look.checking))
        if confidence_of(subject.findings) < KEEP_FROM:
            return replace(
                facts, subject=subject, activities=(), doubts=(*facts.doubts, *map(left_out, subject.findings))
            )
        return replace(facts, subject=subject)

    def detected(self, look: Look) -> Finding:
        view = look.views[0]
        return Finding(
            claim="a person", confidence=_DETECTOR_TRUST, witness="detector", checked_ms=(view.time_ms,), box=view.box
        )


def is_creature_or_vehicle(subject: Subject) -> bool:
    return _kind_of(subject.noun.head) is not None


def _is_person(figure: Figure | None) -> bool:
    return figure is not None and figure.kind == "person"


def _is_about_someone(drafts: Drafts, figure: Figure | None) -> bool:
    return any(own.is_of_one_person for own in drafts.statements) or bool(figure and figure.detections > 1)


def _kind_of(noun: str) -> str | None:
    kinds = {"person": words.PEOPLE, "animal": words.ANIMALS, "vehicle": words.VEHICLES}
    return next((kind for kind, nouns in kinds.items() if noun in nouns), None)
