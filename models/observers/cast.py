"""Who is on show, and what each may be called."""

import math
import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.generation.playbooks import Playbook
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.observers.base import Context, Subject
from commentary_studio.models.observers.claims.confidence import KEEP_FROM
from commentary_studio.models.observers.claims.details import gender_detail
from commentary_studio.models.observers.claims.judge import ClaimJudge
from commentary_studio.models.observers.claims.names import Name, usable_names
from commentary_studio.models.observers.frame_vectors import FrameVectors, squashed
from commentary_studio.models.observers.framing import Crop
from commentary_studio.models.observers.movement.objects import TrackedObject
from commentary_studio.models.runtime.stopwatch import timed

PEOPLE_LOOKS = {noun: (f"a photo of a {noun}", f"a {noun}") for noun in ("woman", "girl", "man", "boy")}

_SURE_GENDER = 0.92  # A wrong pronoun is worse than none.
_SURE_AGE = 0.97
_AWAY_MS = 20_000  # After longer, like clothes are too little to know someone by.
_SAME_CLOTHES = 0.6
_OTHER_CLOTHES = 0.4
_CLOSE = 0.5  # Of the picture's height.
_REMEMBERED = 12
NOT_PEOPLE = ("animals", "vehicles")


class Cast:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._subjects: dict[TrackedObject, Subject] = {}

    def subject_for(self, tracked: TrackedObject, time_ms: int) -> Subject:
        if tracked not in self._subjects:
            subject = self._returning(tracked) or self._told_apart(self._newcomer(tracked, time_ms), tracked)
            self._subjects = dict([*self._subjects.items(), (tracked, subject)][-_REMEMBERED:])
        others = [own for own in self._context.timeline.objects_at(time_ms) if own is not tracked]
        has_company = self._context.timeline.headcount(time_ms) > 1 and any(own.kind == tracked.kind for own in others)
        return replace(self._subjects[tracked], has_company=has_company)

    def performer(self, playbook: Playbook | None, span: Span) -> Subject:
        """Whoever does the activity. A person goes by their role once the listener knows what it is."""
        who = playbook.who if playbook else "someone"
        role = Subject(key=who, introduction=who, noun=who)
        head = who.rpartition(" ")[2]
        if playbook and playbook.several:
            return replace(role, is_plural=True)
        if playbook and playbook.group in NOT_PEOPLE and head not in words.PEOPLE:
            return replace(role, name=self.name_of_thing(head), pronoun="it")
        if playbook and playbook.group not in ("sport", "games"):
            role = replace(role, introduction="someone")
        timeline = self._context.timeline
        time_ms = min(span[0] + 1000, sum(span) // 2, timeline.reached_ms)
        tracked = timeline.lone_subject(time_ms, time_ms)
        if tracked and tracked.kind == "person" and tracked.has_shown_a_body:
            person = self.subject_for(tracked, time_ms)
            if who == "someone":
                return person
            if playbook and playbook.group in ("sport", "games") and tracked.box_at(time_ms).height < _CLOSE:
                return replace(role, name=person.name)  # Someone small and in kit could be anyone.
            return replace(person, introduction=person.introduction if person.pronoun else role.introduction, noun=who)
        # A bare name is that of whoever is alone, even if only their hands are seen.
        is_alone = timeline.headcount(time_ms) < 2
        return replace(role, name=next((own.name for own in self._names if is_alone and not own.marks), ""))

    def name_of_thing(self, head: str) -> str:
        """Empty unless exactly one name fits."""
        fitting = [own.name for own in self._names if own.kind == head]
        return fitting[0] if len(fitting) == 1 else ""

    @cached_property
    def _names(self) -> list[Name]:
        return usable_names(self._context.notes.names)[0]

    def _returning(self, tracked: TrackedObject) -> Subject | None:
        """The tracker loses people at each cut, and they are known again by their clothes."""
        first_ms = tracked.first.time_ms
        for other, subject in reversed(self._subjects.items()):
            has_just_gone = other.gone_ms is not None and 0 <= first_ms - other.gone_ms <= _AWAY_MS
            if has_just_gone and other.looks_like(tracked.colours) >= _SAME_CLOTHES and not self._has_left(other):
                return None if self._context.timeline.scenes.has_moved_on(other.gone_ms or 0, first_ms + 1) else subject
        return None

    def _told_apart(self, subject: Subject, tracked: TrackedObject) -> Subject:
        """It is "another" only if it is plainly not the last of its kind."""
        other = next((own for own, its in reversed(self._subjects.items()) if its.noun == subject.noun), None)
        if other is None or self._context.timeline.scenes.has_moved_on(
            other.first.time_ms + 1, tracked.first.time_ms + 1
        ):
            return subject
        is_unlike = tracked.kind == "person" and other.looks_like(tracked.colours) < _OTHER_CLOTHES
        if not (is_unlike or other.is_present(tracked.first.time_ms + 1000)):
            return subject
        introduction = (
            "someone else" if subject.introduction == "someone" else re.sub("^an? ", "another ", subject.introduction)
        )
        return replace(subject, introduction=introduction)

    def _has_left(self, tracked: TrackedObject) -> bool:
        return any(own.tracked is tracked and own.move == "leaves" for own in self._context.timeline.events)

    def _newcomer(self, tracked: TrackedObject, time_ms: int) -> Subject:
        key = f"{tracked.label} {tracked.first.time_ms} {tracked.first.box.left:.2f}"
        if tracked.kind != "person":
            return replace(_known_as(tracked.label, key), name=self.name_of_thing(tracked.label), pronoun="it")
        later_ms = min(time_ms + 1000, self._context.timeline.reached_ms)
        times_ms = dict.fromkeys(
            [time_ms, later_ms if tracked.is_present(later_ms) else max(tracked.first.time_ms, time_ms - 1000)]
        )
        crops = [
            crop for own in times_ms if (crop := self._context.framer.crop(own, tracked.box_at(own), is_close=True))
        ]
        chances = self._chances(crops)
        p_female = chances["woman"] + chances["girl"]
        name, findings = self._name_for(crops, p_female, self._context.timeline.headcount(time_ms))
        if max(p_female, 1 - p_female) < _SURE_GENDER:
            return Subject(key=key, introduction="someone", noun="the person", name=name, findings=findings)
        adult, child = ("woman", "girl") if p_female > 0.5 else ("man", "boy")
        gender = Finding(
            claim=f"a {adult} or {child}",
            confidence=round(min(1, chances[adult] + chances[child]), 3),
            witness="recogniser" if self._context.recognisers else "model",
            checked_ms=tuple(crop.time_ms for crop in crops),
            box=crops[0].box,
        )
        noun = child if chances[child] >= _SURE_AGE else adult
        return replace(_known_as(noun, key), name=name, pronoun=words.gender_of(noun), findings=(gender, *findings))

    def _chances(self, crops: list[Crop]) -> dict[str, float]:
        """Of each noun for a person. A second frame is looked at only if the first leaves doubt."""
        if self._context.recognisers is None:
            found = self._context.shared(ClaimJudge).examine([gender_detail("she")] if crops else [], crops[:1])
            p_female = next((own.confidence for own in found.values()), 0.5)
            return {"woman": p_female, "girl": 0, "man": 1 - p_female, "boy": 0}
        logits = []
        odds = np.ones(len(PEOPLE_LOOKS))
        for crop in crops:
            with timed("recognising"):
                vector = self._context.recognisers.image.embed([squashed(crop.picture)])
            logits.append(self._context.shared(FrameVectors).logits(vector, list(PEOPLE_LOOKS.values()))[0])
            total = np.sum(logits, 0) / math.sqrt(len(logits))  # Two frames of one person err together.
            odds = np.exp(total - total.max())
            if abs(odds[:2].sum() / odds.sum() - 0.5) > 0.48:
                break
        return dict(zip(PEOPLE_LOOKS, (odds / odds.sum()).tolist(), strict=True))

    def _name_for(self, crops: list[Crop], p_female: float, people: int) -> tuple[str, tuple[Finding, ...]]:
        """The name is empty unless exactly one fits."""
        chances = {"she": p_female, "he": 1 - p_female, "": 1}
        fitting = [
            own
            for own in self._names
            if own.kind in words.PEOPLE
            and (own.marks or people < 2)
            # A description is judged below, and that says man or woman too.
            and chances[words.gender_of(own.kind)] >= (1 - _SURE_GENDER if own.detail else KEEP_FROM)
        ]
        details = [own.detail for own in fitting if own.detail]
        found = self._context.shared(ClaimJudge).examine(details, crops[:1]) if crops else {}
        named = [
            (own.name, (found[own.detail],) if own.detail else ())
            for own in fitting
            if not own.detail or (own.detail in found and found[own.detail].confidence >= KEEP_FROM)
        ]
        return named[0] if len(named) == 1 else ("", ())


def _known_as(noun: str, key: str) -> Subject:
    return Subject(key=key, introduction=Noun("a", noun).text, noun=f"the {noun}")
