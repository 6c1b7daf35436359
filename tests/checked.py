"""Lines with made-up evidence."""

from commentary_studio import Utterance
from commentary_studio.core.domain.evidence import Evidence, Finding, with_evidence

GOOD = {"text": "one", "span": [1000, 3000], "confidence": 0.1}
DAMAGED = (
    None,
    "text",
    [0.1],
    {"confidence": 0.1},
    GOOD | {"confidence": "low"},
    GOOD | {"confidence": False},
    GOOD | {"confidence": -1},
    GOOD | {"confidence": -(10**400)},
    GOOD | {"version": 2},
    GOOD | {"span": [1]},
    GOOD | {"findings": [{"claim": "x", "confidence": 0.1, "witness": "oracle"}]},
    GOOD | {"findings": [{"claim": "x", "confidence": 0.1, "box": [10**400, 0, 0, 0]}]},
)
_WILD = {"claim": "<img>" * 999, "confidence": 0, "checked_ms": [-5, 10**30, 99_000, 0], "box": [1e300, -9, 0, 2]}
EXTREME = (GOOD | {"span": [-(10**30), 10**30]}, GOOD | {"findings": [_WILD] * 200})


def evidence_for(line, confidence, *findings):
    findings = findings or (Finding(claim=line.text, confidence=confidence, checked_ms=(line.start_ms,)),)
    return Evidence(text=line.text, span=(line.start_ms, line.end_ms), confidence=confidence, findings=findings)


def checked(start_ms, text, confidence, *findings, **options):
    line = Utterance(start_ms, start_ms + 2000, text, **options)
    return with_evidence(line, evidence_for(line, confidence, *findings))
