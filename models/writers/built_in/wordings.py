"""Every way to say a fact, given what the listener has heard."""

from collections.abc import Sequence
from itertools import product

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.generation.styles import Composing, Style
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.blanks import fill
from commentary_studio.models.language.words import words_of
from commentary_studio.models.observers.base import Context, Fact, Subject
from commentary_studio.models.requests import LineRequest

_THREAD_MS = 20_000  # After a longer silence, "she" would be a riddle.
_SOON_MS = 8000  # So soon after the line before that "then" fits.
_MOST_RECALLED = 30  # Lines. After more, someone is introduced afresh.
_NEAR_MS = 60_000  # No wording comes twice within this, if there is another.


def is_lively(style: Style) -> bool:
    return (style.built_in or Composing()).lead_ins


def wordings_for(
    fact: Fact, request: LineRequest, earlier: Sequence[Utterance], time_ms: int, context: Context
) -> list[str]:
    """The best first. There are none if the style or the notes rule them all out."""
    if is_lively(request.style):
        turn = context.seed % max(1, len(fact.spoken))
        templates = [*fact.spoken[turn:], *fact.spoken[:turn], *fact.plain]
    else:
        templates = list(fact.plain)
    subject = fact.subject
    if subject:
        if subject.name and not _has_been_named(subject, earlier):
            templates.sort(key=lambda own: "{who}" not in own.lower())
        may_link = (request.style.built_in or Composing()).links and fact.kind == "event" and not fact.spoken
        references = _references(subject, earlier, time_ms, may_link=may_link)
        texts = [
            fill(own, who, subject.pronoun, is_plural=subject.is_plural) for own, who in product(templates, references)
        ]
    else:
        texts = templates if fact.spoken or fact.plain else [fact.text]
    avoided = Avoided(request.words_to_avoid(context.notes))
    near = {line.text for line in (*request.said, *earlier) if abs(line.start_ms - time_ms) <= _NEAR_MS}
    opening = earlier[-1].text.split()[:1] if earlier else []
    allowed = [text for text in dict.fromkeys(texts) if not avoided.is_in(text)]
    return sorted(allowed, key=lambda text: (text in near, _echoes(text, subject), text.split()[:1] == opening))


def _echoes(text: str, subject: Subject | None) -> bool:
    """As "The rider is riding a horse." does."""
    role = subject.noun.rpartition(" ")[2] if subject else ""
    others = [word for word in words_of(text) if word != role]
    return f"the {role} " in text.lower() and any(word[:3] == role[:3] != "the" for word in others)


def _has_been_named(subject: Subject, earlier: Sequence[Utterance]) -> bool:
    return any(subject.name in line.text for line in earlier)


def _references(subject: Subject, earlier: Sequence[Utterance], time_ms: int, *, may_link: bool) -> list[str]:
    """Each way to name the subject that can mean no one else, the best first."""
    about = [line for line in earlier[-_MOST_RECALLED:] if details_of(line).subject == subject.key]
    if not about or (subject.name and not _has_been_named(subject, earlier)):
        return [subject.name or subject.introduction]
    references = [subject.name or subject.noun]
    since_ms = time_ms - about[-1].start_ms
    others = {details_of(line).subject for line in earlier if line.start_ms > about[-1].start_ms} - {None}
    if since_ms <= _THREAD_MS and not others:
        if subject.pronoun in ("she", "he") and not subject.has_company:
            references.insert(0, subject.pronoun)
        if may_link and since_ms <= _SOON_MS:
            references.insert(1, f"then {references[0]}")
    return references
