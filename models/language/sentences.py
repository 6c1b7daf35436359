"""The whole sentences inside a draft. The model is mostly right at first, then pads, reads signs and guesses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from commentary_studio.models.language import english
from commentary_studio.models.language.english import PREPOSITIONS, VERB_OF_GERUND, VERB_OF_THIRD_PERSON

Words = tuple[str, ...]

_LEAST_PAUSE_ODDS = 0.01  # The model itself must find a stop plausible where we cut.
_MAY_RECUR = english.FUNCTION_WORDS | {*english.PRONOUN_OF, ","}
_LINKS = (",", "and", "while", "as")
_SUBORDINATORS = ("that", "which", "who", "where", "when", "but", "because", "if")
_DETERMINERS = ("a", "an", "the", "another", "his", "her", "their", "two", "three", "some", "several")


@dataclass(frozen=True)
class Draft:
    """What the model wrote. `pause_odds[i]` is how ready it was to stop after `words[i]`; 1 at its own full stop."""

    words: Words
    pause_odds: tuple[float, ...]

    @property
    def text(self) -> str:
        return english.sentence_of(self.words)


@dataclass(frozen=True)
class Sentence:
    subject: Words
    predicate: Words

    @property
    def words(self) -> Words:
        return self.subject + self.predicate

    @property
    def text(self) -> str:
        return english.sentence_of(self.words)

    @property
    def bare_subject(self) -> Words:
        """Without "in a red shirt" and the like."""
        ends = (i for i, word in enumerate(self.subject) if i and (word in PREPOSITIONS or self._is_participle(i)))
        return self.subject[: next(ends, len(self.subject))]

    @property
    def has_two_subjects(self) -> bool:
        after_and = self.subject[self.subject.index("and") :] if "and" in self.subject else ()
        return any(word in english.PRONOUN_OF for word in after_and) or "and" in self.bare_subject

    @property
    def tells_of_action(self) -> bool:
        verbs = [VERB_OF_GERUND.get(word) for word in self.predicate]
        verbs.append(VERB_OF_THIRD_PERSON.get(self.predicate[0], self.predicate[0]))
        return any(verb in english.VERBS and verb not in english.STILL_VERBS for verb in verbs)

    @property
    def is_a_caption(self) -> bool:
        """It tells only what is on show or what is worn."""
        return self.predicate[0] in english.SHOWING_VERBS or "wearing" in self.predicate[:2]

    @property
    def rambles(self) -> bool:
        """It says a thing twice, or goes on from the place to its scenery."""
        stems = [english.stem(word) for word in self.words if word not in _MAY_RECUR]
        scenery = any(one in english.PLACES and other == "with" for one, other in pairwise(self.words))
        return scenery or len(set(stems)) < len(stems)

    def _is_participle(self, index: int) -> bool:
        is_verb = self.subject[index] in VERB_OF_GERUND or self.subject[index] == "dressed"
        return is_verb and self.subject[index - 1] in english.PRONOUN_OF


def parse(words: Sequence[str]) -> Sentence | None:
    lowered = tuple(word if index else word.lower() for index, word in enumerate(words))
    verb = _main_verb(lowered)
    return Sentence(lowered[:verb], lowered[verb:]) if verb else None


def sentences_in(draft: Draft) -> list[Sentence]:
    """Every way to say part of the draft as a whole sentence in the present tense."""
    draft = _what_is_shown(draft)
    whole = parse(draft.words)
    if whole is None:
        return []
    found: dict[Sentence, None] = {}
    for end in range(len(whole.subject) + 1, len(draft.words) + 1):
        if _may_stop(draft, end):
            for sentence in _shortenings(Sentence(whole.subject, whole.words[len(whole.subject) : end])):
                if _is_whole(sentence.predicate) and not _pads(sentence.words):
                    found[Sentence(sentence.subject, _simple_present(sentence.predicate))] = None
    return list(found)


def _what_is_shown(draft: Draft) -> Draft:
    """Turns "A graphic shows a plane flying" into "a plane is flying"."""
    words, odds, verb = draft.words, draft.pause_odds, _main_verb(draft.words)
    if not verb or words[verb] not in english.SHOWING_VERBS or words[verb - 1] in english.PRONOUN_OF:
        return draft
    start = verb + 1
    action = next(
        (i for i in range(start + 2, len(words)) if words[i] in VERB_OF_GERUND or words[i] in (*_LINKS, "with")), None
    )
    if action is None or words[action] not in VERB_OF_GERUND or words[action - 1] in english.FUNCTION_WORDS:
        return draft
    auxiliary = "is" if words[start] in ("a", "an") else "are" if words[start] in ("two", "several", "people") else None
    if auxiliary is None:
        return draft
    return Draft((*words[start:action], auxiliary, *words[action:]), (*odds[start:action], 0.0, *odds[action:]))


def _main_verb(words: Words) -> int | None:
    clause = words[
        : next((i for i, word in enumerate(words) if word in (",", "while", "as", *_SUBORDINATORS)), len(words))
    ]
    for index, word in enumerate(clause[1:], 1):
        before = clause[index - 1]
        if word in ("is", "are"):
            return index
        could_be_verb = word in VERB_OF_THIRD_PERSON or (
            word in english.VERBS and english.PRONOUN_OF.get(before) == "they"
        )
        after_noun = before not in english.FUNCTION_WORDS and before not in english.ADJECTIVES
        surely = before in english.PRONOUN_OF and word != "hands"
        if could_be_verb and after_noun and (surely or not {"is", "are"} & set(clause[index:])):
            return index
    return None


def _may_stop(draft: Draft, end: int) -> bool:
    following = draft.words[end] if end < len(draft.words) else None
    if following is None:
        return draft.pause_odds[-1] >= 0.3
    at_joint = following in PREPOSITIONS or following in (*_LINKS, *_SUBORDINATORS)
    return at_joint and draft.pause_odds[end - 1] >= _LEAST_PAUSE_ODDS


def _shortenings(sentence: Sentence) -> Iterator[Sentence]:
    predicate = sentence.predicate
    predicates = [predicate]
    # "is sitting at a desk, typing" is about the typing.
    if (
        len(predicate) > 2
        and predicate[0] in ("is", "are")
        and english.stem(predicate[1]) in (*english.STILL_VERBS, "seated")
    ):
        starts = (i for i in range(3, len(predicate)) if predicate[i - 1] in _LINKS and predicate[i] in VERB_OF_GERUND)
        predicates += [(predicate[0], *predicate[start:]) for start in starts]
    # Dropping the first of two people's clothes would drop the second person too.
    subjects = [sentence.subject] if sentence.has_two_subjects else [sentence.subject, sentence.bare_subject]
    return (Sentence(subject, predicate) for subject in subjects for predicate in predicates)


def _is_whole(predicate: Words) -> bool:
    last = predicate[-1]
    if last == "," or last in english.UNFINISHED or last in english.ADJECTIVES or set(predicate) & set(_SUBORDINATORS):
        return False
    if last in PREPOSITIONS and last not in ("around", "outside", "up", "down"):
        return False
    is_verb = len(predicate) == 1 or (last.endswith("ing") and predicate[-2] in ("is", "are", *_LINKS))
    if (is_verb and english.stem(last) not in english.COMPLETE_VERBS) or (
        predicate[-2:-1] == ("to",) and last in english.VERBS
    ):
        return False
    return predicate.count(",") <= 1 and all(
        _is_whole_clause(word, predicate[index + 1 :]) for index, word in enumerate(predicate) if word in _LINKS
    )


def _is_whole_clause(link: str, rest: Words) -> bool:
    if rest[0] in VERB_OF_GERUND:
        return rest[0] != "wearing" and rest[:2] != ("making", "it")  # What follows that is an opinion.
    if link == "and":
        return not (_main_verb(rest) or rest[0] in ("he", "she", "they", "it", "there", "the", "another"))
    if link == ",":
        return rest[0] == "while"
    return _main_verb(rest) is not None


def _pads(words: Words) -> bool:
    return any(
        word in english.PADDING and words[i + 1 : i + 2] not in (("game",), ("games",)) for i, word in enumerate(words)
    )


def _simple_present(predicate: Words) -> Words:
    """Turns "is lifting it and smiling" into "lifts it and smiles", as a commentator would have it."""
    words: list[str] = []
    auxiliary = None
    for index, word in enumerate(predicate):
        before = predicate[index - 1] if index else ""
        if before in ("is", "are") and word in VERB_OF_GERUND and word != "wearing":
            auxiliary = words.pop()
        elif not (auxiliary and before == "and" and word.endswith("ing")):
            # After another participle, "and" joins to that one.
            auxiliary = None if word in VERB_OF_GERUND and before not in _DETERMINERS else auxiliary
            words.append(word)
            continue
        if word not in VERB_OF_GERUND:
            return predicate
        words.append(english.third_person(VERB_OF_GERUND[word]) if auxiliary == "is" else VERB_OF_GERUND[word])
    return tuple(words)


def draft_of(pieces: Sequence[str], pause_odds: Sequence[float]) -> Draft:
    """From the model's tokens, each with the odds that a pause stood in its place."""
    words: list[str] = []
    odds: list[float] = []
    for piece, pause in zip(pieces, pause_odds, strict=True):
        if words and piece[0] not in " ,.":
            words[-1] += piece
            continue
        if words:
            odds[-1] = 1.0 if piece == "." else pause
        if piece != ".":
            words.append(piece.strip())
            odds.append(0.0)
    return Draft(tuple(words), tuple(odds))
