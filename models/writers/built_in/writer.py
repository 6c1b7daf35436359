"""The writer for a model that can follow no instruction. It picks the facts worth telling, and says their wordings."""

import math
from bisect import insort
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from commentary_studio.core.domain.commentary import Span, Utterance, count_words
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, Evidence, Finding, confidence_of, evidence_of
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cues import BREATH_MS, brisk_length_ms
from commentary_studio.models.requests import Candidate, Checking, LineRequest
from commentary_studio.models.writers.built_in.rewording import by_rule, with_hint
from commentary_studio.models.writers.built_in.wordings import is_lively, wordings_for

_LEAST_IMPORTANCE = (0.7, 0.25, 0.1)  # At the least, the usual and the greatest talkativeness.
_BIG_MOMENT = 0.9
_EXCITEMENT = 0.8
_PATIENCE_MS = 1750, 3500  # How late an event may be told: a brief one, and one that is still going on.
_LIVE_PATIENCE_MS = 2000  # More, since a live fact is known only once it has happened.
_EARLY_MS = 700  # A line may start just before its fact, if the voice must stop soon after.
_OPENING_WAIT_MS = 1500  # Even a big moment waits so long for the shortest opening.
_LULL_MS = 3000
_LINES_FOR_BACKGROUND = 3  # So that at most one line in four is background.
_SENTENCE_MS = 3000
_MOST_SENTENCES = 3
_MOST_RECALLED = 200  # Lines. A long video has thousands, and each request would read them all.
_ALTERNATIVES = 5


class _Booking(NamedTuple):
    span: Span
    fact: Fact


class BuiltInWriter:
    checking: Checking = "trust"  # Each fact was checked by its observer.
    places_lines = True

    def __init__(self, context: Context) -> None:
        self._context = context

    def write(self, request: LineRequest) -> list[Candidate]:
        if request.instruction:
            return self._reworded(request)
        facts = self._news(request)
        if request.cue.slots:
            return self._for_window(facts, request)
        return self._for_span(facts, request) if request.cue.reason == "given" else self._for_now(facts, request)

    def _reworded(self, request: LineRequest) -> list[Candidate]:
        instruction = request.instruction
        assert instruction
        if instruction.kind == "hint":
            line = with_hint(instruction, request.words, self._context)
        else:
            line = by_rule(instruction, self._context.notes)
        return [Candidate((line.text,), details=details_of(line), evidence=evidence_of(line))] if line else []

    def _news(self, request: LineRequest) -> list[Fact]:
        """What has not been told, and is sure and important enough. The most important comes first."""
        near = [line for line in request.said if line.start_ms <= request.cue.span[1] + _LULL_MS][-_MOST_RECALLED:]
        told_ms = {key: line.start_ms for line in near for key in details_of(line).tells or ()}

        def is_told(fact: Fact) -> bool:
            return told_ms.get(_key(fact), -math.inf) > fact.span[0] - fact.repeat_ms

        least = np.interp(request.talkativeness, [0, 0.5, 1], _LEAST_IMPORTANCE)
        facts = [fact for fact in request.facts if fact.kind != "hint" and self._wordings(fact, request, ())]
        facts.sort(key=lambda fact: -fact.importance)
        sure = [fact for fact in facts if fact.confidence >= DOUBTFUL_BELOW]
        news = [fact for fact in sure if not is_told(fact) and fact.importance >= least]
        if request.must_speak and all(fact.kind == "background" for fact in news):
            facts = [fact for fact in facts if fact.kind != "background"]
            return sorted(facts, key=lambda fact: (fact not in sure, is_told(fact), -fact.confidence))[:1]
        return news

    def _for_window(self, facts: list[Fact], request: LineRequest) -> list[Candidate]:
        """The greater facts take their moments first, and the lesser ones go where there is time left."""
        booked = self._bookings(facts, request)
        opening = next((fact for fact in facts if fact.is_opening), None)
        if opening and booked and booked[0].fact is not opening:
            starts_ms = {id(own.fact): own.span[0] for own in booked if own.fact is not opening}
            other = self._bookings([opening, *(fact for fact in facts if fact is not opening)], request, opening)
            on_time = [own for own in other if own.span[0] <= starts_ms.get(id(own.fact), -math.inf) + _OPENING_WAIT_MS]
            booked = other if len(on_time) == len(starts_ms) else booked
        earlier = request.earlier
        candidates = []
        for index, (span, fact) in enumerate(booked):
            if span[0] >= request.cue.span[1] and fact.importance < _BIG_MOMENT:
                continue  # It has more room in the next window.
            later = [own.span for own in booked[index + 1 :]]
            room_ms = next(last for first, last in _gaps(request.cue.slots, later) if first <= span[0] < last) - span[0]
            texts = self._wordings(fact, request, earlier, span[0])
            if fitting := [text for text in texts if brisk_length_ms(text, request.language) <= room_ms]:
                candidates.append(_candidate([fact], [*fitting, *texts], request, span))
                earlier = [*earlier, with_details(Utterance(*span, fitting[0]), candidates[-1].details)]
        return candidates

    def _bookings(self, facts: list[Fact], request: LineRequest, brief: Fact | None = None) -> list[_Booking]:
        booked: list[_Booking] = []
        for fact in facts:
            if booking := self._book(fact, booked, request, is_brief=fact is brief):
                insort(booked, booking, key=lambda own: own.span)
        return booked

    def _book(self, fact: Fact, booked: list[_Booking], request: LineRequest, *, is_brief: bool) -> _Booking | None:
        gaps = list(_gaps(request.cue.slots, [own.span for own in booked]))
        first_ms, last_ms = fact.span[0], _latest_ms(fact)
        if fact.kind == "background":
            ends_ms = [line.end_ms for line in request.earlier] + [own.span[1] for own in booked]
            if not _may_digress(request.earlier) or any(own.fact.kind == "background" for own in booked):
                return None
            first_ms = max(first_ms, max(ends_ms) + _LULL_MS)
        texts = self._wordings(fact, request, request.earlier)
        if is_brief:
            texts.sort(key=count_words)
        for early_ms in (0, 0 if fact.kind == "background" else _EARLY_MS):
            for text in texts:
                needed_ms = brisk_length_ms(text, request.language)
                for gap in gaps:
                    start_ms = max(gap[0], first_ms - early_ms, min(first_ms, gap[1] - needed_ms))
                    if start_ms <= last_ms and start_ms + needed_ms <= gap[1]:
                        return _Booking((start_ms, start_ms + needed_ms), fact)
        return None

    def _for_span(self, facts: list[Fact], request: LineRequest) -> list[Candidate]:
        """One line for a span that was given. A long one has room for several sentences."""
        start_ms, end_ms = span = request.cue.span
        facts = [fact for fact in facts if fact.kind != "background"]
        inside = [fact for fact in facts if fact.span[1] > start_ms - 500 and fact.span[0] < end_ms - 250]
        count = min(_MOST_SENTENCES, max(1, (end_ms - start_ms) // _SENTENCE_MS))
        chosen = sorted((inside or facts)[:count], key=lambda own: (max(start_ms, own.span[0]), own.kind == "event"))
        earlier = request.earlier
        said: list[str] = []
        for index, fact in enumerate(chosen):
            room = (request.words - sum(map(count_words, said))) // (len(chosen) - index)
            texts = self._wordings(fact, request, earlier)
            texts.sort(key=lambda text: max(0, count_words(text) - room))
            if len(chosen) == 1:
                return [_candidate(chosen, texts, request, span)]
            said.append(texts[0])
            earlier = [
                *earlier,
                with_details(Utterance(*span, texts[0]), _candidate([fact], texts, request, span).details),
            ]
        return [_candidate(chosen, [" ".join(said)], request, span)] if said else []

    def _for_now(self, facts: list[Fact], request: LineRequest) -> list[Candidate]:
        """Live: the greatest fact that is still fresh."""
        now_ms = request.cue.span[0]
        earlier = list(request.said)
        for fact in facts:
            is_fresh = fact.span[0] <= now_ms <= _latest_ms(fact) + _LIVE_PATIENCE_MS
            is_lull = _may_digress(earlier) and now_ms >= earlier[-1].end_ms + _LULL_MS
            if is_fresh and (fact.kind != "background" or is_lull):
                return [_candidate([fact], self._wordings(fact, request, earlier), request, request.cue.span)]
        return []

    def _wordings(
        self, fact: Fact, request: LineRequest, earlier: Sequence[Utterance], time_ms: int | None = None
    ) -> list[str]:
        time_ms = max(fact.span[0], request.cue.span[0]) if time_ms is None else time_ms
        return wordings_for(fact, request, earlier, time_ms, self._context)


def _key(fact: Fact) -> str:
    return fact.key or fact.text


def _latest_ms(fact: Fact) -> int:
    """The last moment at which its line may start."""
    start_ms, end_ms = fact.span
    if fact.kind != "event":
        return max(start_ms, end_ms - 1000)
    return int(np.clip(end_ms, start_ms + _PATIENCE_MS[0], start_ms + _PATIENCE_MS[1]))


def _may_digress(earlier: Sequence[Utterance]) -> bool:
    latest = earlier[-_LINES_FOR_BACKGROUND:]
    return len(latest) == _LINES_FOR_BACKGROUND and not any(details_of(line).is_background for line in latest)


def _gaps(slots: Sequence[Span], taken: list[Span]) -> Iterator[Span]:
    for start_ms, end_ms in slots:
        for first_ms, last_ms in sorted(span for span in taken if start_ms <= span[0] < end_ms):
            yield start_ms, first_ms - BREATH_MS
            start_ms = last_ms + BREATH_MS
        yield start_ms, end_ms


def _candidate(facts: list[Fact], texts: list[str], request: LineRequest, span: Span) -> Candidate:
    findings = tuple(dict.fromkeys(own for fact in facts for own in _findings_of(fact)))
    drafted = next((fact for fact in facts if fact.prompt), None)
    is_big = is_lively(request.style) and any(fact.importance >= _BIG_MOMENT for fact in facts)
    details = Details(
        tells=[_key(fact) for fact in facts],
        subject=facts[-1].subject.key if facts[-1].subject else None,
        activity=next((fact.activity for fact in facts if fact.activity), None),
        is_background=facts[0].kind == "background" or None,
        excitement=_EXCITEMENT if is_big else None,
        raw=drafted.answer if drafted else "",
        prompt=drafted.prompt if drafted else "",
        frames_ms=sorted({time_ms for own in findings for time_ms in (*own.drafted_ms, *own.checked_ms)}),
    )
    evidence = Evidence(text=texts[0], span=span, confidence=confidence_of(findings), findings=findings)
    return Candidate(tuple(dict.fromkeys(texts))[: 1 + _ALTERNATIVES], span[0], details, evidence)


def _findings_of(fact: Fact) -> tuple[Finding, ...]:
    own = fact.findings or (Finding(claim=fact.text, confidence=fact.confidence, checked_ms=fact.span[:1]),)
    return *own, *(fact.subject.findings if fact.subject else ())
