"""What `doctor` finds out about this computer. The command prints these records, and the window shows them."""

from collections.abc import Iterable
from typing import Literal

import msgspec

# "optional" means that the thing is absent, but that the studio works without it.
FindingState = Literal["ok", "optional", "missing"]


class Finding(msgspec.Struct, frozen=True):
    """The result of one check."""

    title: str
    state: FindingState
    text: str  # It says what was found, or what is wrong and how to mend it.

    def as_json_line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


def parse_finding(line: bytes) -> Finding | None:
    """Returns None for any other line, such as one that a library printed while it loaded."""
    try:
        return msgspec.json.decode(line, type=Finding)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def exit_status_for(findings: Iterable[Finding]) -> int:
    """The status that `doctor` exits with once it has made these findings."""
    return 1 if any(finding.state == "missing" for finding in findings) else 0
