"""Whether a line's evidence still holds, and which lines a person should look at because of it."""

import math
from collections.abc import Iterable

from commentary_studio.core.domain.commentary import APPROVED, Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details, without_details
from commentary_studio.core.domain.evidence import (
    Evidence,
    claimed_confidence,
    evidence_of,
    with_evidence,
)

_LEEWAY_MS = 1000  # A nudge or a trim leaves a line on the same moment.
THRESHOLD_SETTING = "doubtful_below"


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


def is_doubtful(line: Utterance, threshold: float) -> bool:
    """Its confidence is under the threshold, and nobody has judged it since that was found."""
    claimed = claimed_confidence(line)
    if claimed is None or claimed >= threshold:
        return False
    is_open = line.review == "unreviewed" or (line.review in APPROVED and bool(details_of(line).approved_before_check))
    return is_open and confidence_of(line) is not None


def find_doubts(lines: Iterable[Utterance], threshold: float) -> dict[str, float]:
    """The confidence of each doubtful line, by its id."""
    return {line.id: claimed_confidence(line) or 0 for line in lines if is_doubtful(line, threshold)}


def rounded_down(confidence: float, decimals: int) -> float:
    """A confidence is never rounded up, or a doubtful line might show the threshold itself."""
    scale: int = 10**decimals
    return math.floor(round(confidence * scale, 6)) / scale


def as_checked(line: Utterance, evidence: Evidence) -> Utterance:
    """The line after a check. Only its details change."""
    line = with_evidence(without_evidence(line), evidence)
    return with_details(line, Details(approved_before_check=True)) if line.review in APPROVED else line


def as_judged(line: Utterance) -> Utterance:
    """The line after a person has approved it with its evidence at hand."""
    return without_details(line, "approved_before_check")


def without_evidence(line: Utterance) -> Utterance:
    """A spotted action has a confidence of its own and no evidence, and keeps it."""
    if details_of(line).evidence is None:
        return line
    return without_details(line, "evidence", "confidence", "approved_before_check")


def with_true_confidence(line: Utterance) -> Utterance:
    """Other programs read the bare `confidence` in our JSON, so it is there only while the evidence holds."""
    if details_of(line).evidence is None:
        return line
    confidence = confidence_of(line)
    if confidence is None:
        return without_details(line, "confidence")
    return with_details(line, Details(confidence=confidence))
