"""`convert`, `export` and `merge`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.batch import Batch
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import choose
from commentary_studio.core.domain.commentary import Track, Video, without_rejected
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.languages import language_code
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.subtitles import as_subtitles, find_profile
from commentary_studio.core.formats import (
    files_of,
    names_folder,
    native,
    without_systems,
    write_commentary,
    write_each,
    writer_for,
)
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.timing import Timing, with_timing
from commentary_studio.core.project.importing import for_video, read_with_takes
from commentary_studio.core.project.matching import overrun_warning
from commentary_studio.core.project.project import Project
from commentary_studio.core.teamwork.anonymising import keep_numbers, numbered_people
from commentary_studio.core.teamwork.corrected_set import gather, under_review, write_corrected_set
from commentary_studio.core.teamwork.failed_takes import failed_takes, without_failed_takes
from commentary_studio.core.teamwork.merging import copy_sounds, plan_merge, returned_projects, sound_ids

_HOW_TO_INCLUDE = "--include-failed writes such takes too."
_CORRECTED_FORMATS = {".csv": "csv", ".json": "activitynet"}

_InTimecode = Annotated[
    bool | None,
    typer.Option(
        "--timecode/--no-timecode",
        help="Write a table or a script in frame timecodes. --fps and --start-timecode imply it, "
        "except for a table whose input has timecodes.",
    ),
]
_IncludeFailed = Annotated[
    bool, typer.Option("--include-failed", help="Also write the takes that fail the protocol's filters.")
]
_Language = Annotated[str | None, typer.Option(help="The language that a script or TTML states, such as de or German.")]


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN")],
    output: Annotated[str, typer.Argument(metavar="OUT", help="A file, or a FOLDER/ for a file for each video.")],
    format_name: options.FormatName = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    subtitle_profile: options.SubtitleProfile = None,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
    timecode: _InTimecode = None,
    language: _Language = None,
    include_failed: _IncludeFailed = False,
) -> None:
    """Write a commentary file again in another format."""
    reading = options.telling_layouts(options.for_reading(encoding, column, unit, fps, start_timecode, video))
    videos, contents = read_with_takes(source, warn, reading)
    if video and reading.timing.video and len(videos) == 1 and not (videos[0].path or videos[0].key):
        videos, video = for_video(videos, video, source), None  # A file that names no video is laid on this one.
        if overrun := overrun_warning(videos[0], videos[0].tracks):
            warn(f"{source.name}: {overrun}")
    guard = Guard().reading(source, *files_of(videos))
    chosen = choose(videos, video, track)
    if not (include_failed or _writer(output, format_name) is native.FORMAT):
        chosen = _passing(chosen, contents)
    chosen = _in_language(_as_subtitles(chosen, subtitle_profile), language)
    _write(chosen, output, format_name, guard, reading.timing, timecode)


def export(
    project: Path,
    target: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="A file, or a FOLDER/ for a file for each video.")
    ],
    format_name: options.FormatName = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    corrected: Annotated[
        bool,
        typer.Option("--corrected", help="Only approved lines, as a .csv, .json or ELAN data set with its recordings."),
    ] = False,
    anonymise: Annotated[
        bool, typer.Option("--anonymise", help="With --corrected: replace annotators' names.")
    ] = False,
    no_voices: Annotated[bool, typer.Option("--no-voices", help="With --corrected: leave the recordings out.")] = False,
    subtitle_profile: options.SubtitleProfile = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
    timecode: _InTimecode = None,
    language: _Language = None,
    include_failed: _IncludeFailed = False,
) -> None:
    """Write a project's commentary to a file, or to a file for each video."""
    output, timing = Path(target), Timing(fps, start_timecode)
    if corrected and (fps or start_timecode or timecode or language):
        raise StudioError("--fps, --start-timecode, --timecode and --language do not go with --corrected")
    if (anonymise or no_voices) and not corrected:
        raise StudioError("--anonymise and --no-voices go with --corrected")
    as_elan = (format_name or output.suffix.removeprefix(".")).lower() == "eaf"
    if corrected and not as_elan and format_name not in (None, _CORRECTED_FORMATS.get(output.suffix.lower())):
        raise StudioError(
            "the corrected set is a video table (.csv) or ActivityNet JSON (.json), by its suffix, "
            "or a folder of ELAN files, with --format eaf"
        )
    with Project(project, read_only=True) as opened:
        videos = opened.contents.videos
        chosen = choose(videos, video, track)
        if corrected:
            chosen = under_review(chosen)
        if not include_failed and (corrected or _writer(target, format_name) is not native.FORMAT):
            chosen = _passing(chosen, opened.contents, is_data_set=corrected)
        if not corrected:
            chosen = _in_language(_as_subtitles(chosen, subtitle_profile), language)
            _write(chosen, target, format_name, Guard().reading(project, *files_of(videos)), timing, timecode)
            return
        annotations = gather(opened.contents, chosen)
        numbered, are_stored = numbered_people(opened) if anonymise else ([], True)
    with ProgressBar() as bar:
        written = write_corrected_set(
            project,
            videos,
            annotations,
            output,
            bar,
            anonymise=anonymise,
            voices=not no_voices,
            as_elan=as_elan,
            numbered=numbered,
        )
    say(f"Wrote {written}")
    if not are_stored:  # An export that is refused changes nothing.
        try:
            with Project(project) as opened:
                keep_numbers(opened)
        except StudioError as error:
            warn(f"People's numbers could not be stored, so they may change when others join. {error}")


def merge(project: Path, others: Annotated[list[Path], typer.Argument(metavar="OTHER...")]) -> None:
    """Take other annotators' projects, or folders of them, into a project, which is created if need be."""
    others = returned_projects(others, project)
    with Project(project, create=all(other.exists() for other in others)) as opened:

        def copy_recordings(other: Path, prefix: str) -> None:
            with ProgressBar(prefix) as bar:
                copy_sounds(opened.path, sound_ids(opened.contents), other, bar)

        def merge_rows(other: Path, _: None) -> None:
            merged = plan_merge(opened, other)
            opened.apply(merged.edit)
            say(f"Merged {other}: {merged.summary}")

        Batch(others, plan=Path, work=copy_recordings, keep=merge_rows).run(ProcessGroup(alone=True))


def _passing(videos: list[Video], contents: Contents | None, *, is_data_set: bool = False) -> list[Video]:
    return without_failed_takes(
        videos, failed_takes(videos, contents), say, _HOW_TO_INCLUDE, keeps_lone=not is_data_set
    )


def _as_subtitles(videos: list[Video], profile_name: str | None) -> list[Video]:
    if profile_name is None:
        return videos
    profile = find_profile(profile_name)

    def shaped(track: Track) -> Track:
        return replace(track, utterances=tuple(as_subtitles(without_rejected(track).utterances, profile, warn)))

    return [
        replace(video, tracks=tuple(track if track.kind == "actions" else shaped(track) for track in video.tracks))
        for video in videos
    ]


def _in_language(videos: list[Video], language: str | None) -> list[Video]:
    stated = Origin(language=language_code(language) if language else None)
    return [replace(video, tracks=tuple(with_origin(track, stated) for track in video.tracks)) for video in videos]


def _writer(target: str, format_name: str | None) -> Format:
    if names_folder(target) and not format_name:
        raise StudioError(
            f"{Path(target)}: is a folder; name a file, or give --format, such as srt, for a file for each video"
        )
    return writer_for(Path() if names_folder(target) else Path(target), format_name)


def _write(
    chosen: list[Video], target: str, format_name: str | None, guard: Guard, timing: Timing, timecode: bool | None
) -> None:
    output, kind = Path(target), _writer(target, format_name)
    if timecode is None and kind.is_document:  # Unless something here asks for it, each video's own start decides.
        timecode = bool(timing.fps or timing.start or timing.clocks) or None
    elif timecode is None:
        timecode = kind.counts_frames and bool(timing.fps or timing.start) and not timing.clocks
    chosen = [with_timing(video, timing, warn) for video in without_systems(chosen, kind, warn)]
    place = str(output)
    if names_folder(target):
        paths = write_each(chosen, output, kind.name, warn, guard, in_timecode=timecode)
        place = f"{counted(len(paths), 'file')} in {output}"
    else:
        write_commentary(chosen, output, format_name, warn, guard, in_timecode=timecode)
    if names_folder(target) or kind is not native.FORMAT:
        chosen = [video for video in chosen if video.tracks]
    rejected = sum(line.review == "rejected" for own in chosen for each in own.tracks for line in each.utterances)
    if rejected and kind.name != "json":
        chosen = [replace(own, tracks=tuple(map(without_rejected, own.tracks))) for own in chosen]
        say(f"Left out: {counted(rejected, 'rejected line')}, which only the studio's .json holds.")
    say(f"Wrote {summary_of(chosen)} to {place}")


def summary_of(videos: list[Video]) -> str:
    tracks = [track for video in videos for track in video.tracks]
    line_count = sum(len(track.utterances) for track in tracks)
    video_count = len({video.id for video in videos})
    return f"{counted(video_count, 'video')}, {counted(len(tracks), 'track')}, {counted(line_count, 'line')}"
