"""`generate` and `add` on SoccerNet's matches."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from commentary_studio.app.cli.console import ProgressBar, warn
from commentary_studio.core.commentary import Track, Video
from commentary_studio.core.errors import StudioError
from commentary_studio.core.formats import read_commentary
from commentary_studio.core.jobs import CaptionJob, Collector
from commentary_studio.core.soccernet.actions import actions_track
from commentary_studio.core.soccernet.halves import half_of
from commentary_studio.core.soccernet.matches import VideoSize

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
