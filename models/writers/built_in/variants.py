"""Other ways to put an English line, by rule. None of them says anything that the line did not."""

import re
from collections.abc import Iterator
from itertools import product

from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Statement, capitalised
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.language.sentences import sentences_in
from commentary_studio.models.observers.changes import synonym_sets

_OPENING = re.compile(
    r"^((and|so|then|now|next|here|oh|wow),? )*(we (also |can )?(see|have) |over to )?", re.IGNORECASE
)
_JOINT = re.compile(r",? (?:and|while|as|before|then) |, ")
_DENIAL = re.compile(r"\b(not|no|never|nobody|nothing|without|almost|nearly)\b|n['’]t\b", re.IGNORECASE)
_MOST_VARIANTS = 60


def shorter_wordings(text: str) -> list[str]:
    """What is left as details are dropped, one after another."""
    found = [" ".join(text.split())]
    for wording in found:
        if len(found) < _MOST_VARIANTS:
            found += [own for own in dict.fromkeys(_one_step_shorter(wording)) if own not in found]
    return found[1:]


def other_wordings(text: str) -> list[str]:
    text = " ".join(text.split())
    found = [*_with_synonyms(text)]
    for sentence in sentences_in(text):
        found += [text.replace(sentence, other, 1) for other in _in_other_aspect(sentence)]
    return [own for own in dict.fromkeys(found) if own != text]


def things_in(text: str) -> set[str]:
    """What its clauses name, such as "floor" in "He falls to the floor"."""
    statements = filter(None, map(parse, sentences_in(text)))
    return {noun.head for own in statements for clause in own.clauses for noun in clause.nouns}


def _one_step_shorter(text: str) -> Iterator[str]:
    sentences = sentences_in(text)
    if len(sentences) > 1:
        yield " ".join(sentences[:-1])
    for sentence in sentences:
        for shorter in _shorter_sentences(sentence):
            if shorter != sentence:
                yield text.replace(sentence, shorter, 1)


def _shorter_sentences(sentence: str) -> Iterator[str]:
    opening = _OPENING.match(sentence)
    if opening and opening[0] and sentence[opening.end() :]:
        yield capitalised(sentence[opening.end() :])
        return
    statement = parse(sentence) or parse_subject(sentence)
    if statement is None or _DENIAL.search(sentence):  # To drop a detail of a denial is to deny more.
        return
    stop = sentence[-1] if sentence[-1] in ".!" else ""
    for joint in _JOINT.finditer(sentence):
        if parse(f"{sentence[: joint.start()]}."):
            yield sentence[: joint.start()] + stop
    for trait in statement.traits:
        yield sentence.replace(f" {trait.text}", "", 1)
    for clause in statement.clauses:
        yield from _without_last_phrase(sentence, clause, stop)
    yield from _without_adjectives(sentence)
    yield from (own for own in _in_other_aspect(sentence) if len(own) < len(sentence))


def _without_last_phrase(sentence: str, clause: Clause, stop: str) -> Iterator[str]:
    """Nothing is cut that its verb needs, as "puts a cup" needs "on the table"."""
    if not clause.phrases:
        return
    *rest, last = clause.phrases
    stands_alone = rest or clause.verb in words.COMPLETE_VERBS | {"fall", "collapse", "leave", "enter"}
    is_needed = clause.verb in ("put", "place", "set", "lay", "give", "hand", "be")
    is_left_hanging = rest and rest[-1].preposition in ("over", "up") and not rest[-1].noun and clause.verb != "stand"
    if last.preposition and last.noun and stands_alone and not (is_needed or is_left_hanging):
        ending = f" {last.text}{stop}"
        if sentence.endswith(ending):
            yield sentence.removesuffix(ending) + stop


def _without_adjectives(sentence: str) -> Iterator[str]:
    for found in re.finditer(r"\b(an?|the|his|her|their) ([a-z-]+) (?=([a-z]+))", sentence, re.IGNORECASE):
        article, word, following = found.groups()
        if word in words.ADJECTIVES and following not in words.FUNCTION_WORDS:
            if article.lower() in ("a", "an"):
                article = article[0] + ("n" if following[0] in "aeiou" else "")
            yield f"{sentence[: found.start()]}{article} {sentence[found.end() :]}"


def _in_other_aspect(sentence: str) -> Iterator[str]:
    """As "holds" is to "is holding"."""
    statement = parse(sentence)
    if statement is None or len(statement.clauses) != 1 or _JOINT.search(sentence) or _DENIAL.search(sentence):
        return
    simple, progressive = _aspects(statement)
    clause = statement.clauses[0]
    if progressive in sentence and clause.is_whole:
        yield sentence.replace(progressive, simple, 1)
    elif clause.verb not in ("be", "have", "see") and re.search(rf"{simple}\b", sentence):
        yield re.sub(rf"{simple}\b", progressive, sentence, count=1)


def _aspects(statement: Statement) -> tuple[str, str]:
    verb = Clause(statement.clauses[0].verb)
    is_plural = statement.is_plural
    return f" {verb.present(is_plural=is_plural)}", f" {'are' if is_plural else 'is'} {verb.participle()}"


def _with_synonyms(text: str) -> Iterator[str]:
    for clauses, is_plural in product(synonym_sets(), (False, True)):
        wordings = [clause.present(is_plural=is_plural) for clause in clauses]
        for wording in wordings:
            pattern = re.compile(rf"(?<= ){re.escape(wording)}(?=[.,!]| and | again)")
            found = pattern.search(text)
            if found and text[: found.start()].split()[-1].lower() not in words.DETERMINERS:  # Not "takes a drink".
                yield from (pattern.sub(other, text, 1) for other in wordings)
