"""From what the model said of one frame to what another frame bears out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, Statement
from commentary_studio.models.observers.captions.claims import Drafts
from commentary_studio.models.observers.captions.clauses import details_of, trimmed
from commentary_studio.models.observers.captions.confidence import EXTRA_FROM, SURE_FROM, UNCHECKED, Standard
from commentary_studio.models.observers.captions.details import A_PERSON, Detail, Wording, gender_detail
from commentary_studio.models.observers.captions.examiner import Examiner, left_out
from commentary_studio.models.observers.captions.findings import Facts, Findings, Label, Subject
from commentary_studio.models.observers.captions.looks import Look

_MOST_CLAUSES = 3
_MOST_PHRASES = 2
_PLAIN_PEOPLE = ("person", "man", "woman", "individual", "someone", "lady", "guy")


@dataclass(frozen=True)
class Account:
    """What the drafts say of the subject that most of them are about."""

    noun: Noun
    is_plural: bool = False
    is_person: bool = False
    clauses: tuple[Clause, ...] = ()  # The commonest first.
    clothes: Noun | None = None
    phrases: tuple[Phrase, ...] = ()  # Of every clause, uncommon ones included.
    is_gendered: bool = False  # Some draft says "man" or "woman", as none does of a pair of hands.

    @property
    def wording(self) -> Wording:
        return Wording() if self.is_person else Wording(self.noun, self.is_plural)


def account_of(statements: Sequence[Statement], *, of_person: bool) -> Account | None:
    """With `of_person`, it is known that the picture is of one."""
    usable = [own for own in statements if words.singular_of(own.subject.head) not in words.NOT_SUBJECTS]
    topics = Counter(_topic(own) for own in usable)
    if not topics and not of_person:
        return None
    topic = "" if of_person else topics.most_common(1)[0][0]
    about = [own for own in usable if _topic(own) == topic]
    if not about:
        return Account(A_PERSON, is_person=True)
    nouns = Counter(own.subject.name for own in about)
    # "A soldier" says more than "a person", and is checked like any other detail.
    telling = [own for own in about if own.subject.head not in _PLAIN_PEOPLE]
    leading = max(telling or about, key=lambda own: nouns[own.subject.name])
    is_plain = not topic and not telling
    clauses = [clause for own in about if own.is_plural == leading.is_plural for clause in own.clauses]
    worn = [phrase.noun for own in about for phrase in own.traits] + [
        own for clause in clauses for own in clause.nouns[:1] if clause.verb == "wear"
    ]
    clothes = next((noun for noun in worn if noun and noun.colour and noun.head in words.CLOTHES), None)
    noun = A_PERSON if is_plain else _indefinite(leading.subject, leading.is_plural)
    return Account(
        noun,
        leading.is_plural,
        is_person=not topic,
        clauses=_commonest(clauses),
        clothes=None if topic else clothes,
        phrases=tuple(phrase for clause in clauses for phrase in clause.phrases),
        is_gendered=any(words.gender_of(own.subject.head) for own in about),
    )


def check_account(
    account: Account, seen: Subject, examiner: Examiner, look: Look, drafts: Drafts, standard: Standard
) -> Facts:
    """`seen` is what the observers know of the subject."""
    details = [own for clause in account.clauses for own in details_of(clause, account.wording)]
    found = examiner.examine([*_subject_details(account, seen), *details], look.checking, drafts)
    subject = _subject(account, seen, found, standard)
    has_body = seen.figure and seen.figure.body_at(look.views[0].time_ms)
    if account.is_person and (account.is_gendered or has_body):
        [p_female] = examiner.examine([gender_detail("she")], look.views).values()
        subject = replace(subject, p_female=p_female)
    activities = (trimmed(clause, account.wording, found, standard) for clause in account.clauses)
    guesses = (trimmed(clause, account.wording, found, UNCHECKED) for clause in account.clauses)
    kept = tuple(dict.fromkeys(filter(None, activities)))
    verbs = {own.clause.verb for own in kept}
    used = {*subject.findings, *(finding for own in kept for finding in own.versions[0].findings)}
    doubts = tuple(
        left_out(finding)
        for detail, finding in found.items()
        if finding.confidence < standard.extra
        and finding not in used
        and not (detail.role == "verb" and words.verb_of(detail.claim.keyword) in verbs)
    )
    return Facts(subject, (), kept, doubts, tuple(filter(None, guesses)))


def _topic(statement: Statement) -> str:
    """Empty for one person."""
    if statement.is_of_one_person:
        return ""
    is_people = words.singular_of(statement.subject.head) in words.PEOPLE
    return "people" if is_people else statement.subject.head


def _indefinite(noun: Noun, is_plural: bool) -> Noun:
    if (noun.determiner == "the" and not noun.is_name) or noun.determiner in words.POSSESSIVES:
        return replace(noun, determiner="" if is_plural else "a")
    return noun


def _commonest(clauses: list[Clause]) -> tuple[Clause, ...]:
    """The fullest wording of each different thing that was said."""
    groups: dict[tuple[str, str], list[Clause]] = {}
    for clause in map(_without_padding, clauses):
        if clause.is_whole and clause.verb not in words.GUESSING_VERBS and clause.verb != "wear":
            groups.setdefault((clause.verb, "".join(noun.head for noun in clause.nouns[:1])), []).append(clause)
    ranked = sorted(groups.values(), key=lambda group: -len(group))
    return tuple(map(_fullest, ranked[:_MOST_CLAUSES]))


def _fullest(alike: list[Clause]) -> Clause:
    """Of those with the commonest name for the first thing: "piano", if only one draft says "grand piano"."""
    names = ["".join(noun.name for noun in clause.nouns[:1]) for clause in alike]
    return max(zip(names, alike, strict=True), key=lambda own: (names.count(own[0]), len(own[1].phrases)))[1]


def _without_padding(clause: Clause) -> Clause:
    phrases = list(clause.phrases[:_MOST_PHRASES])
    while phrases and _is_padding(phrases[-1]) and (phrases[1:] or clause.verb in words.COMPLETE_VERBS):
        phrases.pop()
    if len(phrases) == 2 and len({own.noun and own.noun.head for own in phrases}) == 1:
        phrases.pop()  # Such as "into a microphone in front of a microphone".
    return replace(clause, phrases=tuple(phrases))


def _is_padding(phrase: Phrase) -> bool:
    head = words.singular_of(phrase.noun.head) if phrase.noun else ""
    is_vague = head in words.VAGUE_NOUNS and not (phrase.noun and phrase.noun.colour)
    return is_vague or (head == "hand" and phrase.preposition in ("in", "with"))


def _wearing(clothes: Noun) -> Clause:
    return Clause("wear", (Phrase("", clothes),))


def _subject_details(account: Account, seen: Subject) -> list[Detail]:
    own = Wording(account.noun, account.is_plural)
    details = [] if account.noun == A_PERSON and seen.findings else [own.presence()]
    if account.is_person:
        if not seen.findings:
            details.append(Wording().presence())
    elif account.noun.colour:
        details.append(own.own_colour())
    if account.clothes:
        details += [Wording().noun(_wearing(account.clothes), 0), Wording().colour(_wearing(account.clothes), 0)]
    return details


def _subject(account: Account, seen: Subject, found: Mapping[Detail, Finding], standard: Standard) -> Subject:
    own = Wording(account.noun, account.is_plural)
    noun = account.noun.without_colour()
    findings: Findings = (found[own.presence()],) if own.presence() in found else seen.findings
    if not account.is_person:
        if account.noun.colour and found[own.own_colour()].confidence >= standard.extra:
            noun = account.noun
            findings = (*findings, found[own.own_colour()])
        return replace(seen, noun=noun, findings=findings, is_plural=account.is_plural)
    # "A chef" is at least a person. But a boy who is passed over becomes "a man", which is no safer.
    if findings[0].confidence < (standard.extra if noun.head in words.CHILDREN else standard.title):
        noun = A_PERSON
        findings = seen.findings or (_at_least(found[Wording().presence()], findings[0]),)
    clothes = _clothes(account.clothes, found) if account.clothes else None
    return replace(seen, noun=noun, findings=findings, clothes=clothes)


def _at_least(general: Finding, particular: Finding) -> Finding:
    """Where there is a boy there is a person, though the model is slower to say so."""
    return msgspec.structs.replace(general, confidence=max(general.confidence, particular.confidence))


def _clothes(clothes: Noun, found: Mapping[Detail, Finding]) -> Label | None:
    garment, colour = (found[detail(_wearing(clothes), 0)] for detail in (Wording().noun, Wording().colour))
    if colour.confidence < EXTRA_FROM:
        return None
    if garment.confidence < SURE_FROM:
        return Label(f"in {clothes.colour}", (colour,))
    return Label(f"in {clothes.text}", (garment, colour))
