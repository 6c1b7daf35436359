"""What a writer is asked and what it answers, and how anyone's line is verified."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

from commentary_studio.core.domain.commentary import Notes, Utterance, words_that_fit
from commentary_studio.core.domain.details import Details
from commentary_studio.core.domain.evidence import Evidence
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.pace import spoken_length
from commentary_studio.core.generation.jobs import Rewording
from commentary_studio.core.generation.styles import Style
from commentary_studio.models.observers.base import Fact
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.storyboard import Storyboard

# What the loop does with a writer's lines. "trust" keeps them as they are, "flag" scores the one that is chosen,
# and "filter" scores every wording and says only one that the picture bears out.
Checking = Literal["trust", "flag", "filter"]

_SHORTER = 0.8  # Of the line's length.
_HINTED_WORDS = 8  # A hint is worth a line that is a little too long, since the user can lengthen its span.


@dataclass(frozen=True)
class Instruction:
    """Asks for other words for a line that is already there."""

    line: Utterance
    kind: Rewording
    hint: str = ""  # The user's own words, which count as fact.

    def most_words(self, language: str) -> int:
        room = words_that_fit(self.line.end_ms - self.line.start_ms)
        length = spoken_length(self.line.text, language)
        rooms = {
            "shorter": min(room, int(length * _SHORTER)),
            "another": max(room, round(length)),
            "hint": max(room, round(length), _HINTED_WORDS),
        }
        return max(1, rooms[self.kind])


@dataclass(frozen=True, kw_only=True)
class LineRequest:
    cue: Cue
    words: int  # The most that one line may have, or for a window how many to aim at in all. In English words.
    talkativeness: float = 0.5
    style: Style
    language: str
    observe: Callable[[], tuple[Fact, ...]] = tuple
    show: Callable[[], Storyboard | None] = lambda: None
    said: tuple[Utterance, ...] = ()  # The track's other lines, in time order. Some may come later.
    dialogue: tuple[Utterance, ...] = ()  # What people in the video have lately said.
    must_speak: bool = False  # There must be a line wherever there is a picture, even if it is doubtful or no news.
    instruction: Instruction | None = None

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        """In time order. The observers work only if these are asked for."""
        return self.observe()

    @cached_property
    def storyboard(self) -> Storyboard | None:
        """The frames, for a model that follows instructions. None where there is nothing to see."""
        return self.show()

    def words_to_avoid(self, notes: Notes) -> tuple[str, ...]:
        """A style's list is of English words."""
        return *notes.avoid, *(self.style.avoid if is_english(self.language) else ())

    @property
    def earlier(self) -> list[Utterance]:
        return [line for line in self.said if line.start_ms < self.cue.span[1 if self.cue.slots else 0]]


@dataclass(frozen=True)
class Candidate:
    """One line that a writer proposes."""

    wordings: tuple[str, ...]  # The best first.
    moment_ms: int | None = None  # When what it tells begins. Only a line in a window needs this.
    details: Details = field(default_factory=Details)
    evidence: Evidence | None = None  # For the first wording, from a writer that checks as it writes.


class Writer(Protocol):
    """It is made from a `Context`, and keeps nothing from one request to the next."""

    checking: Checking
    places_lines: bool  # It is given windows of some seconds, and chooses the moments in them itself.

    def write(self, request: LineRequest) -> list[Candidate]:
        """None, if there is nothing new. Only a window may have more than one."""


class Verifier(Protocol):
    def verify(self, lines: Sequence[Utterance], request: LineRequest) -> list[Evidence]:
        """The lines are anyone's, and lie in the request's cue. The timeline has reached its end."""
