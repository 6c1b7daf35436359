"""Systems and references from files: commentary in any format, or tables of predictions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.choosing import choose, outside_name
from commentary_studio.core.domain.commentary import Track, Utterance, Video, commentary_of
from commentary_studio.core.evaluation.metrics.systems import Case, Pair, System, system_of
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.sheet import Sheet, find_header, read_sheet
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.formats.table import video_file
from commentary_studio.core.project.importing import has_commentary_suffix, read_any

Warn = Callable[[str], None]

_USUAL_PREDICTION = "prediction"
_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True, kw_only=True)
class Choice:
    video: str | None = None
    track: str | None = None
    reference_track: str | None = None
    prediction_column: str | None = None
    reference_column: str | None = None


def read_systems(paths: Sequence[Path], reference_paths: Sequence[Path], choice: Choice, warn: Warn) -> list[System]:
    references = by_video([video for path in reference_paths for video in _read(path, choice.reference_track, warn)])
    systems, files = [], []
    for path in paths:
        sheet = _prediction_sheet(path, choice, warn)
        if sheet and not references:
            systems.append(_from_rows(path, sheet, choice))
        elif sheet and not {"start", "end"} <= sheet.columns.keys():
            raise StudioError(f"{path}: has no start and end to match --reference by; use --reference-column")
        else:
            videos = _timed(path, sheet) if sheet else _read(path, None, warn)
            files.append((path, choose(videos, choice.video, None)))
    for path, videos in _gathered(files, references):
        systems += _from_tracks(path, videos, references, choice, warn)
    return [replace(s, name=name) for s, name in zip(systems, distinct_names(s.name for s in systems), strict=True)]


def by_video(videos: Sequence[Video]) -> dict[str, Video]:
    """By the name that a data set would give each, with the tracks of all its files together."""
    joined: dict[str, Video] = {}
    for video in videos:
        name = outside_name(video)
        if name in joined and video.path and joined[name].path not in (None, video.path):
            name = video.path
        known = joined.get(name)
        joined[name] = (
            replace(known, tracks=known.tracks + video.tracks, path=known.path or video.path) if known else video
        )
    return joined


def counterpart(video: Video, others: dict[str, Video], *, is_alone: bool) -> Video | None:
    """Two files about one video each are taken to be about the same one."""
    if is_alone and len(others) == 1:
        return next(iter(others.values()))
    return others.get(video.path or "") or others.get(outside_name(video))


def _read(path: Path, track: str | None, warn: Warn) -> list[Video]:
    files = (
        sorted(filter(has_commentary_suffix, path.iterdir())) if path.is_dir() and not find_matches(path) else [path]
    )
    if not files:
        raise StudioError(f"{path}: holds no commentary files")
    return choose([video for file in files for video in read_any(file, warn)], None, track)


def _gathered(files: list[tuple[Path, list[Video]]], references: dict[str, Video]) -> list[tuple[Path, list[Video]]]:
    """Files of one folder that are each about another video are one system's."""
    groups: dict[Path, list[tuple[Path, list[Video]]]] = defaultdict(list)
    for path, videos in files:
        is_part = len(videos) == 1 and len(references) > 1 and outside_name(videos[0]) in references
        groups[path.resolve().parent if is_part else path].append((path, videos))
    gathered = []
    for folder, parts in groups.items():
        videos = [video for _, found in parts for video in found]
        gathered += [(folder, videos)] if 1 < len(parts) == len(set(map(outside_name, videos))) else parts
    return gathered


def _from_tracks(
    path: Path, videos: list[Video], references: dict[str, Video], choice: Choice, warn: Warn
) -> list[System]:
    cases: dict[str, list[Case]] = defaultdict(list)
    wanted = {track.id for video in choose(videos, None, choice.track) for track in video.tracks}
    is_one_system, unmatched = all(len(commentary_of(video)) <= 1 for video in videos), 0
    for video in videos:
        known = counterpart(video, references, is_alone=len(videos) == 1) if references else video
        if known is None:
            unmatched += 1
            continue
        others = (
            commentary_of(known) if references else tuple(t for t in commentary_of(video) if _is_reference(t, choice))
        )
        for track in commentary_of(video):
            own = tuple(other for other in others if other.id != track.id)
            if track.id in wanted and (choice.track or len(own) == len(others) or is_one_system):
                shown = replace(known, tracks=(), path=known.path or video.path)
                cases[path.stem if is_one_system else track.name].append(Case(shown, track, own))
    if unmatched:
        warn(
            f"{path.name}: the references lack {unmatched} of its {counted(len(videos), 'video')}, which are not scored"
        )
    if 0 < (scored := len(videos) - unmatched) < len(references):
        warn(f"{path.name}: is scored on {scored} of the references' {len(references)} videos")
    return [system_of(name, found) for name, found in cases.items()] or [system_of(path.stem, [])]


def _is_reference(track: Track, choice: Choice) -> bool:
    if choice.reference_track:
        return choice.reference_track.casefold() in (track.id, track.name.casefold())
    return track.kind != "generated"


def _prediction_sheet(path: Path, choice: Choice, warn: Warn) -> Sheet | None:
    """A table with a column of predictions, or of bare spans. Any other is ordinary commentary."""
    is_named = choice.prediction_column or choice.reference_column
    if not is_named and path.suffix.lower() not in _TABLE_SUFFIXES:
        return None
    with naming_file(path):
        source, column = read_source(path), choice.prediction_column or _USUAL_PREDICTION
        if is_named or find_header(source.text, column):
            named = {"prediction": column} | ({"text": choice.reference_column} if choice.reference_column else {})
            sheet = read_sheet(source.text, list(named), named)
        elif not find_header(source.text):
            raise ParseError(
                "has neither a `prediction` column nor a `start`; name its columns with --prediction-column"
            )
        elif "text" in (sheet := read_sheet(source.text, ())).columns:
            return None
        if not sheet.rows:
            raise ParseError("has no rows")
    for warning in source.warnings:
        warn(warning)
    return sheet


def _video(path: Path, cell: str) -> Video:
    file = video_file(path, cell)
    return Video(file.stem or path.stem, path=str(file.resolve()) if cell and file.is_file() else None, id=cell)


def _timed(path: Path, sheet: Sheet) -> list[Video]:
    lines = defaultdict(list)
    with naming_file(path):
        for row in sheet.rows:
            lines[sheet.video(row)].append(Utterance(*sheet.whole_span(row), sheet.cell(row, "prediction")))
    return [replace(_video(path, cell), tracks=(Track(path.stem, tuple(found)),)) for cell, found in lines.items()]


def _from_rows(path: Path, sheet: Sheet, choice: Choice) -> System:
    if "prediction" not in sheet.columns:
        return system_of(path.stem, [])
    if "text" not in sheet.columns:
        raise StudioError(f"{path}: has no `text` or `caption` column; name the references' with --reference-column")
    pairs, repeats = [], Counter[str]()
    with naming_file(path):
        for row in sheet.rows:
            video = _video(path, sheet.cell(row, "video")) if "video" in sheet.columns else None
            reference, annotator = sheet.cell(row, "text"), sheet.cell(row, "annotator")
            if not reference or (choice.video and video and Path(choice.video).stem != video.name):
                continue
            span = sheet.whole_span(row) if video and sheet.cell(row, "start") and sheet.cell(row, "end") else None
            repeats[reference] += 1
            key, annotators = (reference, repeats[reference]), (annotator,) if annotator else ()
            pairs.append(
                Pair(
                    key, sheet.cell(row, "prediction"), (reference,), annotators, sheet.cell(row, "action"), video, span
                )
            )
    faults = {"no reference, and are left out": 0 if choice.video else len(sheet.rows) - len(pairs)}
    faults["no prediction, and count as empty lines"] = sum(not pair.text for pair in pairs)
    warnings = tuple(f"{path.name}: {count} of its rows have {fault}." for fault, count in faults.items() if count)
    why = (
        "no row has a reference" if not pairs else "" if any(pair.text for pair in pairs) else "no row has a prediction"
    )
    return System(path.stem, () if why else tuple(pairs), (), why, "a table's rows are at given times", warnings)
