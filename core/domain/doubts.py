"""Whether a line's evidence still holds, and which lines a person should look at because of it."""

import math
from collections.abc import Iterable
from dataclasses import replace

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.evidence import (
    CONFIDENCE,
    DOUBTFUL_BELOW,
    EVIDENCE,
    Evidence,
    evidence_of,
    with_evidence,
)

# In the details of a line that was approved before it was checked, so that the approval does not answer the doubt.
_APPROVED_EARLIER = "approved_before_check"
_APPROVED = ("accepted", "corrected")
_LEEWAY_MS = 1000  # A nudge or a trim leaves a line on the same moment.


def has_same_words(line: Utterance, evidence: Evidence) -> bool:
    return line.text.split() == evidence.text.split()


def is_current(line: Utterance, evidence: Evidence) -> bool:
    start_ms, end_ms = evidence.span
    leeway_ms = max(_LEEWAY_MS, (line.end_ms - line.start_ms) // 4)
    moved_ms = max(abs(line.start_ms - start_ms), abs(line.end_ms - end_ms))
    return moved_ms <= leeway_ms and has_same_words(line, evidence)


def confidence_of(line: Utterance) -> float | None:
    """None unless the line was checked as it now stands."""
    evidence = evidence_of(line)
    return evidence.confidence if evidence and is_current(line, evidence) else None


def is_doubtful(line: Utterance) -> bool:
    """The picture does not bear it out, and nobody has judged it since that was found."""
    stored = line.details.get(EVIDENCE)
    claimed = stored.get("confidence") if isinstance(stored, dict) else None
    # Every edit asks this of a whole track, so the evidence is parsed only for the few lines that may be doubtful.
    if not isinstance(claimed, int | float) or claimed >= DOUBTFUL_BELOW:
        return False
    is_open = line.review == "unreviewed" or (line.review in _APPROVED and _APPROVED_EARLIER in line.details)
    return is_open and confidence_of(line) is not None


def find_doubts(lines: Iterable[Utterance]) -> dict[str, float]:
    """The confidence of each doubtful line, by its id."""
    return {line.id: line.details[EVIDENCE]["confidence"] for line in lines if is_doubtful(line)}


def rounded_down(confidence: float, decimals: int) -> float:
    """Down, so that a doubtful line never shows the threshold itself."""
    scale: int = 10**decimals
    return math.floor(round(confidence * scale, 6)) / scale


def as_checked(line: Utterance, evidence: Evidence) -> Utterance:
    """The line after a check. Only its details change."""
    line = with_evidence(without_evidence(line), evidence)
    return replace(line, details=line.details | {_APPROVED_EARLIER: True}) if line.review in _APPROVED else line


def as_judged(line: Utterance) -> Utterance:
    """The line after a person has approved it with its evidence at hand."""
    return _without(line, _APPROVED_EARLIER)


def without_evidence(line: Utterance) -> Utterance:
    """A spotted action has a confidence of its own and no evidence, and keeps it."""
    return _without(line, EVIDENCE, CONFIDENCE, _APPROVED_EARLIER) if EVIDENCE in line.details else line


def with_true_confidence(line: Utterance) -> Utterance:
    """Other programs read the bare `confidence` in our JSON, so it is there only while the evidence holds."""
    if EVIDENCE not in line.details:
        return line
    confidence = confidence_of(line)
    if confidence is None:
        return _without(line, CONFIDENCE)
    return replace(line, details=line.details | {CONFIDENCE: confidence})


def _without(line: Utterance, *names: str) -> Utterance:
    return replace(line, details={name: value for name, value in line.details.items() if name not in names})
