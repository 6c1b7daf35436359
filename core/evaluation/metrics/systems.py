"""What is scored: a system's lines, each with the references that it is held against."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, without_rejected
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.takes import annotator_of

_NO_TRACK = "it has no machine's track on a video of the references; choose one with --track, or `add --by machine`"
_SAME_TIME_MS = 50  # Formats round times differently.
_LEAST_SHARE_PAIRED = 0.9  # With fewer of its lines at the references' times, a system is scored only as whole tracks.


@dataclass(frozen=True)
class Pair:
    """One line of a system, and what the references say at the same time."""

    key: Hashable  # The same in every system.
    text: str
    references: tuple[str, ...]
    annotators: tuple[str, ...] = ()  # Of each reference, where that is known.
    action: str = ""
    video: Video | None = None
    span: Span | None = None


@dataclass(frozen=True)
class Case:
    """A system's whole track for one video, and the references for that video."""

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
    tracks: tuple[Case, ...] = ()  # All of its tracks, with or without a reference.
    whole_tracks: tuple[Track, ...] = ()  # The same with their rejected lines, whose tags count too.


@dataclass(frozen=True)
class _Match:
    reference: Utterance
    annotator: str
    own: Utterance | None  # The system's line at the same time.


def system_of(name: str, found: Sequence[Case]) -> System:
    """Rejected lines count for nothing, on either side."""
    tracks = tuple(map(_without_rejected, found))
    cases = [case for case in tracks if case.references]
    system = System(name, tracks=tracks, whole_tracks=tuple(case.track for case in found))
    if not any(case.track.utterances for case in cases):
        why = "the track has no lines" if cases else "there is no reference with any lines" if found else _NO_TRACK
        return replace(system, why_no_pairs=why, why_no_cases=why)
    pairs, why = _pair_lines(cases)
    return replace(system, pairs=pairs, cases=tuple(cases), why_no_pairs=why, warnings=_warnings(name, cases))


def with_cover_warnings(systems: Sequence[System]) -> list[System]:
    """Two columns of scores look comparable, even if they are of different videos."""
    every = {case.video.id for system in systems for case in system.cases}

    def warned(system: System) -> System:
        if not 0 < len(system.cases) < len(every):
            return system
        cover = f"“{system.name}” has only {len(system.cases):,} of the {len(every):,} videos"
        warning = f"{cover}. Its scores are on those, and each difference is on the videos that both systems have."
        return replace(system, warnings=(*system.warnings, warning))

    return list(map(warned, systems))


def _without_rejected(case: Case) -> Case:
    references = tuple(track for track in map(without_rejected, case.references) if track.utterances)
    return Case(case.video, without_rejected(case.track), references)


def _pair_lines(cases: Sequence[Case]) -> tuple[tuple[Pair, ...], str]:
    """The pairs, or the reason why there are none."""
    lines = [line for case in cases for line in case.track.utterances]
    if not any(line.text.strip() for line in lines):
        return (), "its spans have no text"
    with_annotators = any(len(case.references) > 1 or annotator_of(case.references[0]) for case in cases)
    pairs: list[Pair] = []
    paired_ids: set[Hashable] = set()
    for case in cases:
        groups = _matches_by_line(case)
        paired_ids.update(groups)
        pairs += [_pair_of(case.video, matches, with_annotators=with_annotators) for matches in groups.values()]
    if sum(line.id in paired_ids for line in lines) < _LEAST_SHARE_PAIRED * len(lines):
        return (), "its lines are not at the reference's times; see the scores of whole tracks"
    return tuple(pairs), ""


def _matches_by_line(case: Case) -> dict[Hashable, list[_Match]]:
    """The references' lines by the id of the system's line. One that the system passed over has a key of its own."""
    groups: dict[Hashable, list[_Match]] = defaultdict(list)
    for reference in case.references:
        own_lines = _at_the_same_times(case.track, reference)
        if sum(own is not None for own in own_lines) < len(case.track.utterances) / 2:
            continue  # This annotator chose other times.
        annotator = annotator_of(reference) or reference.name
        for number, (own, line) in enumerate(zip(own_lines, reference.utterances, strict=True)):
            key = own.id if own else (reference.id, number)
            groups[key].append(_Match(line, annotator, own))
    return groups


def _pair_of(video: Video, matches: Sequence[_Match], *, with_annotators: bool) -> Pair:
    """A reference line that the system passed over is scored against an empty line."""
    reference = matches[0].reference
    own = matches[0].own
    own_action = details_of(own).action if own else None
    return Pair(
        key=reference.id,
        text=own.text if own else "",
        references=tuple(match.reference.text for match in matches),
        annotators=tuple(match.annotator for match in matches) if with_annotators else (),
        action=details_of(reference).action or own_action or "",
        video=video,
        span=(reference.start_ms, reference.end_ms),
    )


def _at_the_same_times(track: Track, reference: Track) -> list[Utterance | None]:
    """For each of the reference's lines, the track's line with the same span. No line is used twice."""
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
    warnings = []
    if derived := sum(map(_count_derived_references, cases)):
        lines = counted(derived, "reference line")
        warnings.append(f"{lines} began as the output of “{name}”, which flatters its scores.")
    elif all(any(_has_same_lines(case.track, other) for other in case.references) for case in cases):
        warnings.append(f"“{name}” is word for word the same as one of its references.")
    if seen := sum(bool(origin_of(case.track).trained_on_this_video) for case in cases):
        videos = counted(len(cases), "video")
        warnings.append(f"“{name}” was trained on {seen} of these {videos}, which flatters its scores.")
    return tuple(warnings)


def _has_same_lines(one: Track, other: Track) -> bool:
    return [line.text for line in one.utterances] == [line.text for line in other.utterances]


def _count_derived_references(case: Case) -> int:
    """How many reference lines a person made by reviewing the system's own."""
    made = {text for line in case.track.utterances for text in (line.text, line.machine_text) if text}
    return sum(line.machine_text in made for reference in case.references for line in reference.utterances)
