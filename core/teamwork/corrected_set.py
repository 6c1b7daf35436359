"""A project's approved lines as a data set, with or without who said them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, refuse_overwriting, relative_to_file, write_atomically
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.takes import Take, annotator_of, round_of, take_title
from commentary_studio.core.formats import activitynet
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.formats.sheet import guard_formula, write_sheet
from commentary_studio.core.formats.table import video_cell
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.recording.mixdown import write_recording
from commentary_studio.core.review.states import is_approved, is_trusted, is_under_review


@dataclass(frozen=True)
class Annotation:
    video: Video
    track: Track
    takes: tuple[Take, ...]
    audio: str = ""  # Relative to the file that is written.


def gather(contents: Contents, videos: list[Video]) -> list[Annotation]:
    """The tracks that people have recorded or reviewed."""
    return [Annotation(v, t, contents.takes(t.id)) for v in videos for t in v.tracks if is_under_review(t)]


def write_corrected_set(
    project: Path, annotations: list[Annotation], path: Path, report: Report, *, anonymise: bool, voices: bool
) -> str:
    """Returns what was written, in words."""
    if path.suffix.lower() not in (".csv", ".json"):
        raise StudioError(f"{path}: the corrected set is written as .csv or .json")
    refuse_overwriting(path, project)
    check_writable(path)
    kept = _approved(annotations, report)
    kept = _anonymised(kept, report) if anonymise else kept
    kept = list(_with_voices(project, kept, path, report)) if voices else kept
    files = {path: _table(kept, path).encode("utf-8-sig")} if path.suffix.lower() == ".csv" else _json_files(kept, path)
    for file, content in files.items():
        write_atomically(file, content)
    lines = counted(sum(len(each.track.utterances) for each in kept), "line")
    return f"{lines} of {counted(len(kept), 'track')} to {', '.join(map(str, files))}"


def _approved(annotations: list[Annotation], report: Report) -> list[Annotation]:
    lines = [(each.track, line) for each in annotations for line in each.track.utterances if line.review != "rejected"]
    unreviewed = sum(not is_trusted(track, line) and not is_approved(line) for track, line in lines)
    unclear = sum(not is_trusted(track, line) for track, line in lines) - unreviewed
    for count, what in ((unreviewed, "unreviewed line"), (unclear, "unintelligible or empty line")):
        if count:
            report(Notice(f"Left out: {counted(count, what)}."))
    kept = [
        replace(each, track=replace(each.track, utterances=trusted))
        for each in annotations
        if (trusted := tuple(line for line in each.track.utterances if is_trusted(each.track, line)))
    ]
    if not kept:
        raise StudioError("No line has been accepted or corrected yet, so there is no corrected set.")
    return kept


def _anonymised(annotations: list[Annotation], report: Report) -> list[Annotation]:
    """Words that were spoken are never changed: an annotator called Will must not cost the set its verbs."""
    names = dict.fromkeys(annotator_of(each.track).casefold() for each in annotations if annotator_of(each.track))
    aliases = {name: f"Annotator {number}" for number, name in enumerate(names, 1)}
    parts = {re.escape(part) for each in annotations for part in annotator_of(each.track).split() if len(part) > 2}
    spoken = re.compile(rf"\b(?:{'|'.join(parts)})\b")
    if parts and (count := sum(bool(spoken.search(u.text)) for each in annotations for u in each.track.utterances)):
        report(Notice(f"An annotator's name may be spoken in {counted(count, 'line')}; the text is left as it is."))

    def masked(track: Track) -> Track:
        alias = aliases.get(annotator_of(track).casefold(), "")
        name = take_title(alias, round_of(track)) if alias else track.kind.capitalize()
        return replace(track, name=name, origin={"annotator": alias, "round": round_of(track)})

    return [replace(each, track=masked(each.track)) for each in annotations]


def _with_voices(project: Path, annotations: list[Annotation], path: Path, report: Report) -> Iterator[Annotation]:
    for number, each in enumerate(annotations, 1):
        file = path.with_name(f"{path.stem} audio") / f"{number:04}.flac"
        if each.takes:
            write_recording(project, each.takes, file, report)
        yield replace(each, audio=relative_to_file(file, path) if each.takes else "")


def _by_video(annotations: list[Annotation]) -> list[list[Annotation]]:
    groups: dict[str, list[Annotation]] = {}
    for each in annotations:
        groups.setdefault(each.video.id, []).append(each)
    return list(groups.values())


def _table(annotations: list[Annotation], path: Path) -> str:
    rows = [["video", "start", "end", "text", "track", "annotator", "round", "audio"]]
    for group in _by_video(annotations):
        for each, name in zip(group, distinct_names(each.track.name for each in group), strict=True):
            who = name, annotator_of(each.track), str(round_of(each.track) or ""), each.audio
            for line in each.track.utterances:
                cells = (
                    video_cell(each.video, path),
                    as_seconds(line.start_ms),
                    as_seconds(line.end_ms),
                    line.text,
                    *who,
                )
                rows.append([guard_formula(cell) for cell in cells])
    return write_sheet(rows)


def _json_files(annotations: list[Annotation], path: Path) -> dict[Path, bytes]:
    """The format holds one annotation of a video, so further ones go in further files, as ActivityNet's own do."""
    groups, files = _by_video(annotations), dict[Path, dict[str, object]]()
    for key, group in zip(distinct_names(g[0].video.key or g[0].video.name for g in groups), groups, strict=True):
        for number, each in enumerate(group, 1):
            who = {"annotator": annotator_of(each.track), "round": round_of(each.track), "audio": each.audio}
            entry = activitynet.entry_for(replace(each.video, tracks=(each.track,)))
            file = path if number == 1 else path.with_stem(f"{path.stem}_{number}")
            files.setdefault(file, {})[key] = entry | {name: value for name, value in who.items() if value}
    return {file: dump_json(content).encode() for file, content in files.items()}
