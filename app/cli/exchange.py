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
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import choose
from commentary_studio.core.domain.commentary import Track, Video, without_rejected
from commentary_studio.core.domain.subtitles import as_subtitles, find_profile
from commentary_studio.core.formats import files_of, write_commentary, writer_for
from commentary_studio.core.project.importing import (
    read_any,
)
from commentary_studio.core.project.project import Project
from commentary_studio.core.teamwork.corrected_set import gather, write_corrected_set
from commentary_studio.core.teamwork.merging import copy_sounds, plan_merge, sound_ids

_CORRECTED_FORMATS = {".csv": "csv", ".json": "activitynet"}


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN")],
    output: Annotated[Path, typer.Argument(metavar="OUT")],
    format_name: options.FormatName = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    subtitle_profile: options.SubtitleProfile = None,
    encoding: options.Encoding = "",
) -> None:
    """Write a commentary file again in another format."""
    videos = _as_subtitles(read_any(source, warn), subtitle_profile)
    _write(videos, source, output, format_name, video, track)


def export(
    project: Path,
    output: options.Output,
    format_name: options.FormatName = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Only approved lines, as a .csv or .json data set with its recordings.")
    ] = False,
    anonymise: Annotated[
        bool, typer.Option("--anonymise", help="With --corrected: replace annotators' names.")
    ] = False,
    no_voices: Annotated[bool, typer.Option("--no-voices", help="With --corrected: leave the recordings out.")] = False,
    subtitle_profile: options.SubtitleProfile = None,
) -> None:
    """Write a project's commentary to a file."""
    if (anonymise or no_voices) and not corrected:
        raise StudioError("--anonymise and --no-voices go with --corrected")
    if corrected and format_name not in (None, _CORRECTED_FORMATS.get(output.suffix.lower())):
        raise StudioError("the corrected set is a video table (.csv) or ActivityNet JSON (.json), by its suffix")
    with Project(project, read_only=True) as opened:
        if not corrected:
            _write(_as_subtitles(opened.contents.videos, subtitle_profile), project, output, format_name, video, track)
            return
        videos = opened.contents.videos
        annotations = gather(opened.contents, choose(videos, video, track))
    with ProgressBar() as bar:
        written = write_corrected_set(
            project, videos, annotations, output, bar, anonymise=anonymise, voices=not no_voices
        )
    say(f"Wrote {written}")


def merge(project: Path, others: Annotated[list[Path], typer.Argument(metavar="OTHER...")]) -> None:
    """Take other annotators' projects into a project, which is created if need be."""
    with Project(project, create=all(other.exists() for other in others)) as opened:

        def copy_recordings(other: Path, prefix: str) -> None:
            with ProgressBar(prefix) as bar:
                copy_sounds(opened.path, sound_ids(opened.contents), other, bar)

        def merge_rows(other: Path, _: None) -> None:
            merged = plan_merge(opened, other)
            opened.apply(merged.edit)
            say(f"Merged {other}: {merged.summary}")

        Batch(others, plan=Path, work=copy_recordings, keep=merge_rows).run(ProcessGroup(alone=True))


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


def _write(
    videos: list[Video], source: Path, output: Path, format_name: str | None, video: str | None, track: str | None
) -> None:
    chosen = choose(videos, video, track)
    write_commentary(chosen, output, format_name, warn, Guard().reading(source, *files_of(videos)))
    rejected = sum(line.review == "rejected" for own in chosen for each in own.tracks for line in each.utterances)
    if rejected and writer_for(output, format_name).name != "json":
        chosen = [replace(own, tracks=tuple(map(without_rejected, own.tracks))) for own in chosen]
        say(f"Left out: {counted(rejected, 'rejected line')}, which only the studio's .json holds.")
    say(f"Wrote {summary_of(chosen)} to {output}")


def summary_of(videos: list[Video]) -> str:
    tracks = [track for video in videos for track in video.tracks]
    line_count = sum(len(track.utterances) for track in tracks)
    video_count = len({video.id for video in videos})
    return f"{counted(video_count, 'video')}, {counted(len(tracks), 'track')}, {counted(line_count, 'line')}"
