"""In a lull, the small model proposes what is being done. Another frame and the image-text model must bear it out.

The small model's drafts are parsed, and their details judged one by one. If whole captions were kept or dropped on a
yes or no, most would have to go before the rest were mostly true. Nor is the most novel draft taken, since it is
usually the one that has made something up. The image-text model cannot stand in for the small one: it likes any long
sentence that names what is in view, and is too often wrong when it picks what is worked on from a list of things.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding, confidence_of
from commentary_studio.models.language import words
from commentary_studio.models.language.blanks import as_text, wording_of
from commentary_studio.models.language.grammar import Clause, Noun, Statement, progressive, sentence
from commentary_studio.models.observers.activity import Activities, opening_key
from commentary_studio.models.observers.base import Context, Fact, Subject
from commentary_studio.models.observers.captions.drafts import STATES, Drafts, core_of, draft
from commentary_studio.models.observers.captions.lulls import Lull, Lulls
from commentary_studio.models.observers.cast import Cast
from commentary_studio.models.observers.claims.confidence import EXTRA_FROM, chance, odds_of
from commentary_studio.models.observers.claims.details import Wording, details_of, whole_detail
from commentary_studio.models.observers.claims.judge import ClaimJudge
from commentary_studio.models.observers.claims.samples import FrameSample, sample_frames
from commentary_studio.models.observers.frame_vectors import FrameVectors

_MOST_CLAUSES = 2
_SAID_FROM = 0.68, 0.8  # More where the place is known: told of it, the model sees what is usual there.
# A sentence's fit is the image-text model's logit for it, less that for the best of the activities' looks.
_LEAST_FIT = -2.5  # Below this, the small model's check is not worth its time.
_NEUTRAL_FIT = -1.5
_FIT_WEIGHT = 0.25
_MOST_SWAY = 1.0  # In log-odds. Any long sentence that names what is in view fits well.
_NEAR_BEST_FIT = 2
_SIGHT_SUPPORT = 0.6
_PLAIN_NOUNS = {"person", "man", "woman", "individual", "someone", "lady", "guy", "character"}
_SYNONYMS = {"talk": "speak", "chat": "speak", "jog": "run", "sprint": "run", "stroll": "walk", "slice": "cut"}


class _Proposal(NamedTuple):
    statement: Statement
    sample: FrameSample
    drafts: Drafts
    lull: Lull

    @property
    def wording(self) -> Wording:
        statement = self.statement
        return Wording() if statement.is_of_one_person else Wording(statement.subject, statement.is_plural)


class Captions:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._lulls = Lulls(context)
        self._facts: list[Fact] = []

    def facts(self, span: Span) -> Iterator[Fact]:
        for lull in self._lulls.within(span):
            sample = sample_frames(lull.sample, self._context, self._context.seed)
            found = list(self._facts_from(sample, lull)) if sample else []
            self._lulls.note(lull, was_fruitful=bool({own.key for own in found} - {own.key for own in self._facts}))
            self._facts = [*self._facts[-20:], *found]
        return (own for own in reversed(self._facts) if own.span[0] < span[1] and own.span[1] > span[0])

    def _facts_from(self, sample: FrameSample, lull: Lull) -> Iterator[Fact]:
        must_speak = self._context.must_speak
        playbook = self._context.shared(Activities).at(lull.span[0])
        if playbook and playbook.group == "media":  # That it is a cartoon says nothing of what it shows.
            playbook = None
        drafts = draft(sample, self._context.notes.topic or (playbook.title if playbook else ""), self._context)
        least = _SAID_FROM[bool(playbook and not playbook.sight)]
        statement = drafts.statement()
        clauses = statement.clauses if statement else ()
        telling = [own for own in clauses if drafts.is_telling(own) and (own.verb in STATES or not sample.is_frozen)]
        fresh = [own for own in telling if must_speak or not self._repeats_the_opening(own, lull)]
        chosen = fresh[:_MOST_CLAUSES] or clauses[: int(must_speak)]
        if statement and chosen:
            found = (self._fact_of(clause, _Proposal(statement, sample, drafts, lull)) for clause in chosen)
        else:
            found = (self._whole_draft(sample, drafts, lull) for _ in drafts.texts[:1])
        for fact in filter(None, found):
            if must_speak or fact.confidence >= least:
                yield replace(fact, prompt=drafts.prompt, answer=drafts.texts[0])
            if fact.confidence >= least:
                return
        if statement and lull.opens_scene and (sight := self._sight(_Proposal(statement, sample, drafts, lull))):
            yield replace(sight, prompt=drafts.prompt, answer=drafts.texts[0])

    def _sight(self, proposal: _Proposal) -> Fact | None:
        """What a new scene shows, where nothing that is done in it can be told. "A man" is not worth saying."""
        statement, sample, drafts, lull = proposal
        noun = statement.subject
        head = words.singular_of(noun.head)
        if head in _PLAIN_NOUNS | words.VAGUE_NOUNS | words.BODY_PARTS or drafts.support(noun.head) < _SIGHT_SUPPORT:
            return None
        fit, start_ms = self._fit(noun.text, lull)
        if fit < _NEUTRAL_FIT:
            return None
        detail = Wording(noun, statement.is_plural).sight()
        found = self._context.shared(ClaimJudge).examine([detail], sample.crops[1::2], drafts.support)[detail]
        if found.confidence < EXTRA_FROM:
            return None
        return Fact(
            span=(start_ms, lull.span[1]),
            text=sentence(noun.text),
            source="model",
            kind="state",
            key=head,
            confidence=found.confidence,
            spoken=(f"Here {'are' if statement.is_plural else 'is'} {noun.text}.",),
            plain=(sentence(noun.text),),
            findings=(msgspec.structs.replace(found, drafted_ms=(sample.crops[0].time_ms,)),),
        )

    def _repeats_the_opening(self, clause: Clause, lull: Lull) -> bool:
        playbook = self._context.shared(Activities).at(lull.span[0])
        said = (
            words.content_lemmas(" ".join([playbook.title, playbook.plain, *playbook.say[:1]])) if playbook else set()
        )
        return bool(said) and {clause.verb, *(words.lemma_of(own.head) for own in clause.nouns[:1])} - {"be"} <= said

    def _whole_draft(self, sample: FrameSample, drafts: Drafts, lull: Lull) -> Fact | None:
        """For a span that must have a line, or a model that writes another language: its own words, judged whole."""
        if not self._context.must_speak and words.FUNCTION_WORDS & {*words.words_of(drafts.texts[0])}:
            return None
        found = self._context.shared(ClaimJudge).examine(map(whole_detail, drafts.texts), sample.crops[1::2])
        best = max(found.values(), key=lambda own: (own.claim.endswith("."), own.confidence))
        return Fact(
            span=lull.span, text=best.claim, source="model", kind="state", confidence=best.confidence, findings=(best,)
        )

    def _fact_of(self, clause: Clause, proposal: _Proposal) -> Fact | None:
        wording = proposal.wording
        caption = progressive(wording.subject.text, clause, is_plural=wording.is_plural)
        fit, start_ms = self._fit(caption, proposal.lull)
        if fit < _LEAST_FIT and not self._context.must_speak:
            return None
        clause, findings = self._judged(
            clause, proposal, np.clip(_FIT_WEIGHT * (fit - _NEUTRAL_FIT), -_MOST_SWAY, _MOST_SWAY)
        )
        versions = [
            self._with_names(own) for own in dict.fromkeys([clause, core_of(clause)]) if own == clause or own.is_whole
        ]
        opening_key = self._opening_key(proposal)
        things = "".join(words.singular_of(own.head) for own in clause.nouns[:1])
        return Fact(
            span=(start_ms, proposal.lull.span[1]),
            text=progressive(wording.subject.text, clause, is_plural=wording.is_plural),
            source="model",
            kind="state",
            key=opening_key or f"{_SYNONYMS.get(clause.verb, clause.verb)} {things}",
            confidence=confidence_of(findings),
            importance=(0.4 if clause.verb in STATES else 0.6) + 0.15 * bool(opening_key or proposal.lull.opens_scene),
            subject=self._subject(proposal),
            plain=tuple(wording_of(own, is_progressive=aspect) for own in versions for aspect in _aspects(own)),
            findings=findings,
        )

    def _opening_key(self, proposal: _Proposal) -> str:
        """What a cat is doing takes the place of the line that there is a cat."""
        [scene, *_] = self._context.shared(Activities).scenes(proposal.lull.span)
        playbook = self._context.shared(Activities).at(proposal.lull.span[0])
        is_named = playbook and words.lemma_of(proposal.statement.subject.head) in words.content_lemmas(playbook.plain)
        is_first = all(own.span[1] <= scene.start_ms for own in self._facts)
        return opening_key(scene.name, playbook) if playbook and is_named and is_first and playbook.sight else ""

    def _fit(self, caption: str, lull: Lull) -> tuple[float, int]:
        """How well it suits the best of the lull's frames, and from when it suits them."""
        if not lull.times_ms:
            return _NEUTRAL_FIT, lull.span[0]
        vectors = self._context.shared(FrameVectors)
        times_ms, frames = vectors.at(sorted(lull.times_ms))
        fits = vectors.logits(frames, [[caption]])[:, 0] - vectors.activity_logits(frames).max(1)
        first = int((fits >= fits.max() - _NEAR_BEST_FIT).argmax())
        return float(fits.max()), max(lull.span[0], min(times_ms[first], lull.span[1] - 2500)) if first else lull.span[
            0
        ]

    def _judged(self, clause: Clause, proposal: _Proposal, sway: float) -> tuple[Clause, tuple[Finding, ...]]:
        """As much of the clause as the small model bears out on a frame that it did not draft from."""
        sample, wording, core = proposal.sample, proposal.wording, core_of(clause)
        presence = [] if wording == Wording() else [wording.presence()]
        # A phrase's finding covers the verb before it, so the verb's own counts only where it stands alone.
        needed = [*presence, *(own for own in details_of(core, wording) if own.role != "verb" or not core.nouns)]
        extra = [own for own in details_of(clause, wording) if own not in needed and own.role != "verb"]
        found = self._context.shared(ClaimJudge).examine([*needed, *extra], sample.crops[1::2], proposal.drafts.support)
        swayed = {
            detail: own.confidence if own.witness == "user" else chance(odds_of(own.confidence) + sway)
            for detail, own in found.items()
        }
        is_whole = all(swayed[own] >= EXTRA_FROM for own in extra) or not core.is_whole
        drafted_ms = tuple(crop.time_ms for crop in sample.crops[::2])
        return clause if is_whole else core, tuple(
            msgspec.structs.replace(
                own, confidence=swayed[detail], drafted_ms=drafted_ms, kept=is_whole or detail in needed
            )
            for detail, own in found.items()
        )

    def _subject(self, proposal: _Proposal) -> Subject:
        cast = self._context.shared(Cast)
        statement = proposal.statement
        if (statement.is_of_one_person or statement.subject.head == "hand") and not statement.subject.is_name:
            time_ms = proposal.sample.crops[0].time_ms
            return cast.performer(None, (time_ms, time_ms))
        noun = statement.subject
        short = "two" if " and " in noun.name else noun.name.rpartition(" of ")[2]
        return Subject(
            key=noun.head,
            introduction=as_text(noun.text),
            noun=as_text(noun.text if noun.is_name else f"the {short}"),
            name="" if statement.is_plural else cast.name_of_thing(noun.head),
            pronoun="" if statement.is_plural else "it",
            is_plural=statement.is_plural,
        )

    def _with_names(self, clause: Clause) -> Clause:
        """Nobody is said to own a thing, and what the notes name goes by its name."""

        def renamed(noun: Noun) -> Noun:
            if noun.head not in words.PEOPLE and (name := self._context.shared(Cast).name_of_thing(noun.head)):
                return Noun("", name)
            if noun.determiner in words.POSSESSIVES:
                is_own = words.singular_of(noun.head) in words.BODY_PARTS | words.CLOTHES
                return replace(noun, determiner="their" if is_own else "the")
            return Noun("the", noun.name) if clause.verb == "play" and noun.name in words.INSTRUMENTS else noun

        return replace(
            clause, phrases=tuple(replace(own, noun=own.noun and renamed(own.noun)) for own in clause.phrases)
        )


def _aspects(clause: Clause) -> tuple[bool, ...]:
    """Whether each of its wordings is in the progressive."""
    return (False,) if clause.verb in ("be", "have") else (False, True) if clause.is_whole else (True,)
