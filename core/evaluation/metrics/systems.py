"""What is scored: a system's lines, each with the references that it is held against."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import is_not

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.commentary import (
    SAME_TIME_MS,
    Span,
    Track,
    Utterance,
    Video,
    commentary_of,
    without_rejected,
)
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.originals import as_written
from commentary_studio.core.domain.takes import annotator_of
from commentary_studio.core.domain.whole_video import is_untimed
from commentary_studio.core.evaluation.metrics.anonymised import anonymised_track, needs_placeholders
from commentary_studio.core.evaluation.metrics.scores import Unscorable
from commentary_studio.core.formats.soccernet import CAPTIONS, ECHOES
from commentary_studio.core.recording.checks import failed_filters
from commentary_studio.core.sports.subjects import actions_told, soccer_actions

_NO_TRACK = "it has no machine's track on a video of the references; choose one with --track, or `add --by machine`"
ALL_TRAINED = "a model was trained on every one of its videos"
_OTHER_TIMES = "its lines are not at the reference's times; see the scores of whole tracks"
_UNTIMED = "a caption that stands for its whole video has no times to score"
_ACTION_MS = 5000  # An action has no length, so this much of the video stands for it.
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
    is_by_action: bool = False  # Whether its pairs are a match's actions, and not spans of time.
    is_untimed: bool = False  # Whether each video's lines were scored as one caption.
    is_anonymised: bool = False  # Whether names were made placeholders, in its pairs and its cases.

    @property
    def video_count(self) -> int:
        """Those that its scores are of. It is 0 for a table that names none."""
        return len(self.cases or self.tracks or {pair.video.id for pair in self.pairs if pair.video})

    @property
    def line_count(self) -> int:
        return sum(len(case.track.utterances) for case in self.cases or self.tracks) or len(self.pairs)

    def check_timed_text(self) -> None:
        """Raises `Unscorable` unless its whole tracks have both times and words."""
        if self.is_untimed or not any(line.text.strip() for case in self.cases for line in case.track.utterances):
            raise Unscorable(self.why_no_cases or "its spans have no text")


@dataclass(frozen=True)
class _Match:
    reference: Utterance
    annotator: str
    own: Utterance | None  # The system's line at the same time.


def usual_references(videos: Iterable[Video]) -> list[Track]:
    """The references unless the user names some: people's tracks, but no transcript if any match has captions."""
    tracks = [track for video in videos for track in commentary_of(video) if track.kind != "generated"]
    has_captions = any(track.name == CAPTIONS for track in tracks)
    return [track for track in tracks if not (has_captions and track.name == ECHOES)]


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
    system = replace(system, warnings=_warnings(system, cases))
    anonymised = list(map(_anonymised, cases))
    alike = tuple(map(_as_whole_captions, anonymised))
    system = replace(system, cases=alike, is_anonymised=any(map(is_not, anonymised, cases)))
    if any(map(is_not, alike, anonymised)):
        system = replace(system, why_no_cases=_UNTIMED, is_untimed=True)
    pairs, why = _pair_lines(alike)
    if why == _OTHER_TIMES and (by_action := [pair for case in alike for pair in _pairs_by_action(case)]):
        return replace(system, pairs=tuple(by_action), is_by_action=True)
    if why == _OTHER_TIMES and system.is_anonymised and not any(soccer_actions(case.video) for case in cases):
        why = (
            "there are no actions to pair its lines by; give the match's folder, with Labels-v2.json, as the reference"
        )
    return replace(system, pairs=pairs, why_no_pairs=why)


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
    return Case(case.video, scored_lines(case.track, basis), without_failed(references, case.video))


def without_failed(references: Sequence[Track], video: Video) -> tuple[Track, ...]:
    """A recording that fails the paper's filters is a reference only if the video has no better one."""
    passed = [track for track in references if not failed_filters(track, (), video.duration_ms)]
    return tuple(passed or references)


def _anonymised(case: Case) -> Case:
    if not needs_placeholders([case.track], case.references):
        return case
    track, *references = (anonymised_track(own, case.video) for own in (case.track, *case.references))
    return Case(case.video, track, tuple(references))


def has_no_times(tracks: Iterable[Track], references: Sequence[Track]) -> bool:
    """Whether a system's track, or every reference, is a caption for the whole video."""
    return any(map(is_untimed, tracks)) or (bool(references) and all(map(is_untimed, references)))


def _as_whole_captions(case: Case) -> Case:
    """Where one side has no times, each track's lines are joined into one caption."""
    if not has_no_times([case.track], case.references):
        return case
    end_ms = max(line.end_ms for track in (case.track, *case.references) for line in track.utterances)

    def joined(track: Track) -> Track:
        text = " ".join(line.text for line in track.utterances)
        lines = (replace(line, start_ms=0, end_ms=end_ms, text=text) for line in track.utterances[:1])
        return replace(track, utterances=tuple(lines))

    return Case(case.video, joined(case.track), tuple(map(joined, case.references)))


def span_of_action(action: Action) -> Span:
    return action.time_ms, action.time_ms + _ACTION_MS


def _pairs_by_action(case: Case) -> list[Pair]:
    """A pair for each action that a reference tells. If the system passed over it, it is scored as silent."""
    actions = soccer_actions(case.video)

    def lines_by_action(track: Track) -> dict[str, list[Utterance]]:
        told = actions_told(track, actions)
        found = defaultdict(list)
        for line in track.utterances:
            if line.id in told:
                found[told[line.id].id].append(line)
        return found

    own = lines_by_action(case.track)
    wanted = list(map(lines_by_action, case.references))
    pairs = []
    for action in actions:
        if captions := [line for lines in wanted for line in lines[action.id]]:
            text = " ".join(line.text for line in own[action.id])
            references = tuple(line.text for line in captions)
            span = span_of_action(action)
            pairs.append(Pair(captions[0].id, text, references, action=action.label, video=case.video, span=span))
    return pairs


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
        actions = soccer_actions(case.video)
        told = {key: own for track in case.references for key, own in actions_told(track, actions).items()}
        pairs += [_pair_of(case.video, group, told, with_annotators=with_annotators) for group in groups.values()]
    if sum(line.id in paired_ids for line in lines) < _LEAST_SHARE_PAIRED * len(lines):
        return (), _OTHER_TIMES
    return tuple(pairs), ""


def _matches_by_line(case: Case) -> dict[Hashable, list[_Match]]:
    """The references' lines by the id of the system's line.

    Where the system said nothing, a blank line stands in, so that several references make one pair there too.
    """
    groups: dict[Hashable, list[_Match]] = defaultdict(list)
    blanks: list[Utterance] = []
    for reference in case.references:
        own_lines = _at_the_same_times(case.track.utterances, reference)
        if sum(own is not None for own in own_lines) < len(case.track.utterances) / 2:
            continue  # This annotator chose other times.
        annotator = annotator_of(reference) or reference.name
        found = zip(reference.utterances, own_lines, _at_the_same_times(blanks, reference), strict=True)
        for line, own, blank in found:
            if not (stand_in := own or blank):
                blanks.append(stand_in := Utterance(line.start_ms, line.end_ms, ""))
            groups[stand_in.id].append(_Match(line, annotator, own))
    return groups


def _pair_of(video: Video, group: Sequence[_Match], told: dict[str, Action], *, with_annotators: bool) -> Pair:
    """A reference line that the system passed over is scored against an empty line."""
    reference = group[0].reference
    own = group[0].own
    own_action = details_of(own).action if own else None
    subject = told[reference.id].label if reference.id in told else None
    return Pair(
        key=reference.id,
        text=own.text if own else "",
        references=tuple(match.reference.text for match in group),
        annotators=tuple(match.annotator for match in group) if with_annotators else (),
        action=details_of(reference).action or subject or own_action or "",
        video=video,
        span=(reference.start_ms, reference.end_ms),
    )


def _at_the_same_times(lines: Sequence[Utterance], reference: Track) -> list[Utterance | None]:
    """For each of the reference's lines, the one of `lines` with the same span. No line is used twice."""
    waiting = defaultdict(list)
    for line in lines:
        waiting[line.start_ms // SAME_TIME_MS].append(line)

    def claim(line: Utterance) -> Utterance | None:
        slot = line.start_ms // SAME_TIME_MS
        for near in (waiting[slot], waiting[slot - 1], waiting[slot + 1]):
            for index, own in enumerate(near):
                if max(abs(own.start_ms - line.start_ms), abs(own.end_ms - line.end_ms)) <= SAME_TIME_MS:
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
    kept = {track.id for case in cases for track in case.references}
    recorded = (
        without_rejected(track) for case in system.stored for track in case.references if track.kind == "recorded"
    )
    if failed := sum(bool(track.utterances) and track.id not in kept for track in recorded):
        warnings.append(f"Left out of the references: {counted(failed, 'recording')} that failed the paper's filters.")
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
