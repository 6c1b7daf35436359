"""For a small model: a finished line is taken apart where it can be, and the image-text model is a second witness."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.evidence import NO_PICTURE, Evidence, Finding, confidence_of
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import SURE_FROM, chance, odds_of
from commentary_studio.models.observers.claims.details import Detail, Wording, details_of, gender_detail, whole_detail
from commentary_studio.models.observers.claims.judge import ClaimJudge
from commentary_studio.models.observers.claims.names import usable_names
from commentary_studio.models.observers.claims.samples import FrameSample, sample_frames
from commentary_studio.models.observers.frame_vectors import FrameVectors
from commentary_studio.models.requests import LineRequest
from commentary_studio.models.verifiers.reading import Reading, read_line
from commentary_studio.models.verifiers.spoken_changes import change_in, check_change

_NO_WORDS = Finding(claim="the line says something", confidence=0)
_LONG_MS = 6000  # A longer line need only be true of one part of its span.
_LOOK_BACK_MS = 2000
_SOMEONE_IS_SEEN = 0.05  # The chance that nobody is there, when the detector sees a person.
_MOST_FRAMES = 8
# Set by logistic fits and by search, on true and false lines for the tuning videos and training clips.
_PRIOR = 1.4  # The log-odds of a line that nothing bears on. Four real lines in five are true.
# A bias, the weights of the two models' log-odds, and the most that the image-text model's count for. It likes any
# sentence that names what is in view, so it cannot vouch for a detail that the small model has judged by itself.
_WHOLE_WEIGHTS = 0.9, 0.5, 0.35, np.inf
_DETAIL_WEIGHTS = 1.9, 1.0, 0.3, -2.0
# No frame suits "Down it comes!" well, true or not. So a line is judged only as far as it is unlike these.
_VAGUE = (
    "and there it goes!",
    "he does it again.",
    "what a moment!",
    "she has it now.",
    "here it comes.",
    "that is it.",
)
_VAGUENESS = 0.7, 0.94  # The cosines with them at which the models count fully, and not at all.
_FULL_WEIGHT = 1.2


class ClaimVerifier:
    def __init__(self, context: Context, hint: str = "") -> None:
        self._context = context
        self._judge = ClaimJudge(context, hint)
        self._names = usable_names(context.notes.names)[0]

    def verify(self, lines: Sequence[Utterance], request: LineRequest) -> list[Evidence]:
        return [self.evidence_for(line) for line in lines]

    def evidence_for(self, line: Utterance) -> Evidence:
        """The timeline must have reached the line's end."""
        span = line.start_ms, line.end_ms
        samples = [own for part in _parts(span) if (own := sample_frames(part, self._context))]
        readings = read_line(line.text, self._names)
        if not samples or not readings:
            return Evidence(text=line.text, span=span, confidence=0, findings=(NO_PICTURE if readings else _NO_WORDS,))
        findings = tuple(dict.fromkeys(own for reading in readings for own in self._check(reading, span, samples)))
        return Evidence(text=line.text, span=span, confidence=confidence_of(findings), findings=findings)

    def _check(self, reading: Reading, span: Span, samples: list[FrameSample]) -> list[Finding]:
        statement = reading.statement
        if statement is None:
            return self._seconded([whole_detail(reading.text)], reading.text, span, samples)
        if reading.is_denied:
            return self._denial(statement, span, samples)
        details = [*_subject_details(statement), *_deed_details(statement)]
        if _says_more(reading.text, statement):  # Then its parts are likely to have been misread too.
            details = [whole_detail(reading.text)]
        judged = self._seconded(details, reading.text, span, samples)
        return judged + self._movements(statement, span) + self._gender(statement, samples)

    def _seconded(self, details: list[Detail], text: str, span: Span, samples: list[FrameSample]) -> list[Finding]:
        """The small model doubts any words that it would not have chosen, which is most of a commentator's."""
        findings = self._in_best_sample(details, samples)
        recognisers = self._context.recognisers
        if recognisers is None or (logit := self._caption_logit(text, span)) is None:
            return findings
        phrases = recognisers.image.phrases
        weight = float(np.interp(phrases.vector(text) @ phrases.mean(_VAGUE), _VAGUENESS, (_FULL_WEIGHT, 0)))

        bias, judge_weight, caption_weight, most = _WHOLE_WEIGHTS if details[0].role == "whole" else _DETAIL_WEIGHTS

        def seconded(finding: Finding) -> Finding:
            evidence = bias + judge_weight * odds_of(finding.confidence) + caption_weight * min(most, logit)
            return msgspec.structs.replace(finding, confidence=chance(_PRIOR + weight * evidence))

        # The small model is seldom wrong in a choice among claims.
        pairs = zip(dict.fromkeys(details), findings, strict=True)
        return [own if detail.rivals or own.witness == "user" else seconded(own) for detail, own in pairs]

    def _caption_logit(self, text: str, span: Span) -> float | None:
        """The log-odds that the text is the caption of the span's best frame."""
        vectors = self._context.shared(FrameVectors)
        seconds_ms = range(round(span[0], -3), max(span[1], span[0] + 501), 1000)
        times_ms, frames = vectors.at(seconds_ms[:: -(-len(seconds_ms) // _MOST_FRAMES)])
        return float(vectors.logits(frames, [[text]]).max()) if times_ms else None

    def _movements(self, statement: Statement, span: Span) -> list[Finding]:
        changes = ((clause, change_in(clause, statement)) for clause in statement.clauses)
        return [check_change(clause, change, span, self._context) for clause, change in changes if change]

    def _denial(self, statement: Statement, span: Span, samples: list[FrameSample]) -> list[Finding]:
        """The models overlook a "not". So what is denied is judged, and the answer is turned round."""
        if statement.clauses:
            deeds = self._in_best_sample(_deed_details(statement), samples) + self._movements(statement, span)
            denied = min(deeds, key=lambda own: own.confidence, default=None)
            if denied is None:
                return self._in_best_sample(_subject_details(statement), samples)
            claim = f"is not {statement.clauses[0].participle()}"
        else:
            [denied] = self._in_best_sample(_subject_details(statement), samples)
            claim = "nobody is in view"
            if all(sample.people for sample in samples):
                return [msgspec.structs.replace(denied, claim=claim, confidence=_SOMEONE_IS_SEEN, witness="detector")]
        return [msgspec.structs.replace(denied, claim=claim, confidence=round(1 - denied.confidence, 3))]

    def _in_best_sample(self, details: list[Detail], samples: list[FrameSample]) -> list[Finding]:
        by_sample = [list(self._judge.examine(details, sample.crops).values()) for sample in samples]
        return max(by_sample, key=confidence_of)

    def _gender(self, statement: Statement, samples: list[FrameSample]) -> list[Finding]:
        """Someone who is falling or turning away is hard to tell, so a doubt is settled from a moment earlier."""
        gender = words.gender_of(statement.subject.head) if statement.is_of_one_person else ""
        if not gender:
            return []
        [found] = self._in_best_sample([gender_detail(gender)], samples)
        tracked = samples[0].tracked
        time_ms = samples[0].crops[0].time_ms - _LOOK_BACK_MS
        if tracked and tracked.is_present(time_ms) and 1 - SURE_FROM < found.confidence < SURE_FROM:
            crop = self._context.framer.crop(time_ms, tracked.box_at(time_ms))
            earlier = self._judge.examine([gender_detail(gender)], [crop]).values() if crop else ()
            found = max([found, *earlier], key=lambda own: abs(own.confidence - 0.5))
        return [found]


def _parts(span: Span) -> list[Span]:
    middle_ms = sum(span) // 2
    return [(span[0], middle_ms), (middle_ms, span[1])] if span[1] - span[0] > _LONG_MS else [span]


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


def _deed_details(statement: Statement) -> list[Detail]:
    """Of the clauses that a frame can show."""
    clauses = (clause for clause in statement.clauses if not change_in(clause, statement))
    details = [detail for clause in clauses for detail in details_of(clause, _wording(statement))]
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
