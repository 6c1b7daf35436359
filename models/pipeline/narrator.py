"""Choosing, in time order, what to say: captions become commentary by knowing what was said before."""

from collections.abc import Iterable
from dataclasses import dataclass

from commentary_studio.core.commentary import Notes, Utterance, count_words, words_that_fit
from commentary_studio.models.backends.base import Candidate, Proposal
from commentary_studio.models.language import english, referring
from commentary_studio.models.language.restraint import REPEAT_SHARE, REPEAT_WINDOW_MS, Avoided
from commentary_studio.models.language.sentences import Sentence, parse
from commentary_studio.models.pipeline.moments import Moment
from commentary_studio.models.pipeline.verbatim import Verbatim

MOST_WORDS = 14
_ALTERNATIVES = 5
# Set against a candidate's agreement score, whose useful range is about 0.3.
_ACTION_BONUS, _NEWS_BONUS = 0.03, 0.1
_WORD_COST, _RAMBLING_COST, _CAPTION_COST, _OLD_PLACE_COST, _CONTRADICTION_COST = 0.004, 0.04, 0.1, 0.2, 0.15
_DOUBTFUL = 0.25  # So far below the best agreement, a candidate is one draft's fancy: silence is better.


@dataclass(frozen=True)
class _Wording:
    candidate: Candidate
    text: str
    merit: float
    repeats: bool
    is_news: bool


class Narrator:
    """With `must_speak`, every moment gets a line; otherwise one with nothing new is passed over."""

    def __init__(self, notes: Notes, said: Iterable[Utterance], *, must_speak: bool) -> None:
        self._names, self.unclear_names = referring.usable_names(notes.names)
        self._notes, self._avoided = notes, Avoided(notes)
        self._must_speak = must_speak
        self._said = list(said)
        self._thread: list[Sentence] = []  # What was said in this shot, as the model put it.
        self._known_places: set[str] = set()

    def recall(self, line: Utterance, moment: Moment) -> None:
        """Takes up the thread of a line that is already there."""
        self._follow(moment)
        if sentence := parse(english.words_of(line.text)):
            self._note(sentence)

    def say(self, moment: Moment, proposal: Proposal) -> Utterance | None:
        self._follow(moment)
        if proposal.whole_lines:
            whole = Verbatim(self._notes, self._said, must_speak=self._must_speak).say(moment, proposal)
            self._said += [whole] if whole else []
            return whole
        start_ms, end_ms = moment.span
        near = [
            line.text
            for line in self._said
            if line.end_ms + REPEAT_WINDOW_MS >= start_ms >= line.start_ms - REPEAT_WINDOW_MS
        ]
        wordings = [self._word(candidate, near) for candidate in proposal.candidates]
        ranked = self._rank([w for w in wordings if not self._avoided.is_in(w.text)], words_that_fit(end_ms - start_ms))
        if not ranked or (not self._must_speak and not self._is_worth_saying(ranked[0], proposal, end_ms - start_ms)):
            return None
        best = ranked[0]
        details = {
            "alternatives": _distinct(ranked),
            "raw": best.candidate.raw,
            "prompt": proposal.prompt,
            "frames_ms": moment.frames_ms,
        }
        line = Utterance(start_ms, end_ms, best.text, machine_text=best.text, details=details)
        self._said = [*(other for other in self._said if other.end_ms + REPEAT_WINDOW_MS >= start_ms), line]
        self._note(best.candidate.sentence)
        return line

    def _follow(self, moment: Moment) -> None:
        if moment.continuity != "shot":
            self._thread = []
        if moment.continuity == "none":
            self._known_places = set()

    def _note(self, sentence: Sentence) -> None:
        before = self._thread[-1] if self._thread else None
        if before and referring.kind_of(sentence) == "person" and referring.is_same_subject(sentence, before):
            sentence = Sentence(before.subject, sentence.predicate)  # "A person" is still the woman.
        self._thread = [*self._thread[-5:], sentence]
        self._known_places |= _places(sentence)

    def _word(self, candidate: Candidate, near: list[str]) -> _Wording:
        sentence, before = candidate.sentence, self._thread[-1] if self._thread else None
        mentioned = {stem for earlier in self._thread for stem in english.content_stems(earlier.text)}
        same = before is not None and referring.is_same_subject(sentence, before)
        text = self._retell(sentence, before if same else None, mentioned)
        told = english.content_stems(" ".join(sentence.predicate if same else sentence.words)) - english.ADJECTIVES
        news = told - mentioned
        merit = (
            candidate.score
            - _WORD_COST * len(sentence.words)
            + _ACTION_BONUS * sentence.tells_of_action
            + _NEWS_BONUS * len(news) / max(1, len(told))
            - _RAMBLING_COST * sentence.rambles
            - _CAPTION_COST * sentence.is_a_caption
            - _OLD_PLACE_COST * bool(_places(sentence) & self._known_places)
            - _CONTRADICTION_COST * bool(before and referring.contradicts(sentence, before))
        )
        repeats = any(english.shared_words(text, other) >= REPEAT_SHARE for other in near)
        return _Wording(candidate, text, merit, repeats, bool(news - english.PLACES))

    def _retell(self, sentence: Sentence, before: Sentence | None, mentioned: set[str]) -> str:
        name = referring.named_subject(sentence, self._names)
        subject = referring.known_subject(sentence, before) if before else sentence.subject
        if (name and len(subject) > 1) or (name and not before):
            subject = (name,)
        if before and self._said and self._said[-1].text.lower().startswith(f"{' '.join(subject).lower()} "):
            subject = ("now", *subject)
        others = [other for other in self._names if other.name != name]
        return english.sentence_of(subject + referring.known_objects(sentence.predicate, mentioned, others))

    def _rank(self, wordings: list[_Wording], room: int) -> list[_Wording]:
        def order(wording: _Wording) -> tuple[int, bool, bool, bool, float]:
            words = count_words(wording.text)
            return max(0, words - room), wording.repeats, words > MOST_WORDS, not wording.is_news, -wording.merit

        return sorted(wordings, key=order)

    def _is_worth_saying(self, wording: _Wording, proposal: Proposal, duration_ms: int) -> bool:
        trusted = not self._thread or wording.candidate.score >= proposal.candidates[0].score - _DOUBTFUL
        return (
            trusted
            and wording.is_news
            and not wording.repeats
            and count_words(wording.text) <= words_that_fit(duration_ms)
        )


def _places(sentence: Sentence) -> set[str]:
    return set(sentence.words) & english.PLACES


def _distinct(ranked: list[_Wording]) -> list[str]:
    """Runners-up, those that say something else before those that are only shorter."""
    kept = [ranked[0].text]
    for limit in (REPEAT_SHARE, 1.1):
        for wording in ranked:
            if wording.text not in kept and all(english.shared_words(wording.text, text) < limit for text in kept):
                kept.append(wording.text)
    return kept[1 : 1 + _ALTERNATIVES]
