"""The broadcasts that the spotter was tuned on, and those that it is measured on. They share no seed, font or team."""

import random
from typing import NamedTuple

from benchmarks.broadcasts.filming import Broadcast
from benchmarks.broadcasts.graphics import Style
from benchmarks.broadcasts.script import script_of


class Set(NamedTuple):
    first_seed: int
    fonts: tuple[str, ...]
    teams: tuple[tuple[str, str], ...]

    def broadcast(self, number: int) -> Broadcast:
        seed = self.first_seed + number
        dice = random.Random(f"broadcast {seed}")
        script = script_of(seed, dice.choice(self.teams))
        return Broadcast(
            seed,
            script,
            Style.of(seed, self.fonts),
            height=dice.choice((360, 360, 480, 720, 1080)),
            crf=dice.choice((24, 30, 35)),
            moves_at=len(script.seconds) // 2 if dice.random() < 0.3 else None,
        )


TUNING = Set(
    0,
    (
        "DejaVuSans-Bold.ttf",
        "DejaVuSans.ttf",
        "DejaVuSansCondensed-Bold.ttf",
        "NimbusSans-Bold.otf",
        "NimbusSansNarrow-Regular.otf",
    ),
    (("BRA", "GER"), ("CHE", "LIV"), ("MAN UTD", "EVERTON"), ("Torino", "Roma"), ("POR", "ISL"), ("FCB", "BVB")),
)
MORE_TUNING = Set(
    1000,
    (
        "NotoSans-Bold.ttf",
        "NotoSansDisplay-Regular.ttf",
        "URWGothic-Demi.otf",
        "NimbusSansNarrow-Bold.otf",
        "DejaVuSansMono-Bold.ttf",
    ),
    (("ARG", "NED"), ("TOT", "WOL"), ("REAL MADRID", "OSASUNA"), ("Lille", "Monaco"), ("MEX", "POL"), ("PSG", "OM")),
)
HELD_OUT = Set(
    2000,
    (
        "NotoSans-Regular.ttf",
        "NotoSansDisplay-Bold.ttf",
        "URWGothic-Book.otf",
        "NimbusSans-BoldItalic.otf",
        "NimbusSans-Regular.otf",
    ),
    (("ENG", "COL"), ("JUV", "NAP"), ("WEST HAM", "LEEDS"), ("Ajax", "Utrecht"), ("S04", "BMG"), ("JPN", "CRO")),
)
SETS = {"tuning": TUNING, "more-tuning": MORE_TUNING, "held-out": HELD_OUT}
