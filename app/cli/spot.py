"""`spot`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from commentary_studio.app.cli import match_facts, options
from commentary_studio.app.cli.console import say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import Action, action_of, actions_track, describe_action
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.evaluation.metrics.spotting import LOOSE, TIGHT, average_map
from commentary_studio.core.formats import check_output, files_of, soccernet_spotting, write_commentary
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.soccernet import LABELS
from commentary_studio.core.formats.soccernet_folders import by_game
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.runs.config import SpotterConfig
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.runs.run import Run
from commentary_studio.core.sports.halves import source_of
from commentary_studio.core.sports.jobs import SpotJob

_LISTED_CONFIDENCE = 0.5


def spot(
    source: Annotated[
        Path, typer.Argument(metavar="VIDEO", help="A broadcast, a SoccerNet match or tree, or .npy features.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file, or a folder for a tree. By default they are listed.")
    ] = None,
    format_name: options.FormatName = None,
    model: Annotated[str, typer.Option(help="A finished `train spotter` run, which finds more kinds of action.")] = "",
    confidence: Annotated[
        float, typer.Option(min=0, max=1, help="The least confidence that the run's actions need.")
    ] = 0.01,
    teams: match_facts.Teams = "",
    team_sheet: match_facts.TeamSheet = None,
    listen: Annotated[bool, typer.Option(help="Transcribe what is said at each action, to confirm it.")] = True,
    play: Annotated[bool, typer.Option(help="Also recognise the scenes between the actions, which is slower.")] = True,
    sound_stream: options.SoundStream = None,
    video_size: options.MatchVideoSize = "720p",
    device: options.Device = "auto",
    encoding: options.Encoding = "",
) -> None:
    """Find the soccer actions in a video, and write them as SoccerNet's results_spotting.json."""
    features = _features_of(model)
    videos = _videos_in(source, MatchOptions(size=video_size))
    files = _files_for(videos, output, format_name, source)
    guard = Guard().reading(source, team_sheet, model, *files_of(videos))
    for file in files:
        check_output(file, _format_for(file, format_name), guard, None if file == output else output)
    template = SpotJob(
        "",
        model=model,
        least_confidence=confidence,
        listens=listen,
        follows_play=play,
        sound_stream=sound_stream,
        device=device,
    )
    spotted = {}
    for video in videos:
        known = match_facts.MatchFacts(
            teams=teams, team_sheet=team_sheet, reading=ReadOptions(encoding=encoding)
        ).given_to(video)
        spotted[video.id] = _spotted(known, template, features, is_alone=len(videos) == 1)
        if output is None:
            _list(spotted[video.id])
    for file, own in files.items():
        halves = [spotted[video.id] for video in own]
        write_commentary(halves, file, _format_for(file, format_name), warn, guard, None if file == output else output)
        say(f"Wrote {counted(sum(len(video.tracks[0].utterances) for video in halves), 'action')} to {file}")
    _score(videos, spotted)


def _features_of(model: str) -> str:
    config = Run(Path(find_model(model, "spotter").name)).card().config if model else None
    return config.features if isinstance(config, SpotterConfig) else "video"


def _videos_in(source: Path, wanted: MatchOptions) -> list[Video]:
    if source.suffix.lower() == FEATURES_SUFFIX:
        return [Video(source.stem, path=str(source))]
    if not source.is_dir():
        return [describe_video(source)]
    if halves := read_matches(source, wanted, warn):
        return halves
    raise StudioError(f"{source}: holds no SoccerNet match; give one video at a time")


def _format_for(file: Path, name: str | None) -> str | None:
    return name or (soccernet_spotting.FORMAT.name if file.suffix.lower() == ".json" else None)


def _files_for(
    videos: list[Video], output: Path | None, format_name: str | None, source: Path
) -> dict[Path, list[Video]]:
    if output is None:
        return {}
    if source.is_dir() and (output.is_dir() or not output.suffix):
        return by_game(videos, output, soccernet_spotting.FILE_NAME)
    if len({video.match.game for video in videos if video.match}) > 1:
        raise StudioError(f"{source}: holds several matches, so give a folder after -o")
    return {output: videos}


def _spotted(video: Video, template: SpotJob, features: str, *, is_alone: bool) -> Video:
    path, offset_ms = source_of(video, features)
    if not path:
        raise StudioError(f"{video.name}: has no video file")
    if path.endswith(FEATURES_SUFFIX) and not template.model:
        raise StudioError(f"{path}: features have no scoreboard to read; give a trained spotter with --model")
    job = msgspec.structs.replace(template, path=path, match=video.match)
    found = match_facts.run_spotting(job, "" if is_alone else f"{video.name}: ")
    if not found.has_board and not path.endswith(FEATURES_SUFFIX):
        if is_alone and not template.model:
            raise StudioError(match_facts.no_scoreboard(video))
        warn(f"{video.name}: no scoreboard was found.")
    return replace(video, match=found.match, tracks=(found.track,), offset_ms=video.offset_ms - offset_ms)


def _list(video: Video) -> None:
    if video.match:
        print(f"{video.name}: {video.match.home} against {video.match.away}")
    for line in video.tracks[0].utterances:
        if (details_of(line).confidence or 0) >= _LISTED_CONFIDENCE:
            print(f"{short_clock(line.start_ms):>11}  {describe_action(line, video.match)}")


def _score(videos: list[Video], spotted: dict[str, Video]) -> None:
    """A match that has Labels-v2.json is scored against it."""
    pairs = [
        (_from_kick_off(spotted[video.id], spotted[video.id].tracks[0]), _from_kick_off(video, labels))
        for video in videos
        if (labels := actions_track(video, LABELS))
    ]
    if pairs:
        scores = f"tight {average_map(pairs, TIGHT):.2f}, loose {average_map(pairs, LOOSE):.2f}"
        print(f"Average mAP over {counted(len(pairs), 'labelled video')}: {scores}")


def _from_kick_off(video: Video, track: Track) -> list[Action]:
    actions = filter(None, map(action_of, track.utterances))
    return [replace(action, time_ms=max(0, action.time_ms - video.offset_ms)) for action in actions]
