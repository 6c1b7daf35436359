"""`add`."""

from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import say, warn
from commentary_studio.app.cli.exchange import summary_of
from commentary_studio.core.formats.soccernet_matches import MatchOptions
from commentary_studio.core.project.adding import Reading, add_to_project, split_or_division
from commentary_studio.core.project.matching import Author


def add(
    project: Annotated[Path, typer.Argument(help="The project, which is created if need be.")],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A video, a commentary file, or a folder of either.")],
    commentary: Annotated[list[Path] | None, typer.Argument(help="Files or folders of commentary for INPUT.")] = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    video_size: options.MatchVideoSize = "720p",
    confidence: options.LeastConfidence = 0.5,
    anonymised: Annotated[
        bool, typer.Option("--anonymised", help="Take a match's captions with placeholders.")
    ] = False,
    by: Annotated[Author | None, typer.Option(help="Whose work it is. Only a person's is trained on.")] = None,
    name: Annotated[str, typer.Option(help="What to call the tracks. By default, as their folder or file.")] = "",
    split: Annotated[
        str | None,
        typer.Option(
            metavar="train|valid|test|SHARES",
            help="The videos' split, or shares such as 80/10/10 to divide them by. INPUT may be a list of names.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="With shares: the same seed gives the same division.")] = 0,
    redivide: Annotated[
        bool, typer.Option("--redivide", help="With shares: also divide the videos that are in train or valid.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go where, and add nothing.")] = False,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Add videos and their commentary, or SoccerNet matches, to a project."""
    reading = Reading(
        warn,
        video=video,
        track=track,
        author=by,
        name=name,
        split=split_or_division(split, seed, redivide=redivide),
        options=options.telling_layouts(options.for_reading(encoding, column, unit, fps, start_timecode, video)),
        match_options=MatchOptions(size=video_size, anonymised=anonymised, least_confidence=confidence),
        show=print if dry_run else None,
    )
    videos = reading.videos_for(project, source, commentary or [])
    if dry_run:
        return
    added = add_to_project(project, videos, by, reading.options.timing)
    for remark in added.remarks:
        say(remark)
    if added.is_news:
        say(f"Added {summary_of(added.videos)} to {project}")
    elif not reading.has_read_list:
        say(f"Nothing new was added to {project}")
    splits = f"{added.splits} {reading.divide(project, videos)}".strip()
    if splits or reading.has_read_list:
        say(splits or "No split has changed.")
    are_matches = source.is_dir() and any(each.match for each in videos)
    if by is None and not are_matches and any(own.kind == "reference" for each in added.videos for own in each.tracks):
        say("The commentary counts as a person's work, which training learns from. For a system's, give --by machine.")
