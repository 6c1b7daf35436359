"""For one cue after another: asks the small model what there is, keeps what is news, and words it by rule."""

from dataclasses import dataclass, replace
from itertools import pairwise

from commentary_studio.core.domain.commentary import Utterance, count_words, words_that_fit
from commentary_studio.core.domain.details import Details
from commentary_studio.core.domain.evidence import Evidence, with_evidence
from commentary_studio.core.generation.styles import Composing, Style
from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.observers.captions.claims import Drafts
from commentary_studio.models.observers.captions.confidence import KEEP_FROM
from commentary_studio.models.observers.captions.details import A_PERSON, whole_detail
from commentary_studio.models.observers.captions.enquiry import Enquiry, Outcome
from commentary_studio.models.observers.captions.findings import Findings, Subject, confidence_of
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.observers.captions.looks import headcount
from commentary_studio.models.observers.captions.news import Story
from commentary_studio.models.observers.cues import Cue, given_cue, spoken_span
from commentary_studio.models.observers.movement.events import MAJOR
from commentary_studio.models.verifiers.reading import read_line
from commentary_studio.models.writers.built_in.sentences import Teller, Telling

_ALTERNATIVES = 5
_SENTENCE_MS = 4500
_MOST_SENTENCES = 3
_NEAR_MS = 60_000  # No wording comes twice within this, if there is another.


@dataclass(frozen=True)
class _Sentence:
    tellings: list[Telling]  # The first is said.
    doubts: Findings = ()
    drafts: Drafts | None = None


class Commentator:
    def __init__(self, gatherer: Gatherer, preset: str, seed: int, style: Style) -> None:
        self._gatherer = gatherer
        self._timeline = gatherer.timeline
        self._avoided = Avoided((*gatherer.notes.avoid, *style.avoid))
        self._teller = Teller(self._avoided, gatherer.names, style.built_in or Composing())
        self._story = Story()
        self._enquiry = Enquiry(gatherer, self._story, preset, seed)
        self._said: list[Utterance] = []
        self._reached_ms = 0

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        """A line that is already there: its wording is not used again, and an earlier one is followed on from."""
        self._said.append(line)
        reading = read_line(line.text, self._gatherer.names) if is_earlier else []
        statement = next((own.statement for own in reversed(reading) if own.statement and not own.is_denied), None)
        if statement:
            self._move_to(line.start_ms)
            time_ms = (line.start_ms + line.end_ms) // 2
            present = self._timeline.figures_at(time_ms)
            is_alone = statement.is_of_one_person and headcount(present, time_ms) == 1
            figure = next(own for own in present if own.kind == "person") if is_alone else None
            noun = A_PERSON if statement.subject.head in ("man", "woman", "someone") else statement.subject
            self._story.overheard(Subject(noun, (), statement.is_plural, figure), statement.clauses, line.start_ms)

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        start_ms, end_ms = cue.span
        room = words_that_fit(end_ms - start_ms)
        outcomes: list[Outcome] = []
        sentences: list[_Sentence] = []
        parts = self._parts(cue)
        for part in parts:
            self._move_to(part.span[0])
            outcomes.append(self._enquiry.about(part, must_speak=must_speak))
            if sentence := self._sentence(outcomes[-1], part.span[0], room, sentences):
                sentences.append(sentence)
        if not sentences:
            fallback = max(outcomes, key=_promise) if must_speak else self._enquiry.opening_sight(cue, outcomes[0])
            sentence = self._sentence(fallback, start_ms, room, [], must_speak=must_speak)
            if sentence is None:
                return None
            sentences.append(sentence)
        if must_speak and len(sentences) < len(parts):
            sentences += self._also_seen(parts, outcomes, room, sentences)
        line = _line_of(sentences, cue)
        self._said = [*self._said[-20:], line]
        return line

    def _parts(self, cue: Cue) -> list[Cue]:
        """A long span that was given has room for several sentences."""
        start_ms, end_ms = cue.span
        if cue.reason != "given":
            return [cue]
        count = min(_MOST_SENTENCES, max(1, (end_ms - start_ms) // _SENTENCE_MS))
        spans = pairwise(start_ms + (end_ms - start_ms) * index // count for index in range(count + 1))
        first, *later = (given_cue(self._timeline, span) for span in spans)
        # With room for both, what the scene is comes before a small movement in it.
        is_minor = later and all(event.weight < MAJOR for event in first.events)
        return [replace(first, events=()) if is_minor else first, *later]

    def _also_seen(
        self, parts: list[Cue], outcomes: list[Outcome], room: int, said: list[_Sentence]
    ) -> list[_Sentence]:
        """Time left over in a long span goes to one checked thing that its sentences leave out."""
        mentioned = words.content_lemmas(" ".join(own.tellings[0].text for own in said))
        for part, outcome in zip(parts, outcomes, strict=True):
            seen = self._enquiry.sight(part, outcome)
            head = words.lemma_of(seen.facts.subject.noun.head) if seen.facts else None
            is_new = head and head not in mentioned | words.PEOPLE | words.BODY_PARTS
            if is_new and (sentence := self._sentence(seen, part.span[0], room, said)):
                return [sentence]
        return []

    def _sentence(
        self, outcome: Outcome, time_ms: int, room: int, earlier: list[_Sentence], *, must_speak: bool = False
    ) -> _Sentence | None:
        """`room` is the whole line's, in words, and `earlier` has the sentences that it holds so far."""
        facts = outcome.facts
        begun = [own.tellings[0].text for own in earlier]
        spare = room - sum(map(count_words, begun))
        before = [line.text for line in self._said if line.start_ms < time_ms]
        taken = {line.text for line in self._said if abs(line.start_ms - time_ms) <= _NEAR_MS}
        news = facts and self._story.news(facts, time_ms, must_speak=must_speak)
        tellings = self._teller.tellings(news, spare, [*before, *begun], taken) if news else []
        if not must_speak:
            tellings = [own for own in tellings if count_words(own.text) <= spare]
        if not (facts and news and tellings):
            return self._whole_draft(outcome, spare, taken, must_speak=must_speak)
        if any(words.content_lemmas(tellings[0].text) <= words.content_lemmas(text) for text in begun):
            return None
        self._story.told(news.character, tellings[0].changes, tellings[0].clauses, time_ms)
        return _Sentence(tellings, facts.doubts, outcome.drafts)

    def _whole_draft(self, outcome: Outcome, room: int, taken: set[str], *, must_speak: bool) -> _Sentence | None:
        """For a span that must have a line, or a model that writes another language: its own words, checked whole."""
        look = outcome.look
        drafts = outcome.drafts
        if not (look and drafts):
            return None
        texts = [text for text in drafts.texts if not self._avoided.is_in(text)]
        if not must_speak:
            texts = [own for own in texts if not words.FUNCTION_WORDS & {*words.words_of(own)} and own not in taken]
            texts = [text for text in texts if count_words(text) <= room]
        found = self._gatherer.examiner.examine(map(whole_detail, texts), look.checking, drafts)
        tellings = [Telling(own.claim, (own,)) for own in found.values() if must_speak or own.confidence >= KEEP_FROM]

        def faults(telling: Telling) -> tuple[int, bool, float]:
            excess = max(0, count_words(telling.text) - room)
            return excess, not telling.text.endswith("."), -confidence_of(telling.findings)

        return _Sentence(sorted(tellings, key=faults), drafts=drafts) if tellings else None

    def _move_to(self, time_ms: int) -> None:
        if self._timeline.scenes.has_moved_on(self._reached_ms + 1, time_ms + 1000):
            self._story.begin_scene(time_ms + 1000)
        self._reached_ms = time_ms + 1000


def _promise(outcome: Outcome) -> float:
    """How sure its best guess is."""
    facts = outcome.facts
    if facts is None:
        return 0 if outcome.drafts else -1
    guesses = (own.confidence for own in (*facts.activities, *facts.guesses) if own.is_action)
    return 1 if facts.changes else min(confidence_of(facts.subject.findings), max(guesses, default=0))


def _line_of(sentences: list[_Sentence], cue: Cue) -> Utterance:
    said = [own.tellings[0] for own in sentences]
    text = " ".join(own.text for own in said)
    span = spoken_span(cue, text)
    kept = {finding.claim: finding for own in said for finding in own.findings}
    doubts = {finding.claim: finding for own in sentences for finding in own.doubts if finding.claim not in kept}
    findings = (*kept.values(), *doubts.values())
    drafts = next((own.drafts for own in sentences if own.drafts), None)
    details = Details(
        alternatives=_distinct(text, sentences[0].tellings),
        raw="".join(drafts.texts[:1]) if drafts else "",
        prompt=drafts.prompt if drafts else "",
        frames_ms=sorted({time_ms for own in findings for time_ms in (*own.drafted_ms, *own.checked_ms)}),
    )
    line = Utterance(*span, text, machine_text=text, details=details.as_mapping())
    return with_evidence(line, Evidence(text=text, span=span, confidence=confidence_of(findings), findings=findings))


def _distinct(said: str, tellings: list[Telling]) -> list[str]:
    """Runners-up: those that say something else come before those that only put it another way."""
    kept = [said]
    for most_shared in (0.6, 0.9, 1.1):
        for telling in tellings:
            if telling.text not in kept and all(words.shared_words(telling.text, text) < most_shared for text in kept):
                kept.append(telling.text)
    return kept[1 : 1 + _ALTERNATIVES]
