"""Why a line was said, and how far the picture bears it out. It is kept in the line's details."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details

Witness = Literal["model", "detector", "tracker", "pose", "user", "recogniser", "playbook", "reader"]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

DOUBTFUL_BELOW = 0.5
EVIDENCE = "evidence"  # Its key in a line's details.


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """One detail of a line, such as "holds a cup", and what its check found."""

    claim: str
    confidence: Share
    witness: Witness = "model"
    kept: bool = True  # False for a detail that was drafted, doubted and left out of the line.
    drafted_ms: tuple[int, ...] = ()  # The frames that it came from; none for a person's words.
    checked_ms: tuple[int, ...] = ()  # The other frames, that it was checked against.
    box: tuple[float, float, float, float] | None = None  # Left, top, right and bottom, as shares of the picture.


NO_PICTURE = Finding(claim="there is a picture to check against", confidence=0)


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """The result of checking a line. It holds only for `text` at `span`, so an edit outdates it."""

    text: str
    span: tuple[int, int]
    confidence: Share
    findings: tuple[Finding, ...] = ()
    version: Literal[1] = 1


def evidence_of(line: Utterance) -> Evidence | None:
    """None if the line was never checked, or if its file holds something else under that key."""
    stored = details_of(line).evidence
    if stored is None:
        return None
    try:
        return msgspec.convert(stored, Evidence)
    except msgspec.ValidationError:
        return None


def claimed_confidence(line: Utterance) -> float | None:
    """What the line's evidence says, valid or not. Every edit asks this of a whole track, so nothing is parsed."""
    stored = line.details.get(EVIDENCE)
    claimed = stored.get("confidence") if isinstance(stored, dict) else None
    return claimed if isinstance(claimed, int | float) else None


def with_evidence(line: Utterance, evidence: Evidence) -> Utterance:
    return with_details(line, Details(evidence=msgspec.to_builtins(evidence), confidence=evidence.confidence))


def confidence_of(findings: Iterable[Finding]) -> float:
    """A line is as sure as its weakest detail."""
    return min((finding.confidence for finding in findings if finding.kept), default=0)
