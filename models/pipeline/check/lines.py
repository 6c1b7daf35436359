"""Scoring a finished line, whoever wrote it, by the same details as a draft."""

from dataclasses import replace

import msgspec

from commentary_studio.core.commentary import Utterance
from commentary_studio.core.evidence import Evidence, Finding
from commentary_studio.core.jobs import Span
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Phrase, Statement
from commentary_studio.models.pipeline.check.clauses import details_of
from commentary_studio.models.pipeline.check.details import Detail, Wording, gender_detail, whole_detail
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.reading import Reading, read_line
from commentary_studio.models.pipeline.check.spoken_changes import change_in
from commentary_studio.models.pipeline.facts import Change, confidence_of
from commentary_studio.models.pipeline.see.cues import Cue
from commentary_studio.models.pipeline.see.looks import FRAMES, Look, look_at

_LONG_MS = 6000  # A longer line need only be true of one part of its span.
_EARLY_MS = 2000  # People speak of an event a little after it.
_NOT_SEEN, _CONTRADICTED = 0.3, 0.05  # The observers miss some events, but seldom see one the wrong way round.


def evidence_for(line: Utterance, gatherer: Gatherer, preset: str) -> Evidence:
    """The record must have reached the line's end."""
    span = line.start_ms, line.end_ms
    looks = [
        own
        for part in _parts(span)
        if (own := look_at(Cue(part, "given"), gatherer.record, gatherer.framer, FRAMES[preset]))
    ]
    readings = read_line(line.text, gatherer.names)
    if not looks or not readings:
        claim = "there is a picture to check against" if readings else "the line says something"
        return Evidence(text=line.text, span=span, confidence=0, findings=(Finding(claim=claim, confidence=0),))
    findings = [own for reading in readings for own in _check(reading, span, looks, gatherer)]
    unique = tuple(dict.fromkeys(findings))
    return Evidence(text=line.text, span=span, confidence=confidence_of(unique), findings=unique)


def _parts(span: Span) -> list[Span]:
    middle_ms = sum(span) // 2
    return [(span[0], middle_ms), (middle_ms, span[1])] if span[1] - span[0] > _LONG_MS else [span]


def _check(reading: Reading, span: Span, looks: list[Look], gatherer: Gatherer) -> list[Finding]:
    statement, moves = reading.statement, []
    details = [whole_detail(reading.text)]
    if statement:
        spoken = {clause: change_in(clause) for clause in statement.clauses}
        moves = [_check_change(clause, change, span, gatherer) for clause, change in spoken.items() if change]
        states = replace(statement, clauses=tuple(clause for clause, change in spoken.items() if not change))
        details = _details(states) + (details if _says_more(reading.text, statement) else [])
    by_look = [tuple(gatherer.examiner.examine(details, look.views).values()) for look in looks]
    return [*max(by_look, key=confidence_of), *moves]


def _details(statement: Statement) -> list[Detail]:
    noun = statement.subject
    if noun.determiner not in ("a", "an", "two", "three"):
        noun = replace(noun, determiner="" if statement.is_plural else "a")
    own = Wording(noun, statement.is_plural)
    wording = Wording() if statement.is_of_one_person else own
    details = [wording.presence() if statement.clauses or statement.is_of_one_person else wording.sight()]
    if statement.is_of_one_person and (gender := words.gender_of(noun.head)):
        details.append(gender_detail(gender))
    if noun.colour and not statement.is_of_one_person:
        details.append(own.own_colour())
    for trait in statement.traits:
        if trait.noun and trait.noun.colour and trait.noun.head in words.CLOTHES:
            details.append(wording.colour(Clause("wear", (Phrase("", trait.noun),)), 0))
    return details + [detail for clause in statement.clauses for detail in details_of(clause, wording)]


def _says_more(text: str, statement: Statement) -> bool:
    """Whether taking it apart lost any of it."""
    parts = [
        statement.subject.text,
        *(own.text for own in statement.traits),
        *(own.participle() for own in statement.clauses),
    ]
    lost = words.content_lemmas(text) - words.content_lemmas(" ".join(parts)) - words.ADJECTIVES
    return bool(lost - {"wear", "again", "else"})


def _check_change(clause: Clause, claimed: Change, span: Span, gatherer: Gatherer) -> Finding:
    """One frame cannot show a movement, so the observers must have seen it."""
    events = [
        own for own in gatherer.record.events if own.end_ms >= span[0] - _EARLY_MS and own.start_ms < span[1] + 500
    ]
    seen = gatherer.changes(Cue(span, "given", tuple(events)))[0]
    label = clause.present()
    alike = [change for change in seen if _is_alike(change, claimed)]
    agreeing = [own for own in alike if _agree(own.direction, claimed.direction) and _agree(own.place, claimed.place)]
    if agreeing:
        weakest = min(agreeing[0].findings, key=lambda finding: finding.confidence)
        return msgspec.structs.replace(weakest, claim=label)
    return Finding(
        claim=label,
        confidence=_CONTRADICTED if alike else _NOT_SEEN,
        witness="tracker",
        checked_ms=(span[0], sum(span) // 2),
    )


def _is_alike(seen: Change, claimed: Change) -> bool:
    pair = {seen.happening, claimed.happening}
    return len(pair) == 1 or pair in ({"falls", "drops"}, {"leans", "bends"}, {"stands up", "straightens"})


def _agree(seen: str, claimed: str) -> bool:
    return not seen or not claimed or seen == claimed
