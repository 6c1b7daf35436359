"""The four stages, for one cue after another: see, check, story, tell."""

from dataclasses import dataclass, replace
from itertools import pairwise

from commentary_studio.core.commentary import Utterance, count_words, words_that_fit
from commentary_studio.core.evidence import Evidence, with_evidence
from commentary_studio.models.backends.base import Sampling
from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Clause
from commentary_studio.models.pipeline.check.confidence import KEEP_FROM, LENIENT, STRICT
from commentary_studio.models.pipeline.check.details import A_PERSON, whole_detail
from commentary_studio.models.pipeline.check.drafts import Account
from commentary_studio.models.pipeline.check.gathering import Gatherer, is_creature_or_vehicle
from commentary_studio.models.pipeline.check.reading import read_line
from commentary_studio.models.pipeline.facts import Change, Facts, Findings, Subject, confidence_of
from commentary_studio.models.pipeline.see.claims import Drafts
from commentary_studio.models.pipeline.see.cues import Cue, given_cue, spoken_span
from commentary_studio.models.pipeline.see.events import MAJOR
from commentary_studio.models.pipeline.see.looks import FRAMES, Look, headcount, look_at
from commentary_studio.models.pipeline.story.news import Story
from commentary_studio.models.pipeline.tell.sentences import Teller, Telling

_DRAFTS = 3  # For each question and frame.
_LEAST_SUPPORT = 0.33
_ALTERNATIVES = 5
_SENTENCE_MS, _MOST_SENTENCES = 4500, 3
_NEAR_MS = 60_000  # No wording comes twice within this, if there is another.
_RAISES_A_QUESTION = ("stops", "leans", "bends")  # What are they doing there?


@dataclass(frozen=True)
class _Sentence:
    tellings: list[Telling]  # The first is said.
    doubts: Findings = ()
    drafts: Drafts | None = None


class Commentator:
    def __init__(self, gatherer: Gatherer, preset: str, seed: int) -> None:
        self._gatherer = gatherer
        self._record = gatherer.record
        self._frames = FRAMES[preset]
        self._seed = seed
        self._avoided = Avoided(gatherer.notes.avoid)
        self._teller = Teller(self._avoided, gatherer.names)
        self._story = Story()
        self._said: list[Utterance] = []
        self._reached_ms = 0

    def forget(self) -> None:
        self._story = Story()
        self._said = []

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        """A line that is already there: its wording is not used again, and an earlier one is followed on from."""
        self._said.append(line)
        reading = read_line(line.text, self._gatherer.names) if is_earlier else []
        statement = next((own.statement for own in reversed(reading) if own.statement), None)
        if statement:
            self._move_to(line.start_ms)
            time_ms = (line.start_ms + line.end_ms) // 2
            present = self._record.figures_at(time_ms)
            is_alone = statement.is_of_one_person and headcount(present, time_ms) == 1
            figure = next(own for own in present if own.kind == "person") if is_alone else None
            noun = A_PERSON if statement.subject.head in ("man", "woman", "someone") else statement.subject
            self._story.overheard(Subject(noun, (), statement.is_plural, figure), statement.clauses, line.start_ms)

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        start_ms, end_ms = cue.span
        room = words_that_fit(end_ms - start_ms)
        sentences: list[_Sentence] = []
        for part in self._parts(cue):
            spare = room - sum(count_words(own.tellings[0].text) for own in sentences)
            sentence = self._sentence(part, spare, sentences, is_asked_for=must_speak)
            if sentence:
                sentences.append(sentence)
        if not sentences:
            return None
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
        first, *later = (given_cue(self._record, span) for span in spans)
        # With room for both, what the scene is comes before a small movement in it.
        is_minor = later and all(event.weight < MAJOR for event in first.events)
        return [replace(first, events=()) if is_minor else first, *later]

    def _sentence(self, cue: Cue, room: int, earlier: list[_Sentence], *, is_asked_for: bool) -> _Sentence | None:
        must_speak = is_asked_for and not earlier
        time_ms = cue.span[0]
        self._move_to(time_ms)
        facts, look, drafts = self._facts(cue, is_asked_for)
        news = facts and self._story.news(facts, time_ms, must_speak=must_speak)
        before = [line.text for line in self._said if line.start_ms < time_ms] + [
            own.tellings[0].text for own in earlier
        ]
        taken = {line.text for line in self._said if abs(line.start_ms - time_ms) <= _NEAR_MS}
        tellings = self._teller.tellings(news, room, before, taken) if news else []
        if not must_speak:
            tellings = [own for own in tellings if count_words(own.text) <= room]
        if facts and news and tellings:
            self._story.told(news.character, tellings[0].changes, tellings[0].clauses, time_ms)
            return _Sentence(tellings, facts.doubts, drafts)
        return self._whole_draft(look, drafts, room, taken, must_speak=must_speak) if look and drafts else None

    def _facts(self, cue: Cue, must_speak: bool) -> tuple[Facts | None, Look | None, Drafts | None]:
        if cue.reason != "event":
            # What merely moves may be scenery going by, and a look at the whole scene is not narrowed to that.
            cue = replace(cue, events=tuple(event for event in cue.events if event.figure.kind))
        changes, doubts = self._gatherer.changes(cue)
        if not changes and cue.reason == "event":
            return None, None, None
        cue = cue if changes else replace(cue, events=())
        if changes and (subject := self._mover(cue, changes)):
            return Facts(subject, changes, doubts=doubts), None, None
        has_met = self._story.cast.following(next(iter(self._record.figures_at(cue.span[0])), None)) is not None
        look = look_at(cue, self._record, self._gatherer.framer, self._frames, self._seed, is_close=has_met)
        if look is None:
            return None, None, None
        sampling = Sampling(_DRAFTS, (self._seed * 1_000_003 + cue.span[0] * 101) % 2**32, self._gatherer.notes.avoid)
        drafts = self._gatherer.draft(look, sampling)
        account, drafts = self._gatherer.account(look, drafts, is_first=not self._story.has_begun)
        if account is None:
            return None, look, drafts
        if not must_speak:
            account = replace(
                account,
                clauses=tuple(own for own in account.clauses if self._is_worth_checking(own, account, look, drafts)),
            )
            if not account.clauses and not changes:
                return None, look, drafts
        facts = self._gatherer.facts(look, account, drafts, LENIENT if must_speak else STRICT)
        subject = facts.subject
        # A shadow or an arm comes and goes too, and the detector takes some for people.
        is_real = subject.figure and is_creature_or_vehicle(subject) and confidence_of(subject.findings) >= KEEP_FROM
        if changes and not (is_real and subject.figure and (subject.figure.kind or not subject.is_person)):
            return (facts if cue.reason != "event" else None), look, drafts
        return replace(facts, changes=changes, doubts=(*doubts, *facts.doubts)), look, drafts

    def _mover(self, cue: Cue, changes: tuple[Change, ...]) -> Subject | None:
        """Who made the changes. None if the line needs drafts too, as it does to say what someone stopped for."""
        figure, time_ms = cue.events[0].figure, cue.span[0]
        known = self._story.cast.following(figure)
        if known and known.called:
            if all(own.happening in _RAISES_A_QUESTION for own in changes):
                return None
            people = headcount(self._record.figures_at(time_ms), time_ms)
            femininity = next(filter(None, (own.femininity for own in changes)), None)
            return replace(known.subject, femininity=femininity, has_company=people > 1)
        has_body = figure.kind == "person" and any(own.body for own in figure.sightings)
        if not has_body or all(own.weight < MAJOR for own in cue.events):
            return None
        look = look_at(cue, self._record, self._gatherer.framer, self._frames, self._seed)
        is_arriving = cue.events[0].move in ("enters", "appears")
        return look and self._gatherer.newcomer(look, look.views[-1 if is_arriving else 0])

    def _is_worth_checking(self, clause: Clause, account: Account, look: Look, drafts: Drafts) -> bool:
        """A check costs a frame, and what few of the drafts say hardly ever passes it."""
        is_supported = drafts.support(replace(clause, phrases=clause.phrases[:1]).present()) >= _LEAST_SUPPORT
        return is_supported and not self._story.has_heard(look.figure, account.noun, clause)

    def _whole_draft(
        self, look: Look, drafts: Drafts, room: int, taken: set[str], *, must_speak: bool
    ) -> _Sentence | None:
        """For a span that must have a line, or a model that writes another language: its own words, checked whole."""
        texts = [text for text in drafts.texts if not self._avoided.is_in(text)]
        if not must_speak:
            texts = [own for own in texts if not words.FUNCTION_WORDS & {*words.words_of(own)} and own not in taken]
            texts = [text for text in texts if count_words(text) <= room]
        found = self._gatherer.examiner.examine(map(whole_detail, texts), look.checking, drafts)
        tellings = [Telling(own.claim, (own,)) for own in found.values() if must_speak or own.confidence >= KEEP_FROM]
        tellings.sort(
            key=lambda own: (
                max(0, count_words(own.text) - room),
                not own.text.endswith("."),
                -confidence_of(own.findings),
            )
        )
        return _Sentence(tellings, drafts=drafts) if tellings else None

    def _move_to(self, time_ms: int) -> None:
        if self._record.scenes.has_moved_on(self._reached_ms + 1, time_ms + 1000):
            self._story.begin_scene(time_ms + 1000)
        self._reached_ms = time_ms + 1000


def _line_of(sentences: list[_Sentence], cue: Cue) -> Utterance:
    said = [own.tellings[0] for own in sentences]
    text = " ".join(own.text for own in said)
    span = spoken_span(cue, text)
    kept = {finding.claim: finding for own in said for finding in own.findings}
    doubts = {finding.claim: finding for own in sentences for finding in own.doubts if finding.claim not in kept}
    findings = (*kept.values(), *doubts.values())
    drafts = next((own.drafts for own in sentences if own.drafts), None)
    details = {
        "alternatives": _distinct(text, sentences[0].tellings),
        "raw": "".join(drafts.texts[:1]) if drafts else "",
        "prompt": drafts.prompt if drafts else "",
        "frames_ms": sorted({time_ms for own in findings for time_ms in (*own.drafted_ms, *own.checked_ms)}),
    }
    line = Utterance(*span, text, machine_text=text, details=details)
    return with_evidence(line, Evidence(text=text, span=span, confidence=confidence_of(findings), findings=findings))


def _distinct(said: str, tellings: list[Telling]) -> list[str]:
    """Runners-up: those that say something else come before those that only put it another way."""
    kept = [said]
    for most_shared in (0.6, 0.9, 1.1):
        for telling in tellings:
            if telling.text not in kept and all(words.shared_words(telling.text, text) < most_shared for text in kept):
                kept.append(telling.text)
    return kept[1 : 1 + _ALTERNATIVES]
