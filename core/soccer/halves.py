"""All that a captioner may know of one half."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from commentary_studio.core.domain.actions import GOAL, Action, Score, actions_in, goals, opening_score
from commentary_studio.core.domain.commentary import Match, Track, Video

FEATURE_FILES = {"resnet": ("ResNET_TF2_PCA512", 2), "baidu": ("baidu_soccer_embeddings", 1)}  # With their rates.


@dataclass(frozen=True)
class Half:
    match: Match
    actions: tuple[Action, ...]
    opening: Score | None = None  # None leaves the score unsaid.
    video: str = ""
    offset_ms: int = 0

    def score_after(self, action: Action) -> Score | None:
        """An action of a table may be a duplicate's, a moment away from the one that was kept."""
        so_far = (other for other in self.actions if other.time_ms <= action.time_ms)
        return goals(so_far, self.opening) if self.opening and action.label == GOAL else None

    def team(self, side: str) -> str:
        return {"home": self.match.home, "away": self.match.away}.get(side, "")

    def features_file(self, kind: str) -> Path:
        folder = Path(self.video).parent if self.video else Path(self.match.folder)
        return folder / f"{self.match.half}_{FEATURE_FILES[kind][0]}.npy"


def half_of(video: Video, videos: Sequence[Video], track: Track | None) -> tuple[Half, str]:
    """With a warning, if its score is to be left unsaid."""
    opening, warning = opening_score(video, videos, track)
    return Half(video.match or Match(), tuple(actions_in(track)), opening, video.path or "", video.offset_ms), warning
