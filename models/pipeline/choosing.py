"""Which of a writer's wordings may be said, and where each line of a window goes."""

from collections.abc import Sequence

from commentary_studio.core.domain.commentary import Notes, Span, Utterance, words_that_fit
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.pace import spoken_length
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.english import is_still_english
from commentary_studio.models.observers.cues import BREATH_MS, brisk_length_ms, easy_length_ms
from commentary_studio.models.requests import LineRequest

_REPEAT_MS = 60_000
_MOST_LATE_MS = 2000
_MOST_EARLY_MS = 700  # Before the voice must stop. The words that tell an outcome come later in a line than this.
_MOST_PUSH_MS = 1000  # A line may keep the next one waiting for so long.


def usable_wordings(wordings: Sequence[str], request: LineRequest, notes: Notes) -> tuple[str, ...]:
    """The best first. One that is too long or a repeat is kept only where there must be a line."""
    is_foreign = not is_english(request.language)
    avoided = Avoided(request.words_to_avoid(notes))
    former = request.instruction.line if request.instruction else None
    spent = {*request.style.examples, former and former.text}
    tried = details_of(former).alternatives or () if former else ()

    def faults(text: str) -> tuple[float, bool]:
        return _excess(text, request), is_repeat(text, request)

    allowed = [
        text
        for text in dict.fromkeys(wordings)
        if text not in spent and not avoided.is_in(text) and not (is_foreign and is_still_english(text))
    ]
    ranked = sorted(allowed, key=lambda text: (*faults(text), text in tried))
    flawless = [text for text in ranked if not any(faults(text))]
    return tuple(ranked if request.must_speak and not flawless else flawless)


def is_repeat(text: str, request: LineRequest) -> bool:
    return any(line.text == text and abs(line.start_ms - request.cue.span[0]) <= _REPEAT_MS for line in request.said)


def is_too_long(wordings: Sequence[str], request: LineRequest) -> bool:
    """Then the line is left out."""
    return not request.must_speak and all(_excess(text, request) for text in wordings)


def _excess(text: str, request: LineRequest) -> float:
    slots = request.cue.slots
    room = words_that_fit(max(end - start for start, end in slots)) if slots else request.words
    return max(0, spoken_length(text, request.language) - room)


def placed(lines: Sequence[tuple[int, Sequence[str]]], slots: Sequence[Span], language: str) -> list[Utterance | None]:
    """For each moment and its wordings, the first wording that there is time for. A sentence is never cut."""
    found: list[Utterance | None] = []
    free_ms = 0
    for index, (moment_ms, wordings) in enumerate(lines):
        next_ms = next((later_ms for later_ms, texts in lines[index + 1 :] if texts), slots[-1][1] + BREATH_MS)
        fitting = (
            Utterance(*span, text)
            for text in wordings
            for slot in slots
            if (span := _span_in(slot, text, moment_ms, free_ms, next_ms, language))
        )
        found.append(line := next(fitting, None))
        free_ms = line.end_ms + BREATH_MS if line else free_ms
    return found


def _span_in(slot: Span, text: str, moment_ms: int, free_ms: int, next_ms: int, language: str) -> Span | None:
    needed_ms = brisk_length_ms(text, language)
    start_ms = max(slot[0], free_ms, moment_ms - _MOST_EARLY_MS, min(moment_ms, slot[1] - needed_ms))
    if start_ms > moment_ms + _MOST_LATE_MS or start_ms + needed_ms > min(slot[1], next_ms + _MOST_PUSH_MS):
        return None
    easy_end_ms = min(slot[1], next_ms - BREATH_MS, start_ms + easy_length_ms(text, language))
    return start_ms, max(start_ms + needed_ms, easy_end_ms)
