"""Other words for a line, by rule or from a model that can follow no instruction."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from commentary_studio.core.domain.commentary import Notes, Utterance, count_words, words_that_fit
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.doubts import is_current
from commentary_studio.core.domain.evidence import Evidence, Finding, evidence_of, with_evidence
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.models.backends.base import DESCRIBE, Question, Sampling, with_topic
from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Statement, sentence
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import KEEP_FROM
from commentary_studio.models.observers.claims.samples import sample_frames
from commentary_studio.models.requests import Instruction
from commentary_studio.models.verifiers.claims import ClaimVerifier
from commentary_studio.models.writers.built_in.variants import other_wordings, shorter_wordings, things_in

_SAME_SENSE = 0.5  # The share of its words that a stored alternative must have.
_DRAFTS = 3
_MOST_CHECKED = 4
_THE_LINE = {"it", "this", "that", "line", "sentence", "wording", "commentary", "tone"}
_ASKING = {"mention", "say", "talk", "tell", "describe", "include", "add", "focus", "about", "please", "more"}


def by_rule(instruction: Instruction, notes: Notes) -> Utterance | None:
    """Shorter, or put another way. This needs neither a model nor the picture."""
    line = instruction.line
    avoided = Avoided(notes.avoid)
    ranked = _shorter(line, instruction.most_words(ENGLISH)) if instruction.kind == "shorter" else _others(line)
    text = next((own for own in ranked if not avoided.is_in(own)), None)
    return _reworded(line, text, _current_evidence(line)) if text else None


def with_hint(instruction: Instruction, room: int, context: Context) -> Utterance | None:
    line, hint = instruction.line, instruction.hint
    verifier = ClaimVerifier(context, hint if _names_a_thing(hint) else "")
    if evidence := _line_with_hint(line, hint, room, context, verifier):
        return _reworded(line, evidence.text, evidence)
    return _with_sentence(line, _sight_of_hint(line, hint, context, verifier))


def _line_with_hint(
    line: Utterance, hint: str, room: int, context: Context, verifier: ClaimVerifier
) -> Evidence | None:
    """The best wording that has the hint's words and that the picture bears out, with its evidence."""
    subject = _subject_of(hint)
    wanted = words.content_lemmas(subject)
    sample = sample_frames((line.start_ms, line.end_ms), context)
    if not (wanted and sample and context.judge):
        return None
    if statement := parse(sentence(subject)):  # The hint is a line already, and it is the user's word.
        if statement.subject.head in _THE_LINE:
            return None
        text = sentence(subject)
        finding = Finding(claim=text, confidence=1, witness="user")
        stated = Evidence(text=text, span=(line.start_ms, line.end_ms), confidence=1, findings=(finding,))
        return stated if text != line.text else None
    named = subject if subject.split()[0].lower() in words.DETERMINERS else f"the {subject}"
    questions = [Question(with_topic(DESCRIBE, subject)), Question(DESCRIBE, f"{sentence(named)[:-1]} is")]
    sampling = Sampling(_DRAFTS, context.seed, context.notes.avoid)
    answers = context.judge.describe(sample.crops[0].picture, questions, sampling, context.on_step)
    drafts = [_as_told(found) for texts in answers for text in texts if (found := parse(text))]
    avoided = Avoided(context.notes.avoid)
    texts = [
        text
        for text in dict.fromkeys(own for draft in drafts for own in (draft, *shorter_wordings(draft)))
        if wanted <= words.content_lemmas(text) and count_words(text) <= room and not avoided.is_in(text)
    ]
    for text in [own for own in texts if own != line.text][:_MOST_CHECKED]:
        evidence = verifier.evidence_for(Utterance(line.start_ms, line.end_ms, text))
        if evidence.confidence >= KEEP_FROM:
            return evidence
    return None


def _sight_of_hint(line: Utterance, hint: str, context: Context, verifier: ClaimVerifier) -> Evidence | None:
    """A sentence that says only that the thing is there."""
    subject = _subject_of(hint)
    named = parse_subject(f"{subject}.") if subject and not parse(sentence(subject)) else None
    if named is None or not words.can_be_noun(named.subject.head):
        return None
    noun = replace(named.subject, determiner="" if named.is_plural else "a")
    text = sentence(f"there {'are' if named.is_plural else 'is'} {noun.text}")
    if text in line.text or Avoided(context.notes.avoid).is_in(text):
        return None
    evidence = verifier.evidence_for(Utterance(line.start_ms, line.end_ms, text))
    return evidence if evidence.confidence >= KEEP_FROM else None


def _names_a_thing(hint: str) -> bool:
    """As "mention the dog" does. "More energy" and "add a joke" ask for a manner, and state no fact."""
    first, second, *_ = [*words.words_of(hint), "", ""]
    return first in words.DETERMINERS - {"more"} or second == "the" or (first == "mention" and second in ("a", "an"))


def _subject_of(hint: str) -> str:
    return " ".join(word for word in hint.strip(" .!").split() if word.lower() not in _ASKING)


def _as_told(statement: Statement) -> str:
    subject = " ".join([statement.subject.text, *(trait.text for trait in statement.traits)])
    return sentence(f"{subject} {statement.clauses[0].present(is_plural=statement.is_plural)}")


def _with_sentence(line: Utterance, added: Evidence | None) -> Utterance | None:
    if added is None:
        return None
    evidence = _current_evidence(line)
    if evidence:
        findings = (*evidence.findings, *added.findings)
        confidence = min(evidence.confidence, added.confidence)
        evidence = msgspec.structs.replace(evidence, findings=findings, confidence=confidence)
    return _reworded(line, f"{line.text} {added.text}", evidence)


def _shorter(line: Utterance, goal: int) -> list[str]:
    """The fullest that is short enough comes first."""
    length = count_words(line.text)
    texts = [text for text in (*_same_facts(line), *shorter_wordings(line.text)) if count_words(text) < length]
    return sorted(texts, key=lambda text: (max(0, count_words(text) - goal), -count_words(text)))


def _others(line: Utterance) -> list[str]:
    """Asking again goes round them all: the latest wordings are first among the alternatives, and so come last."""
    stored = list(details_of(line).alternatives or ())
    alike = [
        text for text in stored if line.text == line.machine_text and words.shared_words(text, line.text) >= _SAME_SENSE
    ]
    alike = [text for text in alike if things_in(text) >= things_in(line.text)]
    limit = max(_room(line), count_words(line.text) + 1)
    texts = [
        text
        for text in dict.fromkeys([*_same_facts(line), *other_wordings(line.text), *alike])
        if count_words(text) <= limit
    ]
    return sorted(texts, key=lambda text: len(stored) - stored.index(text) if text in stored else 0)


def _same_facts(line: Utterance) -> Sequence[str]:
    """A playbook's wordings tell one step, though they may share no word."""
    details = details_of(line)
    return details.alternatives or () if details.tells and not details.prompt and line.text == line.machine_text else ()


def _room(line: Utterance) -> int:
    return words_that_fit(line.end_ms - line.start_ms)


def _current_evidence(line: Utterance) -> Evidence | None:
    evidence = evidence_of(line)
    return evidence if evidence and is_current(line, evidence) else None


def _reworded(line: Utterance, text: str, evidence: Evidence | None) -> Utterance:
    new = Utterance(line.start_ms, line.end_ms, text, machine_text=text)
    return with_evidence(new, msgspec.structs.replace(evidence, text=text)) if evidence else new
