"""What Check hands on: only what the picture bore out, each part with its evidence."""

from dataclasses import dataclass
from typing import Literal

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause, Noun
from commentary_studio.models.observers.movement.events import Direction, Gait
from commentary_studio.models.observers.movement.figures import Figure

Findings = tuple[Finding, ...]
Happening = Literal[
    "enters",
    "returns",
    "leaves",
    "crosses",
    "stops",
    "leans",
    "bends",
    "straightens",
    "sits down",
    "crouches",
    "lies down",
    "falls",
    "drops",
    "stands up",
    "sits up",
    "lifts hand",
    "lifts hands",
    "drinks",
    "eats",
    "phones",
]


@dataclass(frozen=True)
class Change:
    """An event, once it is known what it was."""

    happening: Happening
    findings: Findings
    direction: Direction = ""
    place: str = ""  # Where a body came to rest, such as "floor".
    gait: Gait = ""
    p_female: Finding | None = None  # From a close look, if settling it took one.


@dataclass(frozen=True)
class Version:
    clause: Clause
    findings: Findings

    @property
    def confidence(self) -> float:
        return confidence_of(self.findings)


@dataclass(frozen=True)
class Activity:
    """Something that the subject is doing."""

    versions: tuple[Version, ...]  # The fullest first; each later one leaves out a detail.

    @property
    def clause(self) -> Clause:
        return self.versions[0].clause

    @property
    def confidence(self) -> float:
        return self.versions[0].confidence

    @property
    def is_action(self) -> bool:
        """As against only where or how the subject is."""
        return not self.is_dull and self.clause.verb not in {"be", *words.POSTURE_VERBS}

    @property
    def is_dull(self) -> bool:
        """It would fit almost any video, as "stands in a room" does."""
        heads = {words.singular_of(own.head) for own in self.clause.nouns}
        if self.clause.verb == "be":
            return heads <= words.VAGUE_NOUNS | {"floor", "ground", "wall"}
        says_little = self.clause.verb in words.WEAK_VERBS or self.clause.verb in ("stand", "sit")
        is_vague = all(words.singular_of(own.head) in words.VAGUE_NOUNS and not own.colour for own in self.clause.nouns)
        return says_little and is_vague


@dataclass(frozen=True)
class Label:
    """Words that pick someone out: a name, or "in a red shirt"."""

    text: str
    findings: Findings = ()


@dataclass(frozen=True)
class Subject:
    noun: Noun
    findings: Findings = ()
    is_plural: bool = False
    figure: Figure | None = None
    has_company: bool = False  # Someone else is in the picture.
    p_female: Finding | None = None  # Its confidence is that this is a woman or girl, and not a man or boy.
    clothes: Label | None = None
    name: Label | None = None

    @property
    def is_person(self) -> bool:
        return not self.is_plural and self.noun.head in words.PEOPLE


@dataclass(frozen=True)
class Facts:
    subject: Subject
    changes: tuple[Change, ...] = ()
    activities: tuple[Activity, ...] = ()  # Those that most drafts had come first.
    doubts: Findings = ()  # Drafted, and left out.
    guesses: tuple[Activity, ...] = ()  # Doubtful, and only for a span that must have a line.
    is_sight: bool = False  # That the subject is there is all there is to tell.


def confidence_of(findings: Findings) -> float:
    """A line is as sure as its weakest detail."""
    return min((finding.confidence for finding in findings if finding.kept), default=0)
