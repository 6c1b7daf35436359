"""The benchmark's videos, their splits, and the copies of them whose answers are known."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import av
import platformdirs

from benchmarks.common import DATA

Split = Literal["tuning", "held-out", "all"]
Kind = Literal["original", "excerpt", "mirrored", "reversed", "portrait", "panned"]

CACHE = platformdirs.user_cache_path("commentary-studio-benchmarks", appauthor=False)
HELD_OUT = frozenset(
    {
        "room1-daily-16",
        "room1-fall-15",
        "room2-fall-13",
        "v_Biking_g15_c04",
        "v_MoppingFloor_g11_c03",
        "v_PlayingViolin_g11_c02",
        "v_Rowing_g21_c01",
        "v_TennisSwing_g18_c04",
        "basketball",
        "v_GGSY1Qvo990",
        # Every third of the eventful videos, by name.
        "animal_cats_resting",
        "animal_riding_in_paddock",
        "howto_cut_tortillas_then_tomato",
        "howto_hull_strawberries",
        "howto_motorcycle_oil_change",
        "howto_sculpt_clay_head",
        "other_beekeepers",
        "other_motorbike_pulls_sled",
        "other_sledding_and_snowman",
        "sport_beach_volleyball_point",
        "sport_golf_swing",
        "sport_slalom",
    }
)
# By how a video's name begins. The rest are of animals, vehicles and other things.
GROUPS = {
    "sport-and-how-to": ("sport_", "howto_", "baseball", "basketball", "v_GGSY", "v_Biking", "v_Rowing", "v_Tennis"),
    "home": ("room", "one-by-one", "bottle", "v_Cutting", "v_Mopping", "v_Playing", "v_Typing", "v_ZNV"),
}
ONE_BY_ONE = "one-by-one-person-detection"
EXCERPT_MS = 48_000  # Copies end here, when two people have come and gone in the one long video.

# The videos that are copied, and where across the picture a portrait crop is centred to keep the subject in view.
PORTRAIT_CENTRES = {
    "room1-daily-10": 0.61,
    "room1-daily-16": 0.37,
    "room1-fall-13": 0.51,
    "room1-fall-14": 0.53,
    "room1-fall-15": 0.40,
    "room2-daily-23": 0.42,
    "room2-fall-12": 0.39,
    "room2-fall-13": 0.50,
    "room2-fall-14": 0.45,
    ONE_BY_ONE: 0.57,
}


@dataclass(frozen=True)
class Still:
    """A frame to pan over, and the middle of the person in it as shares of its width and height."""

    seconds: float
    x: float
    y: float


STILLS = {
    ONE_BY_ONE: Still(30.0, 0.60, 0.35),
    "room2-fall-12": Still(4.5, 0.53, 0.30),
    "room1-daily-16": Still(0.1, 0.33, 0.50),
}


@dataclass(frozen=True)
class Case:
    """A video to commentate: the file `source` itself, or a copy of it."""

    source: Path
    kind: Kind = "original"

    @property
    def original(self) -> str:
        return self.source.stem

    @property
    def name(self) -> str:
        return self.original if self.kind == "original" else f"{self.original}.{self.kind}"

    @property
    def path(self) -> Path:
        return self.source if self.kind == "original" else CACHE / f"{self.name}.mp4"


def in_split(name: str, split: Split) -> bool:
    """Whether the video or copy of this name is in the split. A copy belongs with its original."""
    held_out = name.partition(".")[0] in HELD_OUT
    return split == "all" or held_out == (split == "held-out")


def list_cases(split: Split, *, copies: bool, eventful: bool = True) -> list[Case]:
    folders = ("unedited", "videos", "eventful")[: 3 if eventful else 2]
    files = [file for folder in folders for file in DATA.glob(f"{folder}/*")]
    sources = sorted(path for path in files if path.suffix in (".mp4", ".avi", ".mkv"))
    if not sources:
        raise SystemExit(f"There are no videos in {DATA}.")
    cases = [Case(source) for source in sources]
    if copies:
        cases += [Case(source, kind) for source in sources for kind in _kinds_of_copy(source.stem)]
    return [case for case in cases if in_split(case.name, split)]


def _kinds_of_copy(name: str) -> list[Kind]:
    kinds: list[Kind] = []
    if name == ONE_BY_ONE:
        kinds.append("excerpt")  # What its mirrored copy is compared with.
    if name in PORTRAIT_CENTRES:
        kinds += ["mirrored", "reversed", "portrait"]
    if name in STILLS:
        kinds.append("panned")
    return kinds


@cache
def duration_ms(path: Path) -> int:
    with av.open(path) as container:
        return round((container.duration or 0) * 1000 / av.time_base)
