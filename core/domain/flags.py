"""Faults in a track that are allowed, but that its editor should see."""

from collections.abc import Sequence
from functools import lru_cache

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.line_takes import chosen_take, is_of_other_words
from commentary_studio.core.domain.pace import excess_pace
from commentary_studio.core.domain.quiet import NOWHERE, Quiet

LATE = "Starts after the video has ended, so an export leaves it out"
_PAST_THE_END_MS = 100  # Files round their length.
_excess_pace = lru_cache(maxsize=65_536)(excess_pace)  # An edit re-checks its whole track.


def find_flags(
    lines: Sequence[Utterance],
    language: str = ENGLISH,
    quiet: Quiet = NOWHERE,
    end_ms: int | None = None,
    *,
    checks_pace: bool = True,
) -> dict[str, str]:
    """What is wrong with each flagged line, by its id. `lines` are in time order.

    The pace is checked only for lines that no voice will speak. For the others, the voice's schedule is the judge.
    """
    flags: dict[str, str] = {}
    last_to_end: Utterance | None = None
    for line in lines:
        if line.review == "rejected":
            continue
        if "doubtful_times_ms" in line.details and _has_doubtful_times(line):
            flags[line.id] = "Its file gave it impossible times"
        elif collision := quiet.collision(line.start_ms, line.end_ms):
            flags[line.id] = f"Runs into {collision}"
        elif fault := _text_fault(line, language, checks_pace):
            flags[line.id] = fault
        elif end_ms is not None and line.end_ms > end_ms + _PAST_THE_END_MS:
            flags[line.id] = LATE if line.start_ms >= end_ms else "Runs past the end of the video"
        if last_to_end and line.start_ms < last_to_end.end_ms:
            for overlapping in (last_to_end, line):
                flags.setdefault(overlapping.id, "Overlaps another line")
        if last_to_end is None or line.end_ms > last_to_end.end_ms:
            last_to_end = line
    return flags


def _has_doubtful_times(line: Utterance) -> bool:
    """Moving the line, or approving it, answers the doubt."""
    is_unmoved = list(details_of(line).doubtful_times_ms or ()) == [line.start_ms, line.end_ms]
    return is_unmoved and line.review != "accepted"


def _text_fault(line: Utterance, language: str, checks_pace: bool) -> str | None:
    if (take := chosen_take(line)) and is_of_other_words(take, line):
        return f"Reworded since take {take.number}, which says “{take.text}”"
    pace = checks_pace and _excess_pace(line.text, line.end_ms - line.start_ms, language)
    if pace and details_of(line).words is None:  # A transcribed line has been said.
        return f"Too long to say: {pace}"
    return None if line.text.strip() else "No text"
