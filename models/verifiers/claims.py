"""For a small model: a finished line is taken apart, and scored by the same details as a draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.evidence import NO_PICTURE, Evidence, Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.captions.clauses import details_of
from commentary_studio.models.observers.captions.confidence import SURE_FROM
from commentary_studio.models.observers.captions.details import Detail, Wording, gender_detail, whole_detail
from commentary_studio.models.observers.captions.findings import confidence_of
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.observers.captions.looks import FRAMES, Look, look_at
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.requests import LineRequest
from commentary_studio.models.verifiers.reading import Reading, read_line
from commentary_studio.models.verifiers.spoken_changes import change_in, check_change, seen_gesture

_NO_WORDS = Finding(claim="the line says something", confidence=0)
_LONG_MS = 6000  # A longer line need only be true of one part of its span.
_LOOK_BACK_MS = 2000
_SOMEONE_IS_SEEN = 0.05  # The chance that nobody is there, when the detector sees a person.


@dataclass
class ClaimVerifier:
    context: Context

    def verify(self, lines: Sequence[Utterance], request: LineRequest) -> list[Evidence]:
        return [evidence_for(line, Gatherer.of(self.context), self.context.preset) for line in lines]


def evidence_for(line: Utterance, gatherer: Gatherer, preset: str) -> Evidence:
    """The timeline must have reached the line's end."""
    span = line.start_ms, line.end_ms
    looks = [
        own
        for part in _parts(span)
        if (own := look_at(Cue(part, "given"), gatherer.timeline, gatherer.framer, FRAMES[preset]))
    ]
    readings = read_line(line.text, gatherer.names)
    if not looks or not readings:
        return Evidence(text=line.text, span=span, confidence=0, findings=(NO_PICTURE if readings else _NO_WORDS,))
    findings = [own for reading in readings for own in _check(reading, span, looks, gatherer)]
    unique = tuple(dict.fromkeys(findings))
    return Evidence(text=line.text, span=span, confidence=confidence_of(unique), findings=unique)


def _parts(span: Span) -> list[Span]:
    middle_ms = sum(span) // 2
    return [(span[0], middle_ms), (middle_ms, span[1])] if span[1] - span[0] > _LONG_MS else [span]


def _check(reading: Reading, span: Span, looks: list[Look], gatherer: Gatherer) -> list[Finding]:
    statement = reading.statement
    if statement is None:
        return _in_best_look([whole_detail(reading.text)], looks, gatherer)
    if reading.is_denied:
        return _denial(statement, span, looks, gatherer)
    details = _subject_details(statement)
    if _says_more(reading.text, statement):
        details.append(whole_detail(reading.text))
    found = _deeds(statement, span, looks, gatherer, details)
    return found + _gender(statement, looks, gatherer)


def _deeds(
    statement: Statement, span: Span, looks: list[Look], gatherer: Gatherer, others: list[Detail]
) -> list[Finding]:
    """Its clauses' findings, after those of the `others`, which are judged in the same pass."""
    details = list(others)
    observed = []
    for clause in statement.clauses:
        if change := change_in(clause, statement):
            observed.append(check_change(clause, change, span, gatherer))
        elif gesture := seen_gesture(clause, span, gatherer):
            observed += gesture.findings
            details += [Wording(replace(noun, determiner="a")).sight() for noun in clause.nouns if noun.determiner]
        else:
            details += _clause_details(clause, statement)
    return _in_best_look(details, looks, gatherer) + observed


def _denial(statement: Statement, span: Span, looks: list[Look], gatherer: Gatherer) -> list[Finding]:
    """The model overlooks a "not". So it judges what is denied, and the answer is turned round."""
    if statement.clauses:
        denied = min(_deeds(statement, span, looks, gatherer, []), key=lambda own: own.confidence, default=None)
        if denied is None:
            return _check(Reading("", statement), span, looks, gatherer)
        claim = f"is not {statement.clauses[0].participle()}"
    else:
        [denied] = _in_best_look(_subject_details(statement), looks, gatherer)
        claim = "nobody is in view"
        if all(look.people for look in looks):
            return [msgspec.structs.replace(denied, claim=claim, confidence=_SOMEONE_IS_SEEN, witness="detector")]
    return [msgspec.structs.replace(denied, claim=claim, confidence=round(1 - denied.confidence, 3))]


def _in_best_look(details: list[Detail], looks: list[Look], gatherer: Gatherer) -> list[Finding]:
    by_look = [tuple(gatherer.examiner.examine(details, look.views).values()) for look in looks]
    return list(max(by_look, key=confidence_of))


def _gender(statement: Statement, looks: list[Look], gatherer: Gatherer) -> list[Finding]:
    """Someone who is falling or turning away is hard to tell, so a doubt is settled from a moment earlier."""
    gender = words.gender_of(statement.subject.head) if statement.is_of_one_person else ""
    if not gender:
        return []
    [found] = _in_best_look([gender_detail(gender)], looks, gatherer)
    figure = looks[0].figure
    time_ms = looks[0].views[0].time_ms - _LOOK_BACK_MS
    if figure and figure.is_present(time_ms) and 1 - SURE_FROM < found.confidence < SURE_FROM:
        view = gatherer.framer.view(time_ms, figure.box_at(time_ms))
        earlier = gatherer.examiner.examine([gender_detail(gender)], [view]).values() if view else ()
        found = max([found, *earlier], key=lambda own: abs(own.confidence - 0.5))
    return [found]


def _wording(statement: Statement) -> Wording:
    noun = statement.subject
    if noun.determiner not in ("a", "an", "two", "three"):
        noun = replace(noun, determiner="" if statement.is_plural else "a")
    return Wording() if statement.is_of_one_person else Wording(noun, statement.is_plural)


def _subject_details(statement: Statement) -> list[Detail]:
    wording = _wording(statement)
    details = [wording.presence() if statement.clauses or statement.is_of_one_person else wording.sight()]
    if wording.subject.colour:
        details.append(wording.own_colour())
    for noun in filter(None, (trait.noun for trait in statement.traits)):
        worn = Noun("", "clothes", noun.name) if noun.name in words.COLOURS else noun
        if worn.colour and worn.head in words.CLOTHES:
            details.append(wording.colour(Clause("wear", (Phrase("", worn),)), 0))
    return details


def _clause_details(clause: Clause, statement: Statement) -> list[Detail]:
    wording = _wording(statement)
    details = details_of(clause, wording)
    if words.singular_of(statement.subject.head) not in words.PEOPLE | words.ANIMALS:
        return [own for own in details if own.role != "posture"]  # A bottle that sits on a table also stands there.
    return details


def _says_more(text: str, statement: Statement) -> bool:
    """Whether taking it apart lost any of it."""
    parts = [
        statement.subject.text,
        *(own.text for own in statement.traits),
        *(own.participle() for own in statement.clauses),
    ]
    lost = words.content_lemmas(text) - words.content_lemmas(" ".join(parts)) - words.ADJECTIVES
    return bool(lost - {"wear", "again", "else"})
