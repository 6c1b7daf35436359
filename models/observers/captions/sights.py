"""Who or what a new scene shows, for when nothing that is done in it can be told."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.backends.base import Sampling
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.language.parsing import parse_subject
from commentary_studio.models.observers.captions.claims import Drafts, draft_subject
from commentary_studio.models.observers.captions.confidence import STRICT
from commentary_studio.models.observers.captions.drafts import Account, account_of
from commentary_studio.models.observers.captions.findings import Facts, Subject, confidence_of
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.observers.captions.looks import Look

_SIGHT_FROM = 0.75  # A line that says so little should be all the surer.
_WRITING = Noun("some", "text on the screen")
_WRITING_TRUST = 0.8


def check_sight(gatherer: Gatherer, look: Look, described: Drafts, sampling: Sampling) -> Facts | None:
    """`described` has the look's usual drafts."""
    named = draft_subject(gatherer.backend, look.drafting[0], sampling, gatherer.on_step)
    if _share_about_writing([*named.texts, *described.texts]) >= 0.5:
        facts = _writing(gatherer, look, sampling)
    elif account := _account(named, described):
        facts = (_person if account.is_person else _thing)(gatherer, look, account, named)
    else:
        return None
    return replace(facts, is_sight=True) if facts and confidence_of(facts.subject.findings) >= _SIGHT_FROM else None


def _account(named: Drafts, described: Drafts) -> Account | None:
    statements = [own for own in named.statements if words.singular_of(own.subject.head) not in words.VAGUE_NOUNS]
    if statements and statements[0].is_of_one_person:
        others = map(parse_subject, described.texts)  # For their clothes.
        statements += [own for own in others if own and own.is_of_one_person]
    account = account_of(statements, of_person=False)
    return replace(account, clauses=()) if account else None


def _person(gatherer: Gatherer, look: Look, account: Account, named: Drafts) -> Facts:
    facts = gatherer.facts(look, account, named, STRICT)
    if look.people != 1:
        return facts
    known = facts.subject
    detected = gatherer.newcomer(look, look.checking[0])
    p_female = known.p_female or detected.p_female
    return Facts(replace(known, p_female=p_female, clothes=known.clothes or detected.clothes), doubts=facts.doubts)


def _thing(gatherer: Gatherer, look: Look, account: Account, named: Drafts) -> Facts:
    wording = account.wording
    details = [wording.sight(), wording.own_colour()] if account.noun.colour else [wording.sight()]
    presence, *colours = gatherer.examiner.examine(details, look.checking, named).values()
    kept = [own for own in colours if own.confidence >= _SIGHT_FROM]
    noun = account.noun if kept else account.noun.without_colour()
    return Facts(Subject(noun, (presence, *kept), account.is_plural))


def _writing(gatherer: Gatherer, look: Look, sampling: Sampling) -> Facts | None:
    """Asked whether there is text, the model answers alike for any picture. So it must name it in both frames."""
    view = look.checking[0]
    if not _share_about_writing(draft_subject(gatherer.backend, view, sampling, gatherer.on_step).texts):
        return None
    finding = Finding(
        claim=_WRITING.text,
        confidence=_WRITING_TRUST,
        drafted_ms=(look.drafting[0].time_ms,),
        checked_ms=(view.time_ms,),
    )
    return Facts(Subject(_WRITING, (finding,)))


def _share_about_writing(texts: Sequence[str]) -> float:
    return fmean([bool(words.WRITING & {*map(words.singular_of, words.words_of(text))}) for text in texts] or [0])
