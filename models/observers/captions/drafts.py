"""From the small model's drafts to the few clauses that are worth checking."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from commentary_studio.models.backends.base import DESCRIBE, Question, Sampling, seed_at, with_topic
from commentary_studio.models.backends.chat import describe_all
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.language.parsing import parse
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.samples import FrameSample

STATES = {"be", "hold", "carry", *words.POSTURE_VERBS}  # A still picture can show these.

_DOING = Question("What is the person doing?", "The person is")
_DRAFTS = 3  # For each question and frame.
_LEAST_SUPPORT = 0.33  # What few of the drafts say is mostly invented.
_MOST_PHRASES = 2


@dataclass(frozen=True)
class Drafts:
    prompt: str
    texts: list[str]  # The likeliest first, repeats included.

    def support(self, text: str) -> float:
        """The mean share of the drafts that have each of its words."""
        drafted = [words.content_lemmas(own) for own in dict.fromkeys(self.texts)]
        return fmean([fmean(word in own for own in drafted) for word in words.content_lemmas(text)] or [0])

    def statement(self) -> Statement | None:
        """The subject that most drafts are about, and each thing that it is said to do, the commonest first."""
        usable = [
            own
            for text in self.texts
            if (own := parse(text)) and words.singular_of(own.subject.head) not in words.NOT_SUBJECTS
        ]
        if not usable:
            return None
        topic = Counter(map(_topic, usable)).most_common(1)[0][0]
        about = [own for own in usable if _topic(own) == topic]
        return Statement(_indefinite(about[0]), _commonest(about), about[0].is_plural)

    def is_telling(self, clause: Clause) -> bool:
        """Several drafts have it, and it would not fit almost any video, as "stands in a room" does."""
        core = core_of(clause)
        is_vague = {words.singular_of(own.head) for own in core.nouns} <= words.VAGUE_NOUNS | {
            "floor",
            "ground",
            "wall",
        }
        is_dull = clause.verb in ("stand", "perform") or (
            is_vague and clause.verb in {*words.WEAK_VERBS, "sit", "walk", "take"}
        )
        return not is_dull and self.support(core.present()) >= _LEAST_SUPPORT


def draft(sample: FrameSample, topic: str, context: Context) -> Drafts:
    assert context.judge
    # Asked to be a commentator, a small model invents names and small talk. So it is only asked to describe.
    questions = [Question(with_topic(DESCRIBE, topic))]
    if sample.tracked and sample.tracked.kind == "person":
        questions.append(_DOING)
    sampling = Sampling(_DRAFTS, seed_at(context.seed, sample.crops[0].time_ms), context.notes.avoid)
    pictures = [crop.picture for crop in sample.crops[::2]]
    answers = describe_all(context.judge, pictures, questions, sampling, context.on_step)
    return Drafts(questions[0].text, [text for rank in zip(*answers, strict=True) for text in rank if text])


def core_of(clause: Clause) -> Clause:
    """As far as its first thing."""
    length = next((index + 1 for index, own in enumerate(clause.phrases) if own.noun), len(clause.phrases))
    return replace(clause, phrases=clause.phrases[:length])


def _commonest(statements: Sequence[Statement]) -> tuple[Clause, ...]:
    groups: dict[tuple[str, ...], list[Clause]] = {}
    for clause in (_plain(clause) for own in statements for clause in own.clauses):
        if clause.is_whole and clause.verb not in words.GUESSING_VERBS and clause.verb != "wear":
            groups.setdefault((clause.verb, *(noun.head for noun in clause.nouns[:1])), []).append(clause)
    ranked = sorted(groups.values(), key=lambda own: (own[0].verb in STATES, -len(own)))
    return tuple(max(own, key=lambda clause: (own.count(clause), len(clause.phrases))) for own in ranked)


def _topic(statement: Statement) -> tuple[str, bool]:
    is_people = words.singular_of(statement.subject.head) in words.PEOPLE
    return "" if is_people else statement.subject.head, statement.is_plural


def _indefinite(statement: Statement) -> Noun:
    noun = statement.subject.without_colour()
    if (noun.determiner == "the" and not noun.is_name) or noun.determiner in words.POSSESSIVES:
        return replace(noun, determiner="" if statement.is_plural else "a")
    return noun


def _plain(clause: Clause) -> Clause:
    """Without its colours, which add little and are often wrong, and without phrases that only pad it."""
    phrases = [replace(own, noun=own.noun and own.noun.without_colour()) for own in clause.phrases[:_MOST_PHRASES]]
    while phrases and _is_padding(phrases[-1]) and (phrases[1:] or clause.verb in words.COMPLETE_VERBS):
        phrases.pop()
    if len(phrases) == 2 and len({own.noun and own.noun.head for own in phrases}) == 1:
        phrases.pop()  # Such as "into a microphone in front of a microphone".
    return replace(clause, phrases=tuple(phrases))


def _is_padding(phrase: Phrase) -> bool:
    head = words.singular_of(phrase.noun.head) if phrase.noun else ""
    return head in words.VAGUE_NOUNS or (head == "hand" and phrase.preposition in ("in", "with"))
