"""`generate` and `add` on SoccerNet's matches."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.results import Results, outputs_for, recipe_of
from commentary_studio.app.cli.team import ProcessGroup
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.library_edits import add_videos, find_video
from commentary_studio.core.formats import read_commentary, write_commentary, writer_for
from commentary_studio.core.formats.soccernet_matches import VideoSize
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.project.project import Project
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.soccer.halves import half_of
from commentary_studio.core.soccer.jobs import CaptionJob

Size = Annotated[VideoSize, typer.Option("--video-size", help="Of a match's videos, if it has that size.")]
Confidence = Annotated[float, typer.Option(min=0, max=1, help="The least that a spotted action needs.")]


def read_actions_file(path: Path) -> list[Video]:
    videos = read_commentary(path, warn)
    if not any(map(actions_track, videos)):
        raise StudioError(f"{path}: is neither a video nor a file of soccer actions")
    return videos


def captioned(
    video: Video, videos: Sequence[Video], like: CaptionJob, track_name: str | None, prefix: str = ""
) -> Track:
    """`like` holds the settings."""
    if (actions := actions_track(video, track_name)) is None:
        raise StudioError(
            f"{video.name}: has no track of actions{f' called {track_name!r}' if track_name else ''} to caption"
        )
    half, warning = half_of(video, videos, actions)
    if warning:
        warn(warning)
    from commentary_studio.models.soccer.captioning import caption_half

    with ProgressBar(prefix, quiet_in_logs=True) as bar:
        caption_half(msgspec.structs.replace(like, half=half), made := Collector(bar))
    return replace(made.track, origin=made.track.origin | {"actions": actions.name})


def generate_halves(
    videos: list[Video],
    half: int | None,
    like: CaptionJob,
    actions: str | None,
    output: Path | None,
    project: Path | None,
    format_name: str | None,
    *,
    again: bool,
) -> None:
    """Into one file if its format holds them all, and else into a folder."""
    chosen = [video for video in videos if half in (None, video.match.half if video.match else 1)]
    is_file = output is not None and not output.is_dir() and bool(output.suffix)
    if len(chosen) > 1 and not (
        writer_for(output, format_name).many_videos if output and is_file else output or project
    ):
        raise StudioError("there are several halves: choose one with --half, or give a folder after -o, or --project")
    names = distinct_names(as_file_name(video.name) for video in chosen)
    halves, made = dict(zip((Path(f"{name}.half") for name in names), chosen, strict=True)), list[Video]()
    files = (
        dict.fromkeys(halves)
        if is_file
        else outputs_for(list(halves), output, format_name, several=bool(output), has_project=True)
    )
    settings = like.model, find_model(like.model, "soccer").revision, like.talkativeness, like.details, like.seed

    def plan(name: Path) -> tuple[Path, str] | None:
        video = halves[name]
        marked = [
            (line.start_ms, line.text, line.details) for line in (actions_track(video, actions) or Track("")).utterances
        ]
        recipe = recipe_of(settings, video.name, marked, format_name)
        may_skip = len(halves) > 1 and not (again or is_file)
        return None if may_skip and results.has(video, recipe, files[name]) else (name, recipe)

    def keep(task: tuple[Path, str], track: Track) -> None:
        video = halves[task[0]]
        made.append(replace(video, tracks=(track,)))
        if store and not find_video(store.contents, video):
            store.apply(add_videos(store.contents, [video]))
        if store or not is_file:
            results.keep(video, track, files[task[0]], task[1])

    with ProcessGroup(like.device) as team, ExitStack() as resources:
        store = resources.enter_context(Project(project, create=True)) if project and team.leads else None
        results = Results(store, format_name)
        try:
            team.share_out(
                list(halves), plan, lambda task, prefix: captioned(halves[task[0]], videos, like, actions, prefix), keep
            )
        finally:
            if output and is_file and made:
                write_commentary(made, output, format_name, warn)
                say(f"Wrote {counted(sum(len(video.tracks[0].utterances) for video in made), 'line')} to {output}")
