import random

from benchmarks.broadcasts.filming import Broadcast
from benchmarks.broadcasts.graphics import Style
from benchmarks.broadcasts.script import Script


def short_broadcast():
    """It joins a match at 2–0, and has one goal, whose replay shows the old score."""
    script = Script(("BRA", "GER"), (2, 0), 1400, "replayed", random.Random(3))
    script.play(7)
    script.goal()
    return Broadcast(0, script, Style.of(2, ["DejaVuSans-Bold.ttf"]), crf=24, frames_per_second=2)
