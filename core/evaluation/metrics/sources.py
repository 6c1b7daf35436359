"""Systems and references from files: commentary in any format, or tables of predictions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.choosing import choose, outside_name, shorter_names
from commentary_studio.core.domain.commentary import Track, Utterance, Video, commentary_of
from commentary_studio.core.evaluation.metrics.report_files import is_report
from commentary_studio.core.evaluation.metrics.systems import Case, Pair, System, system_of
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.sheet import Sheet, find_header, read_sheet
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.formats.table import video_file
from commentary_studio.core.project.importing import has_commentary_suffix, read_any

Warn = Callable[[str], None]

_USUAL_PREDICTION = "prediction"
_OR_ADD = "or `add` it to a project with --column"
_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Which parts of the files the user asked to score."""

    video: str | None = None
    track: str | None = None
    reference_track: str | None = None
    prediction_column: str | None = None
    reference_column: str | None = None

    @property
    def names_columns(self) -> bool:
        return bool(self.prediction_column or self.reference_column)


class _Source(NamedTuple):
    path: Path
    videos: list[Video]


def read_systems(paths: Sequence[Path], reference_paths: Sequence[Path], choice: Choice, warn: Warn) -> list[System]:
    references = by_video(
        [video for path in reference_paths for video in read_folder(path, choice.reference_track, warn)]
    )
    systems = []
    sources = []
    for path in paths:
        sheet = _prediction_sheet(path, choice, warn)
        if sheet and not references:
            systems.append(_system_from_rows(path, sheet, choice))
        else:
            videos = _videos_from_rows(path, sheet) if sheet else read_folder(path, None, warn)
            sources.append(_Source(path, choose(videos, choice.video, None)))
    for source in _joined_by_folder(sources, references):
        systems += _systems_from_tracks(source, references, choice, warn)
    names = distinct_names(system.name for system in systems)
    return [replace(system, name=name) for system, name in zip(systems, names, strict=True)]


def system_from(name: str, videos: list[Video], references: list[Video], warn: Warn) -> System:
    """For commentary that is in memory. Each of the videos has one track of the system's."""
    source = _Source(Path(name), videos)
    pairs = (
        _with_references(source, by_video(references), Choice(), warn)
        if references
        else [(own, Video("")) for own in videos]
    )
    cases = []
    for video, reference in pairs:
        if len(tracks := commentary_of(video)) > 1:
            raise StudioError(f"{video.name}: has {len(tracks)} tracks; choose one with read(path, track=NAME)")
        shown = replace(reference if references else video, tracks=(), path=reference.path or video.path)
        cases += [Case(shown, track, commentary_of(reference)) for track in tracks]
    return system_of(name, cases, video_total=len(by_video(references) or videos))


def by_video(videos: Sequence[Video]) -> dict[str, Video]:
    """The videos by the name that a data set would give each, with the tracks of all its files together."""
    joined: dict[str, Video] = {}
    for video in videos:
        name = outside_name(video)
        if name in joined and video.path and joined[name].path not in (None, video.path):
            name = video.path  # It is another file that happens to have the same name.
        if known := joined.get(name):
            joined[name] = replace(known, tracks=known.tracks + video.tracks, path=known.path or video.path)
        else:
            joined[name] = video
    return joined


def counterpart(video: Video, others: dict[str, Video], *, is_alone: bool) -> Video | None:
    """Two files about one video each are taken to be about the same one."""
    if is_alone and len(others) == 1:
        return next(iter(others.values()))
    shorter = [] if video.key or video.path else shorter_names(video.name.removeprefix("v_"))
    return next(filter(None, map(others.get, (video.path or "", outside_name(video), *shorter))), None)


def commentary_files(path: Path) -> list[Path]:
    """Those of a folder, less any reports. A single file, or a tree of SoccerNet matches, stands for itself."""
    if not path.is_dir() or find_matches(path):
        return [path]
    return sorted(file for file in path.iterdir() if has_commentary_suffix(file) and not is_report(file))


def read_folder(path: Path, track: str | None, warn: Warn) -> list[Video]:
    """It takes a single file too."""
    files = commentary_files(path)
    if not files:
        raise StudioError(f"{path}: holds no commentary files")
    return choose([video for file in files for video in read_any(file, warn)], None, track)


def _joined_by_folder(sources: list[_Source], references: dict[str, Video]) -> list[_Source]:
    """Files in one folder that are each about a different reference video are taken as one system's."""
    groups: dict[Path, list[_Source]] = defaultdict(list)
    for source in sources:
        is_part = (
            len(source.videos) == 1
            and len(references) > 1
            and counterpart(source.videos[0], references, is_alone=False)
        )
        groups[source.path.resolve().parent if is_part else source.path].append(source)
    joined = []
    for folder, parts in groups.items():
        videos = [video for part in parts for video in part.videos]
        meant = {id(counterpart(video, references, is_alone=False)) for video in videos}
        if len(parts) > 1 and len(parts) == len(meant):
            joined.append(_Source(folder, videos))
        else:
            joined += parts
    return joined


def _systems_from_tracks(source: _Source, references: dict[str, Video], choice: Choice, warn: Warn) -> list[System]:
    """A system for each track's name, or one for the whole file if none of its videos has two tracks."""
    path, videos = source
    chosen_ids = {track.id for video in choose(videos, None, choice.track) for track in video.tracks}
    is_one_system = all(len(commentary_of(video)) <= 1 for video in videos)
    may_score_references = bool(choice.track) or is_one_system
    cases: dict[str, list[Case]] = defaultdict(list)
    for video, reference_video in _with_references(source, references, choice, warn):
        reference_tracks = commentary_of(reference_video)
        shown = replace(reference_video, tracks=(), path=reference_video.path or video.path)
        for track in commentary_of(video):
            others = tuple(other for other in reference_tracks if other.id != track.id)
            is_reference = len(others) < len(reference_tracks)
            if track.id in chosen_ids and (may_score_references or not is_reference):
                cases[path.stem if is_one_system else track.name].append(Case(shown, track, others))
    # The first is the baseline, so it is one that covers the most of the references.
    by_cover = sorted(cases, key=lambda name: -sum(bool(case.references) for case in cases[name]))
    total = len(references or videos)
    return [system_of(name, cases[name], video_total=total) for name in by_cover] or [system_of(path.stem, [])]


def _with_references(
    source: _Source, references: dict[str, Video], choice: Choice, warn: Warn
) -> list[tuple[Video, Video]]:
    """Each video, with a video that holds its reference tracks. With no `references`, those are among its own."""
    path, videos = source
    if not references:
        return [(video, _own_references(video, choice)) for video in videos]
    matched = []
    for video in videos:
        if found := counterpart(video, references, is_alone=len(videos) == 1):
            matched.append((video, found))
    first_names: dict[str, str] = {}
    for video, found in matched:
        if first_names.setdefault(found.id, video.name) != video.name:
            both = f"{first_names[found.id]} and {video.name} are both about {found.name}"
            raise StudioError(f"{path}: {both}; give each system a folder of its own")
    if unmatched := len(videos) - len(matched):
        total = counted(len(videos), "video")
        warn(f"{path.name}: the references lack {unmatched} of its {total}, which cannot be scored")
    if 0 < len(matched) < len(references):
        warn(f"{path.name}: is scored on {len(matched)} of the references' {len(references)} videos")
    return matched


def _own_references(video: Video, choice: Choice) -> Video:
    return replace(video, tracks=tuple(track for track in video.tracks if _is_reference(track, choice)))


def _is_reference(track: Track, choice: Choice) -> bool:
    if choice.reference_track:
        return choice.reference_track.casefold() in (track.id, track.name.casefold())
    return track.kind != "generated"


def _prediction_sheet(path: Path, choice: Choice, warn: Warn) -> Sheet | None:
    """A table with a column of predictions, or of bare spans. It is None for ordinary commentary."""
    if not choice.names_columns and path.suffix.lower() not in _TABLE_SUFFIXES:
        return None
    with naming_file(path):
        source = read_source(path)
        sheet = _parse_predictions(source.text, choice)
        if sheet is None:
            return None
        if not sheet.rows:
            raise ParseError("has no rows")
        sheet.warn_of_doubts(source)
    for warning in source.warnings:
        warn(warning)
    return sheet


def _parse_predictions(text: str, choice: Choice) -> Sheet | None:
    headers = {"prediction": choice.prediction_column or _USUAL_PREDICTION}
    if choice.reference_column:
        headers["text"] = choice.reference_column
    if choice.names_columns or find_header(text, headers["prediction"]):
        return read_sheet(text, list(headers), headers)
    if not find_header(text):
        advice = f"name its columns with --prediction-column, {_OR_ADD}"
        raise ParseError(f"has neither a `prediction` column nor a `start`; {advice}")
    sheet = read_sheet(text, ())
    return None if "text" in sheet.columns else sheet


def _video_named(path: Path, cell: str) -> Video:
    file = video_file(path, cell)
    return Video(file.stem or path.stem, path=str(file.resolve()) if cell and file.is_file() else None, id=cell)


def _videos_from_rows(path: Path, sheet: Sheet) -> list[Video]:
    """The predictions as tracks, to be matched by their times with references from other files."""
    if not {"start", "end"} <= sheet.columns.keys():
        raise StudioError(f"{path}: has no start and end to match --reference by; use --reference-column, {_OR_ADD}")
    lines = defaultdict(list)
    with naming_file(path):
        for row in sheet.rows:
            lines[sheet.video(row)].append(Utterance(*sheet.whole_span(row), sheet.cell(row, "prediction")))
    return [replace(_video_named(path, cell), tracks=(Track(path.stem, tuple(own)),)) for cell, own in lines.items()]


def _system_from_rows(path: Path, sheet: Sheet, choice: Choice) -> System:
    """From a table that has each prediction beside its reference."""
    if "prediction" not in sheet.columns:
        return system_of(path.stem, [])
    if "text" not in sheet.columns:
        raise StudioError(f"{path}: has no `text` or `caption` column; name the references' with --reference-column")
    with naming_file(path):
        pairs = tuple(_pairs_from_rows(path, sheet, choice))
    warnings = []
    if len(pairs) < len(sheet.rows) and not choice.video:
        warnings.append(f"{path.name}: {len(sheet.rows) - len(pairs)} of its rows have no reference, and are left out.")
    if empty := sum(not pair.text for pair in pairs):
        warnings.append(f"{path.name}: {empty} of its rows have no prediction, and count as empty lines.")
    system = System(path.stem, why_no_cases="a table's rows are at given times", warnings=tuple(warnings))
    if not pairs:
        return replace(system, why_no_pairs="no row has a reference")
    if empty == len(pairs):
        return replace(system, why_no_pairs="no row has a prediction")
    return replace(system, pairs=pairs)


def _pairs_from_rows(path: Path, sheet: Sheet, choice: Choice) -> Iterator[Pair]:
    """A pair's key is its reference, so that two tables can be compared whatever the order of their rows."""
    repeats = Counter[str]()
    for row in sheet.rows:
        video = _video_named(path, sheet.cell(row, "video")) if "video" in sheet.columns else None
        reference = sheet.cell(row, "text")
        if not reference or (choice.video and video and Path(choice.video).stem != video.name):
            continue
        annotator = sheet.cell(row, "annotator")
        is_timed = video and sheet.cell(row, "start") and sheet.cell(row, "end")
        repeats[reference] += 1
        yield Pair(
            key=(reference, repeats[reference]),
            text=sheet.cell(row, "prediction"),
            references=(reference,),
            annotators=(annotator,) if annotator else (),
            action=sheet.cell(row, "action"),
            video=video,
            span=sheet.whole_span(row) if is_timed else None,
        )
