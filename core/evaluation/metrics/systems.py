"""What is scored: a system's lines, each with the references that it is held against."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, without_rejected
from commentary_studio.core.domain.takes import annotator_of

_SAME_TIME_MS = 50  # Formats round times differently.
_LEAST_SHARE_PAIRED = 0.9


@dataclass(frozen=True)
class Pair:
    key: Hashable  # The same in every system.
    text: str
    references: tuple[str, ...]
    annotators: tuple[str, ...] = ()  # Of each reference, where that is known.
    action: str = ""
    video: Video | None = None
    span: Span | None = None


@dataclass(frozen=True)
class Case:
    video: Video
    track: Track
    references: tuple[Track, ...]


@dataclass(frozen=True)
class System:
    name: str
    pairs: tuple[Pair, ...] = ()
    cases: tuple[Case, ...] = ()
    why_no_pairs: str = ""
    why_no_cases: str = ""
    warnings: tuple[str, ...] = ()


def system_of(name: str, found: Sequence[Case]) -> System:
    """Rejected lines count for nothing, on either side."""
    cases = [
        Case(case.video, without_rejected(case.track), references)
        for case in found
        if (references := tuple(kept for other in case.references if (kept := without_rejected(other)).utterances))
    ]
    if not cases or not any(case.track.utterances for case in cases):
        why = "the track has no lines" if cases else "there is no reference with any lines"
        return System(name, why_no_pairs=why, why_no_cases=why)
    pairs, why = _paired(cases)
    return System(name, pairs, tuple(cases), why, warnings=_warnings(name, cases))


def _paired(cases: Sequence[Case]) -> tuple[tuple[Pair, ...], str]:
    """A reference line that the system passed over is scored as an empty line."""
    if not any(line.text.strip() for case in cases for line in case.track.utterances):
        return (), "its spans have no text"
    pairs: list[Pair] = []
    paired, is_named = (
        set[Hashable](),
        any(len(case.references) > 1 or annotator_of(case.references[0]) for case in cases),
    )
    for case in cases:
        wanted: dict[Hashable, list[tuple[Utterance | None, Utterance, str]]] = defaultdict(list)
        for other in case.references:
            matches = _at_the_same_times(case.track, other)
            if 2 * sum(map(bool, matches)) >= len(case.track.utterances):
                for number, (own, line) in enumerate(zip(matches, other.utterances, strict=True)):
                    wanted[own.id if own else (other.id, number)].append((own, line, annotator_of(other) or other.name))
        paired |= wanted.keys()
        for group in wanted.values():
            own, first, _ = group[0]
            texts, annotators = tuple(line.text for _, line, _ in group), tuple(who for *_, who in group if is_named)
            action = str(first.details.get("action") or (own.details.get("action", "") if own else ""))
            span = first.start_ms, first.end_ms
            pairs.append(Pair(first.id, own.text if own else "", texts, annotators, action, case.video, span))
    lines = [line for case in cases for line in case.track.utterances]
    if sum(line.id in paired for line in lines) < _LEAST_SHARE_PAIRED * len(lines):
        return (), "its lines are not at the reference's times; see the scores of whole tracks"
    return tuple(pairs), ""


def _at_the_same_times(track: Track, reference: Track) -> list[Utterance | None]:
    waiting = defaultdict(list)
    for line in track.utterances:
        waiting[line.start_ms // _SAME_TIME_MS].append(line)

    def claim(line: Utterance) -> Utterance | None:
        slot = line.start_ms // _SAME_TIME_MS
        for near in (waiting[slot], waiting[slot - 1], waiting[slot + 1]):
            for index, own in enumerate(near):
                if max(abs(own.start_ms - line.start_ms), abs(own.end_ms - line.end_ms)) <= _SAME_TIME_MS:
                    return near.pop(index)
        return None

    return [claim(line) for line in reference.utterances]


def _warnings(name: str, cases: Sequence[Case]) -> tuple[str, ...]:
    derived = 0
    for case in cases:
        made = {text for line in case.track.utterances for text in (line.text, line.machine_text) if text}
        derived += sum(line.machine_text in made for other in case.references for line in other.utterances)
    seen = sum(bool(case.track.origin.get("trained_on_this_video")) for case in cases)
    warnings = (
        derived and f"{counted(derived, 'reference line')} began as the output of “{name}”, which flatters its scores.",
        seen and f"“{name}” was trained on {seen} of these {counted(len(cases), 'video')}, which flatters its scores.",
    )
    return tuple(warning for warning in warnings if warning)
