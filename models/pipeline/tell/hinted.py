"""A line about what the user's hint names, from a model that can follow no instruction."""

from dataclasses import replace

from commentary_studio.core.domain.commentary import Utterance, count_words
from commentary_studio.core.domain.evidence import Evidence
from commentary_studio.models.backends.base import DESCRIBE, Question, Sampling, with_topic
from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Statement, sentence
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.pipeline.check.confidence import KEEP_FROM
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.lines import evidence_for
from commentary_studio.models.pipeline.see.cues import Cue
from commentary_studio.models.pipeline.see.looks import FRAMES, look_at
from commentary_studio.models.pipeline.tell.variants import shorter_wordings

_DRAFTS = 3
_MOST_CHECKED = 4
_ASKING = {"mention", "say", "talk", "tell", "describe", "include", "add", "focus", "about", "please", "more"}


def line_with_hint(line: Utterance, hint: str, room: int, gatherer: Gatherer, sampling_seed: int) -> Evidence | None:
    """The best wording that has the hint's words and that the picture bears out, with its evidence."""
    subject = _subject_of(hint)
    wanted = words.content_lemmas(subject)
    look = look_at(Cue((line.start_ms, line.end_ms), "given"), gatherer.record, gatherer.framer, FRAMES["fast"])
    if not (wanted and look):
        return None
    if parse(sentence(subject)):  # The hint is a line already.
        drafts = [sentence(subject)]
    else:
        named = subject if subject.split()[0].lower() in words.DETERMINERS else f"the {subject}"
        questions = [Question(with_topic(DESCRIBE, subject)), Question(DESCRIBE, f"{sentence(named)[:-1]} is")]
        sampling = Sampling(_DRAFTS, sampling_seed, gatherer.notes.avoid)
        answers = gatherer.backend.describe(look.drafting[0].picture, questions, sampling, gatherer.on_step)
        drafts = [_as_told(found) for texts in answers for text in texts if (found := parse(text))]
    avoided = Avoided(gatherer.notes.avoid)
    texts = [
        text
        for text in dict.fromkeys(own for draft in drafts for own in (draft, *shorter_wordings(draft)))
        if wanted <= words.content_lemmas(text) and count_words(text) <= room and not avoided.is_in(text)
    ]
    for text in [own for own in texts if own != line.text][:_MOST_CHECKED]:
        evidence = evidence_for(Utterance(line.start_ms, line.end_ms, text), gatherer, "fast")
        if evidence.confidence >= KEEP_FROM:
            return evidence
    return None


def sight_of_hint(line: Utterance, hint: str, gatherer: Gatherer) -> Evidence | None:
    """A sentence that says only that the thing is there, if the picture bears that out."""
    subject = _subject_of(hint)
    named = parse_subject(f"{subject}.") if subject and not parse(sentence(subject)) else None
    if named is None or not words.can_be_noun(named.subject.head):
        return None
    noun = replace(named.subject, determiner="" if named.is_plural else "a")
    text = sentence(f"there {'are' if named.is_plural else 'is'} {noun.text}")
    if text in line.text or Avoided(gatherer.notes.avoid).is_in(text):
        return None
    evidence = evidence_for(Utterance(line.start_ms, line.end_ms, text), gatherer, "fast")
    return evidence if evidence.confidence >= KEEP_FROM else None


def _subject_of(hint: str) -> str:
    return " ".join(word for word in hint.strip(" .!").split() if word.lower() not in _ASKING)


def _as_told(statement: Statement) -> str:
    subject = " ".join([statement.subject.text, *(trait.text for trait in statement.traits)])
    return sentence(f"{subject} {statement.clauses[0].present(is_plural=statement.is_plural)}")
