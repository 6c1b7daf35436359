"""What is scored: a system's lines, each with the references that it is held against."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, without_rejected
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.originals import as_written
from commentary_studio.core.domain.takes import annotator_of

_NO_TRACK = "it has no machine's track on a video of the references; choose one with --track, or `add --by machine`"
ALL_TRAINED = "a model was trained on every one of its videos"
_SAME_TIME_MS = 50  # Formats round times differently.
_LEAST_SHARE_PAIRED = 0.9  # With fewer of its lines at the references' times, a system is scored only as whole tracks.


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What counts. By default it is what each system wrote, on the videos that none of them was trained on."""

    as_corrected: bool = False
    include_trained: bool = False


USUAL_BASIS = Basis()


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
    stored: tuple[Case, ...] = ()  # The same as they are stored, with all their edits.
    basis: Basis = USUAL_BASIS
    video_total: int = 0  # How many videos it might have had.
    left_out: int = 0  # How many of its videos a model was trained on.

    @property
    def video_count(self) -> int:
        """Those that its scores are of. It is 0 for a table that names none."""
        return len(self.cases or self.tracks or {pair.video.id for pair in self.pairs if pair.video})

    @property
    def line_count(self) -> int:
        return sum(len(case.track.utterances) for case in self.cases or self.tracks) or len(self.pairs)


@dataclass(frozen=True)
class _Match:
    reference: Utterance
    annotator: str
    own: Utterance | None  # The system's line at the same time.


def scored_lines(track: Track, basis: Basis) -> Track:
    """A machine's track as it wrote it, rejected lines and all. A person's is always taken as corrected."""
    return without_rejected(track if basis.as_corrected else as_written(track))


def is_edited(track: Track) -> bool:
    def said(own: Track) -> list[tuple[int, int, str]]:
        return sorted((line.start_ms, line.end_ms, line.text) for line in without_rejected(own).utterances)

    written = as_written(track)
    return written is not track and said(written) != said(track)


def tagged_lines(track: Track, basis: Basis) -> Track:
    """The tags of rejected lines always count."""
    return track if basis.as_corrected else as_written(track)


def system_of(name: str, found: Sequence[Case], basis: Basis = USUAL_BASIS, *, video_total: int = 0) -> System:
    """`found` has the tracks as they are stored. References are taken as corrected."""
    tracks = tuple(_as_scored(case, basis) for case in found)
    cases = [case for case in tracks if case.references]
    system = System(name, tracks=tracks, stored=tuple(found), basis=basis, video_total=video_total)
    if not any(case.track.utterances for case in cases):
        why = "the track has no lines" if cases else "there is no reference with any lines" if found else _NO_TRACK
        return replace(system, why_no_pairs=why, why_no_cases=why)
    pairs, why = _pair_lines(cases)
    return replace(system, pairs=pairs, cases=tuple(cases), why_no_pairs=why, warnings=_warnings(system, cases))


def trained_videos(cases: Iterable[Case], basis: Basis) -> set[str]:
    """The ids of the videos to leave out."""
    return {case.video.id for case in cases if not basis.include_trained and _was_trained_on(case)}


def comparable(systems: Sequence[System], basis: Basis) -> list[System]:
    """A video that one system was trained on is left out for all, so that their scores are of the same videos."""
    left_out = trained_videos((case for system in systems for case in system.stored), basis)

    def on_basis(system: System) -> System:
        kept = [case for case in system.stored if case.video.id not in left_out]
        if len(kept) == len(system.stored) and (system.basis == basis or not kept):
            return system
        remade = system_of(system.name, kept, basis, video_total=system.video_total)
        if not kept:
            remade = replace(remade, why_no_pairs=ALL_TRAINED, why_no_cases=ALL_TRAINED)
        if not basis.include_trained and (seen := sum(map(_was_trained_on, system.stored))):
            videos = f"{seen:,} of its {counted(len(system.stored), 'video')}"
            warning = f"“{system.name}” was trained on {videos}, which all the scores leave out."
            remade = replace(remade, warnings=(warning, *remade.warnings))
        return replace(remade, left_out=len(system.stored) - len(kept))

    return _with_cover_warnings(list(map(on_basis, systems)))


def _was_trained_on(case: Case) -> bool:
    return bool(origin_of(case.track).trained_on_this_video)


def _with_cover_warnings(systems: Sequence[System]) -> list[System]:
    """Two columns of scores look comparable, even if they are of different videos."""
    every = {case.video.id for system in systems for case in system.cases}

    def warned(system: System) -> System:
        if not 0 < len(system.cases) < len(every):
            return system
        cover = f"“{system.name}” has only {len(system.cases):,} of the {len(every):,} videos"
        warning = f"{cover}. Its scores are on those, and each difference is on the videos that both systems have."
        return replace(system, warnings=(*system.warnings, warning))

    return list(map(warned, systems))


def _as_scored(case: Case, basis: Basis) -> Case:
    references = tuple(track for track in map(without_rejected, case.references) if track.utterances)
    return Case(case.video, scored_lines(case.track, basis), references)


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


def _warnings(system: System, cases: Sequence[Case]) -> tuple[str, ...]:
    name = system.name
    warnings = []
    if derived := sum(map(_count_derived_references, system.stored)):
        lines = counted(derived, "reference line")
        warnings.append(f"{lines} began as the output of “{name}”, which flatters its scores.")
    elif all(any(_has_same_lines(case.track, other) for other in case.references) for case in cases):
        warnings.append(f"“{name}” is word for word the same as one of its references.")
    if seen := sum(map(_was_trained_on, cases)):
        videos = counted(len(cases), "video")
        warnings.append(f"“{name}” was trained on {seen} of these {videos}, which flatters its scores.")
    return tuple(warnings)


def _has_same_lines(one: Track, other: Track) -> bool:
    return [line.text for line in one.utterances] == [line.text for line in other.utterances]


def _count_derived_references(case: Case) -> int:
    """How many reference lines a person made by reviewing the system's own.

    A recording's `machine_text` is what its speaker said, which two rounds may well share.
    """
    references = [without_rejected(track) for track in case.references if track.kind != "recorded"]
    marked = [line.machine_text for track in references for line in track.utterances if line.machine_text]
    if not marked or case.track.kind == "recorded":
        return 0
    made = {line.text for line in as_written(case.track).utterances}
    return sum(text in made for text in marked)
