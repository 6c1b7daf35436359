"""What every sport's story can tell, and which story a match has."""

from collections.abc import Iterable
from typing import Protocol

from commentary_studio.core.sports.composer import MatchNews, Remark
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.score_story import ScoreStory
from commentary_studio.core.sports.soccer_story import SoccerStory
from commentary_studio.core.sports.sport import sport_of


class Story(Protocol):
    news: list[MatchNews]  # For each action, in time order.

    def memories(self, time_ms: int) -> Iterable[Remark]:
        """What is true then, and could fill a lull."""

    def score_at(self, time_ms: int) -> str:
        """For the screen, with the home side first. It is empty where the score is not known."""

    def warnings(self) -> Iterable[str]:
        """What the actions say that the rules do not allow."""


def story_of(half: Half) -> Story:
    return SoccerStory(half) if sport_of(half.match).is_soccer else ScoreStory(half)
