"""All that a captioner may know of one half."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.domain.actions import GOAL, Action, Score, actions_in, opening_score, score_from_goals
from commentary_studio.core.domain.commentary import Match, Track, Video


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
        return folder / f"{self.match.half}_{FEATURE_FILES[kind].name}.npy"


def half_of(video: Video, videos: Sequence[Video], track: Track | None) -> tuple[Half, str]:
    """The half whose actions are in `track`, and a warning if its score is to be left unsaid."""
    opening, warning = opening_score(video, videos, track)
    half = Half(
        match=video.match or Match(),
        actions=tuple(actions_in(track)),
        opening=opening,
        video=video.path or "",
        offset_ms=video.offset_ms,
    )
    return half, warning
