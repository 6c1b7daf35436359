"""The writers that a user can choose among, and what the direct one asks of a model. To add one, add a row."""

import math
from typing import NamedTuple

AUTOMATIC_WRITER = "auto"
DIRECT = "direct"
BUILT_IN = "built-in"

WINDOW_MS = 7000  # With a second on its end, that is 16 frames at two a second.
WINDOW_SLACK_MS = 1000  # The last window may be this much longer, and the others are shown this much of the next.
MOST_FRAMES = 16
SYNOPSIS_MS = 180_000  # A longer video is looked over in stretches of this length.


class WriterRow(NamedTuple):
    title: str
    loader: str  # "module:class" within commentary_studio.models.writers.


WRITERS = {
    DIRECT: WriterRow("Direct: the model sees the action and writes the line", "direct:DirectWriter"),
    BUILT_IN: WriterRow("Built-in: the model observes, and the studio writes", "built_in.writer:BuiltInWriter"),
}


class Cost(NamedTuple):
    requests: int
    pictures: int

    @classmethod
    def of(cls, requests: int) -> "Cost":
        return cls(requests, requests * MOST_FRAMES)


def count_windows(length_ms: int) -> int:
    return max(1, math.ceil((length_ms - WINDOW_SLACK_MS) / WINDOW_MS))


def count_requests(length_ms: int) -> int:
    """Each window is written in one request and verified in another."""
    windows = count_windows(length_ms)
    return 2 * windows + (math.ceil(length_ms / SYNOPSIS_MS) if windows > 1 else 0)
