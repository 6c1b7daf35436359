"""Evidence in plain words, for the window and the command line."""

from collections.abc import Sequence

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import has_same_words, is_current, is_doubtful, rounded_down
from commentary_studio.core.domain.evidence import Finding, Witness, evidence_of

WITNESSES: dict[Witness, str] = {
    "model": "Vision model",
    "detector": "Object detector",
    "tracker": "Movement",
    "pose": "Body pose",
    "recogniser": "Recogniser",
    "playbook": "Background",
    "reader": "Text reader",
    "user": "Your own word",
}
_LONGEST_QUOTE = 300  # An imported file may hold text of any length.


def percent(confidence: float) -> str:
    return f"{rounded_down(confidence, 2):.0%}"


def shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def verdict(line: Utterance, threshold: float) -> str:
    evidence = evidence_of(line)
    if evidence is None:
        return "Not checked against the picture"
    if not has_same_words(line, evidence):
        return "The evidence is for earlier wording"
    if not is_current(line, evidence):
        return "The evidence is for another time"
    confidence = f"{percent(evidence.confidence)} confidence"
    if is_doubtful(line, threshold):
        return f"Doubtful: {confidence}"
    if evidence.confidence < threshold and line.review != "rejected":
        return f"{confidence}, but {line.review} by a person"
    return confidence


def describe_finding(finding: Finding) -> str:
    fate = "" if finding.kept else ", left out of the line"
    return f"{shortened(finding.claim)}: {percent(finding.confidence)} ({WITNESSES[finding.witness].lower()}){fate}"


def doubt_summary(lines: Sequence[Utterance], threshold: float) -> str:
    count = sum(is_doubtful(line, threshold) for line in lines)
    if len(lines) == 1:
        return "The line is doubtful." if count else "The line is not doubtful."
    return f"{count:,} of {counted(len(lines), 'line')} {'is' if count == 1 else 'are'} doubtful."
