"""A project's approved lines as a data set, with or without who said them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, refuse_overwriting, relative_to_file, write_atomically
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.domain.tags import tags_by_tagger, tags_text, with_tags
from commentary_studio.core.domain.takes import Take, annotator_of, round_of, take_title
from commentary_studio.core.formats import activitynet
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.formats.sheet import guard_formula, write_sheet
from commentary_studio.core.formats.table import video_cell
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.recording.mixdown import write_recording
from commentary_studio.core.review.states import is_approved, is_trusted, is_under_review, note_of

_SHORTEST_NAME = 3  # Anything shorter is an initial or a word such as "de".


@dataclass(frozen=True)
class Annotation:
    video: Video
    track: Track
    takes: tuple[Take, ...]
    audio: str = ""  # Relative to the file that is written.


def gather(contents: Contents, videos: list[Video]) -> list[Annotation]:
    """The tracks that people have recorded or reviewed."""
    return [
        Annotation(video, track, contents.takes(track.id))
        for video in videos
        for track in video.tracks
        if is_under_review(track)
    ]


def write_corrected_set(
    project: Path, annotations: list[Annotation], path: Path, report: Report, *, anonymise: bool, voices: bool
) -> str:
    """Returns what was written, in words."""
    if path.suffix.lower() not in (".csv", ".json"):
        raise StudioError(f"{path}: the corrected set is written as .csv or .json")
    refuse_overwriting(path, project)
    check_writable(path)
    kept = _approved(annotations, report)
    if anonymise:
        _warn_of_spoken_names(kept, report)
        kept = _anonymised(kept)
    if voices:
        kept = list(_with_voices(project, kept, path, report))
    files = _csv_files(kept, path) if path.suffix.lower() == ".csv" else _json_files(kept, path)
    for file, content in files.items():
        write_atomically(file, content)
    lines = counted(sum(len(each.track.utterances) for each in kept), "line")
    return f"{lines} of {counted(len(kept), 'track')} to {', '.join(map(str, files))}"


def _approved(annotations: list[Annotation], report: Report) -> list[Annotation]:
    kept = []
    left_out = []
    for each in annotations:
        lines = each.track.utterances
        left_out += [line for line in lines if line.review != "rejected" and not is_trusted(each.track, line)]
        if trusted := tuple(line for line in lines if is_trusted(each.track, line)):
            kept.append(replace(each, track=replace(each.track, utterances=trusted)))
    unclear = sum(map(is_approved, left_out))
    if unreviewed := len(left_out) - unclear:
        report(Notice(f"Left out: {counted(unreviewed, 'unreviewed line')}."))
    if unclear:
        report(Notice(f"Left out: {counted(unclear, 'unintelligible or empty line')}."))
    if not kept:
        raise StudioError("No line has been accepted or corrected yet, so there is no corrected set.")
    return kept


def _warn_of_spoken_names(annotations: list[Annotation], report: Report) -> None:
    """Words that were spoken are never changed: an annotator called Will must not cost the set its verbs."""
    names = {name for each in annotations for name in annotator_of(each.track).split() if len(name) >= _SHORTEST_NAME}
    if not names:
        return
    any_name = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
    count = sum(bool(any_name.search(line.text)) for each in annotations for line in each.track.utterances)
    if count:
        report(Notice(f"An annotator's name may be spoken in {counted(count, 'line')}; the text is left as it is."))


def _anonymised(annotations: list[Annotation]) -> list[Annotation]:
    names = dict.fromkeys(annotator_of(each.track).casefold() for each in annotations if annotator_of(each.track))
    aliases = {name: f"Annotator {number}" for number, name in enumerate(names, 1)}

    def masked(track: Track) -> Track:
        alias = aliases.get(annotator_of(track).casefold(), "")
        name = take_title(alias, round_of(track)) if alias else track.kind.capitalize()
        origin = Origin(annotator=alias, round=round_of(track)).as_mapping()
        return replace(track, name=name, origin=origin, utterances=tuple(map(with_masked_tags, track.utterances)))

    def with_masked_tags(line: Utterance) -> Utterance:
        tags = tags_by_tagger(line).items()
        return with_tags(
            line, {aliases.setdefault(who.casefold(), f"Annotator {len(aliases) + 1}"): own for who, own in tags}
        )

    return [replace(each, track=masked(each.track)) for each in annotations]


def _with_voices(project: Path, annotations: list[Annotation], path: Path, report: Report) -> Iterator[Annotation]:
    for number, each in enumerate(annotations, 1):
        if each.takes:
            file = path.with_name(f"{path.stem} audio") / f"{number:04}.flac"
            write_recording(project, each.takes, file, report)
            yield replace(each, audio=relative_to_file(file, path))
        else:
            yield each


def _by_video(annotations: list[Annotation]) -> list[list[Annotation]]:
    groups = defaultdict(list)
    for each in annotations:
        groups[each.video.id].append(each)
    return list(groups.values())


def _csv_files(annotations: list[Annotation], path: Path) -> dict[Path, bytes]:
    rows = [["video", "start", "end", "text", "track", "annotator", "round", "audio"]]
    has_marks = any(tags_text(line) or note_of(line) for each in annotations for line in each.track.utterances)
    if has_marks:
        rows[0] += ["tags", "note"]
    for group in _by_video(annotations):
        for each, name in zip(group, distinct_names(each.track.name for each in group), strict=True):
            video = video_cell(each.video, path)
            about_track = [name, annotator_of(each.track), str(round_of(each.track) or ""), each.audio]
            for line in each.track.utterances:
                cells = [video, as_seconds(line.start_ms), as_seconds(line.end_ms), line.text, *about_track]
                if has_marks:
                    cells += [tags_text(line), note_of(line)]
                rows.append([guard_formula(cell) for cell in cells])
    return {path: write_sheet(rows).encode("utf-8-sig")}


def _json_files(annotations: list[Annotation], path: Path) -> dict[Path, bytes]:
    """The format holds one annotation of a video, so further ones go in further files, as ActivityNet's own do."""
    groups = _by_video(annotations)
    keys = distinct_names(first.video.key or first.video.name for first, *_ in groups)
    files: dict[Path, dict[str, object]] = defaultdict(dict)
    for key, group in zip(keys, groups, strict=True):
        for number, each in enumerate(group, 1):
            file = path if number == 1 else path.with_stem(f"{path.stem}_{number}")
            files[file][key] = _json_entry(each)
    return {file: dump_json(content).encode() for file, content in files.items()}


def _json_entry(annotation: Annotation) -> dict[str, object]:
    track = annotation.track
    extras = {"annotator": annotator_of(track), "round": round_of(track), "audio": annotation.audio}
    entry = activitynet.entry_for(replace(annotation.video, tracks=(track,)))
    return entry | {name: value for name, value in extras.items() if value}
