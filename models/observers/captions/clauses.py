"""Keeping as much of a drafted clause as the check bore out."""

from collections.abc import Mapping
from dataclasses import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Phrase
from commentary_studio.models.observers.captions.confidence import Standard
from commentary_studio.models.observers.captions.details import POSTURES, SOMETHING, Detail, Wording
from commentary_studio.models.observers.captions.findings import Activity, Version

_LOSES_BELOW = 0.35  # A choice that is nearly even says nothing against a place.


def details_of(clause: Clause, wording: Wording) -> list[Detail]:
    details = [wording.verb(clause), wording.against_the_floor(clause)]
    for index, phrase in enumerate(clause.phrases):
        if phrase.noun:
            details.append(wording.noun(clause, index))
            details.append(wording.colour(clause, index) if phrase.noun.colour else None)
    return [detail for detail in details if detail]


def trimmed(clause: Clause, wording: Wording, found: Mapping[Detail, Finding], standard: Standard) -> Activity | None:
    """None if what is left is no clause. Phrases go from the first doubtful one on, since later ones hang on it."""
    least = standard.core
    least_extra = standard.extra
    verb = wording.verb(clause)
    is_action = clause.verb not in POSTURES
    is_verb_sure = verb is not None and found[verb].confidence >= (least if is_action else least and least_extra)
    if verb and verb.role == "posture" and not is_verb_sure:
        return None
    place = wording.against_the_floor(clause)
    if place and found[place].confidence < _LOSES_BELOW:
        clause = Clause(clause.verb)
    # A phrase's finding covers the verb before it, so the verb's own counts only where it stands alone.
    plain = [Version(Clause(clause.verb), (found[verb],) if verb and is_verb_sure else ())]
    coloured = plain[0]
    for index, phrase in enumerate(clause.phrases):
        if phrase.noun is None:
            plain[-1] = _with(plain[-1], phrase)
            coloured = _with(coloured, phrase)
            continue
        thing = found[wording.noun(clause, index)]
        # The model readily supplies a chair for anyone who sits.
        is_furniture = not is_action and phrase.noun.head not in words.SETTINGS
        if thing.confidence < (least_extra if plain[-1].clause.nouns or is_furniture else least):
            if not phrase.preposition and clause.verb in words.OPEN_VERBS:
                coloured = _with(coloured, SOMETHING)
                plain.append(coloured)
            break
        bare = replace(phrase, noun=phrase.noun.without_colour())
        plain.append(_with(plain[-1], bare, thing))
        colour = found[wording.colour(clause, index)] if phrase.noun.colour else None
        if colour and colour.confidence >= least_extra:
            coloured = _with(coloured, phrase, thing, colour)
        else:
            coloured = _with(coloured, bare, thing)
    parts = dict.fromkeys([coloured, *reversed(plain)])
    versions = [own for own in parts if own.findings and (own.clause.is_whole or clause.verb in POSTURES)]
    return Activity(tuple(versions)) if versions else None


def _with(version: Version, phrase: Phrase, *findings: Finding) -> Version:
    clause = replace(version.clause, phrases=(*version.clause.phrases, phrase))
    return Version(clause, (*version.findings, *findings))
