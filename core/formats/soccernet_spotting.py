"""Writing SoccerNet's results_spotting.json. It is read with SoccerNet's other files, in soccernet.py."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import (
    GOAL,
    MARKERS,
    Action,
    Score,
    action_of,
    actions_track,
    score_from_goals,
    score_text,
)
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.domain.scenes import scenes_of, shifted_scenes
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.formats.soccernet import lists_entries, one_match, when

FILE_NAME = "results_spotting.json"


def _write(videos: Sequence[Video], path: Path) -> str:
    """SoccerNet's scorer ignores the keys that it does not know, but may fail on a label. So markers stand apart."""
    match = one_match(videos, path)
    if not any(map(actions_track, videos)):
        raise StudioError(f"{path}: there is no track of actions to write")
    entries = [entry for video in videos for entry in _entries(video)]
    content: dict[str, Any] = {"UrlLocal": match.game, "gameHomeTeam": match.home, "gameAwayTeam": match.away}
    if match.opening_score and len(videos) == 1:
        content["openingScore"] = score_text(match.opening_score, "-")
    content["predictions"] = [entry for entry in entries if entry["label"] not in MARKERS]
    content["markers"] = [entry for entry in entries if entry["label"] in MARKERS]
    scenes = {
        str(video.match.half if video.match else 1): shifted_scenes(own, -video.offset_ms)
        for video in videos
        if (own := scenes_of(actions_track(video)))
    }
    return dump_json(content | ({"scenes": msgspec.to_builtins(scenes)} if scenes else {}))


def _entries(video: Video) -> Iterator[dict[str, Any]]:
    track = actions_track(video)
    score = video.match.opening_score if video.match else None
    for line in track.utterances if track else ():
        if action := action_of(line, or_marker=True):
            score = score and score_from_goals([action], score)
            confidence = 1 if action.confidence is None or line.review != "unreviewed" else action.confidence
            yield (
                when(video, action.time_ms) | {"label": action.label, "confidence": confidence} | _extras(action, score)
            )


def _extras(action: Action, score: Score | None) -> dict[str, Any]:
    seconds = (action.clock_ms or 0) // 1000
    extras = {
        "team": action.side,
        "score": score_text(score, "-") if score and action.label == GOAL else "",
        "player": action.player,
        "replaced": action.replaced,
        "clock": "" if action.clock_ms is None else f"{seconds // 60:02}:{seconds % 60:02}",
        "period": action.half,
        "witnesses": action.witnesses,
    }
    return {name: value for name, value in extras.items() if value}


FORMAT = Format(
    name="spotting",
    title="SoccerNet action spotting",
    suffixes=(".json",),
    write=_write,
    recognises_output=partial(lists_entries, "predictions", having="confidence"),
    many_tracks=True,
    many_videos=True,
    holds_match=True,
)
