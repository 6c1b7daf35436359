"""Keeping as much of a drafted clause as the check bore out."""

from collections.abc import Mapping
from dataclasses import replace

from commentary_studio.core.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Phrase
from commentary_studio.models.pipeline.check.details import SOMETHING, Detail, Wording
from commentary_studio.models.pipeline.facts import Activity, Findings, Version


def details_of(clause: Clause, wording: Wording) -> list[Detail]:
    details = [wording.verb(clause)]
    for index, phrase in enumerate(clause.phrases):
        if phrase.noun:
            details.append(wording.noun(clause, index))
            details.append(wording.colour(clause, index) if phrase.noun.colour else None)
    return [detail for detail in details if detail]


def trimmed(clause: Clause, wording: Wording, found: Mapping[Detail, Finding], least: float) -> Activity | None:
    """None if what is left is no clause. Phrases go from the first doubtful one on, since later ones hang on it."""
    verb = wording.verb(clause)
    findings: Findings = (found[verb],) if verb else ()
    if verb and found[verb].confidence < least:
        return None
    plain = [Version(Clause(clause.verb), findings)]
    coloured = plain[0]
    for index, phrase in enumerate(clause.phrases):
        if phrase.noun is None:
            plain[-1] = _with(plain[-1], phrase)
            coloured = _with(coloured, phrase)
            continue
        thing = found[wording.noun(clause, index)]
        if thing.confidence < least:
            if not phrase.preposition and clause.verb in words.OPEN_VERBS:
                plain.append(coloured := _with(coloured, SOMETHING))
            break
        bare = replace(phrase, noun=phrase.noun.without_colour())
        plain.append(_with(plain[-1], bare, thing))
        colour = found[wording.colour(clause, index)] if phrase.noun.colour else None
        if colour and colour.confidence >= least:
            coloured = _with(coloured, phrase, thing, colour)
        else:
            coloured = _with(coloured, bare, thing)
    versions = [own for own in dict.fromkeys([coloured, *reversed(plain)]) if own.clause.is_whole and own.findings]
    return Activity(tuple(versions)) if versions else None


def _with(version: Version, phrase: Phrase, *findings: Finding) -> Version:
    clause = replace(version.clause, phrases=(*version.clause.phrases, phrase))
    return Version(clause, (*version.findings, *findings))
