"""All that is known of the part of a match that one video shows, which in SoccerNet is a half."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import (
    GOAL,
    Action,
    Score,
    actions_by_half,
    actions_in,
    markers_in,
    opening_score,
    score_from_goals,
)
from commentary_studio.core.domain.commentary import Match, Track, Video
from commentary_studio.core.domain.scenes import Scene, scenes_of
from commentary_studio.core.formats.soccernet_folders import with_caption_folders
from commentary_studio.core.sports.naming import named, numbered, on_match_clock
from commentary_studio.core.sports.sport import Sport, sport_of


class FeatureFile(NamedTuple):
    """One of the files of features that SoccerNet supplies for each half."""

    name: str
    fps: int


FEATURE_FILES = {
    "resnet": FeatureFile("ResNET_TF2_PCA512", fps=2),
    "baidu": FeatureFile("baidu_soccer_embeddings", fps=1),
}


@dataclass(frozen=True)
class Half:
    match: Match
    actions: tuple[Action, ...]
    opening: Score | None = None  # The score as the half begins. None leaves the score unsaid.
    video: str = ""  # Its path.
    offset_ms: int = 0
    markers: tuple[Action, ...] = ()
    earlier: tuple[Action, ...] | None = None  # The match's actions before this video, if all of them are known.
    end_ms: int | None = None
    scenes: tuple[Scene, ...] = ()

    def score_after(self, action: Action) -> Score | None:
        """Only a goal has one. It goes by time, since a table's action may be a duplicate that `actions` lacks."""
        so_far = (other for other in self.actions if other.time_ms <= action.time_ms)
        return score_from_goals(so_far, self.opening) if self.opening and action.label == GOAL else None

    def team(self, side: str) -> str:
        return {"home": self.match.home, "away": self.match.away}.get(side, "")

    def opponent(self, side: str) -> str:
        return {"home": self.match.away, "away": self.match.home}.get(side, "")

    def features_file(self, kind: str) -> Path:
        folder = Path(self.video).parent if self.video else Path(self.match.folder)
        name = f"{self.match.half}_{FEATURE_FILES[kind].name}.npy"
        folders = with_caption_folders(self.match.game, [folder]) if self.match.game else []
        return next((own / name for own in folders if (own / name).is_file()), folder / name)


def source_of(video: Video, features: str) -> tuple[str, int]:
    """The file that a spotter of these features reads, and the video's time at which that file begins."""
    if features not in FEATURE_FILES or video.match is None or not video.match.folder:
        return video.path or "", 0
    return str(Half(video.match, (), video=video.path or "").features_file(features)), video.offset_ms


def half_of(video: Video, videos: Sequence[Video], track: Track | None) -> tuple[Half, str]:
    """The half whose actions are in `track`, and a warning if its score is to be left unsaid."""
    match = video.match or Match()
    sport = sport_of(match)
    marks = actions_in(track)
    actions = [numbered(own, match) for own in marks if sport.has(own)]
    strays = f"{video.name}: {counted(len(marks) - len(actions), 'mark')} of another sport cannot be told."
    warning = strays if len(actions) < len(marks) else ""
    if not sport.is_soccer:
        return Half(
            match, tuple(_with_repeats(actions, sport)), video=video.path or "", end_ms=video.duration_ms
        ), warning
    opening, unsaid = opening_score(video, videos, track)
    actions = [on_match_clock(action, match, match.half, video.offset_ms) for action in actions]
    half = Half(
        match=match,
        actions=tuple(named(actions, match)),
        markers=tuple(markers_in(track)),
        earlier=_earlier(match, videos, track),
        end_ms=video.duration_ms,
        opening=opening,
        video=video.path or "",
        offset_ms=video.offset_ms,
        scenes=next(filter(None, map(scenes_of, (track, *reversed(video.tracks)))), ()),
    )
    return half, unsaid or warning


def _with_repeats(actions: Sequence[Action], sport: Sport) -> Iterator[Action]:
    """In tennis, a second fault is a double fault."""
    waiting = None
    for action in actions:
        twice = sport.actions[action.label].twice
        if twice and waiting == (action.label, action.side):
            action = replace(action, label=twice)
        kind = sport.actions[action.label]
        waiting = (action.label, action.side) if kind.twice else None if kind.points else waiting
        yield action


def _earlier(match: Match, videos: Sequence[Video], track: Track | None) -> tuple[Action, ...] | None:
    """Only a data set's labels are known to be whole. A spotter misses actions, and a clip lacks what went before."""
    halves = actions_by_half(match, videos, track)
    is_spotted = any(action.confidence is not None for actions in halves.values() for action in actions)
    if is_spotted or match.opening_score or not match.game or (match.half > 1 and 1 not in halves):
        return None
    if match.half == 1:
        return ()
    first = next(own for own in videos if own.match and (own.match.game, own.match.half) == (match.game, 1))
    return tuple(named([on_match_clock(action, match, 1, first.offset_ms) for action in halves[1]], match))
