"""Events with known times, the words that name them, and which lines do."""

import csv
import re
from dataclasses import dataclass
from functools import cache

from benchmarks.common import DATA
from benchmarks.truth.results import Line
from benchmarks.truth.videos import EXCERPT_MS, ONE_BY_ONE, Case

TOLERANCE_MS = 2000
# Model-labelled, in the video of people who come in one by one.
ENTRANCES_MS = (6000, 23_000, 50_000, 75_000, 92_000, 124_000)
EXCERPT_EXITS_MS = (19_500, 44_500)


def _phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(patterns)})\b", re.IGNORECASE)


_GOES = r"(go(es|ing)?|(walk|head|wander)(s|ing)?|(com|mov)(e|es|ing)|step(s|ping)?|run(s|ning)?)"
_PICTURE = r"(the )?(view|sight|shot|frame|picture|room|scene)"
FALL = _phrases(
    r"(fall(s|ing|en)?|fell)(?! (asleep|silent|still|quiet))",
    r"(collaps|toppl|tumbl|crumpl)(e|es|ed|ing)",
    r"(keels?|trips?) over",
)
ENTRANCE = _phrases(
    r"(re-?)?enter(s|ing)?",
    r"(re)?appear(s|ing)?(?! to\b)",
    r"arriv(e|es|ing)",
    r"returns?(?! to (?!the room))",
    r"com(e|es|ing) (back|in(?! front))",
    rf"{_GOES} (back )?into {_PICTURE}",
    rf"{_GOES} (back )?in(?! (a|an|the|front|circles|place)\b)",  # Not "walks in a room".
)
EXIT = _phrases(
    r"leav(e|es|ing)",
    r"(exit|disappear|depart)(s|ing)?",
    r"(has|have) (left|gone)",
    r"(is|are) gone",
    rf"{_GOES} (back )?(out|off|away)",
)
MOVEMENT = _phrases(
    r"(walk|approach|cross|bend|crouch|kneel)(s|es|ing)?",
    r"run(s|ning)?",
    r"stops?",
    rf"{_GOES} (to|towards?|across|closer|past|left|right)",
    r"(sit(s|ting)?|lies?|lying) down",  # "Sits on a chair" is a state, and can be true of a still.
    r"takes? a seat",
    r"(stand(s|ing)?|get(s|ting)?|sits?|straightens?) up",
)
_SIDE = _phrases(r"(?<!has )(?<!have )(?<!is )left", r"right(?! (away|now|back|after|next|behind|beside)\b)")
_OPPOSITE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Fall:
    """From the start of a fall to the end of lying there."""

    start_ms: int
    end_ms: int


@cache
def _labelled_falls() -> dict[str, list[Fall]]:
    falls: dict[str, list[Fall]] = {ONE_BY_ONE: []}
    with (DATA / "unedited" / "events.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            of_video = falls.setdefault(row["video"].removesuffix(".mp4"), [])
            if row["state"] == "falling":
                of_video.append(Fall(round(float(row["start"]) * 1000), round(float(row["end"]) * 1000)))
    return falls


def known_falls(case: Case) -> list[Fall] | None:
    """The falls in a video or a copy, or None where nobody has labelled them."""
    if case.kind in ("reversed", "panned"):
        return []
    return _labelled_falls().get(case.original)


def known_entrances(case: Case) -> list[int]:
    if case.original != ONE_BY_ONE or case.kind == "panned":
        return []
    if case.kind == "reversed":
        return [EXCERPT_MS - time for time in EXCERPT_EXITS_MS]
    return [time for time in ENTRANCES_MS if case.kind == "original" or time < EXCERPT_MS]


def known_exits(case: Case) -> list[int]:
    """The entrances of a reversed copy's original, which the copy shows as exits."""
    if case.original != ONE_BY_ONE or case.kind != "reversed":
        return []
    return [EXCERPT_MS - time for time in ENTRANCES_MS if time < EXCERPT_MS]


def is_named(time_ms: int, words: re.Pattern[str], lines: list[Line]) -> bool:
    return any(abs(line.start_ms - time_ms) <= TOLERANCE_MS and words.search(line.text) for line in lines)


def false_falls(lines: list[Line], falls: list[Fall]) -> list[Line]:
    """Lines that name a fall and are nowhere near one. A late line about a real fall is a miss, and not false."""
    return [line for line in lines if FALL.search(line.text) and not any(_is_near(line, fall) for fall in falls)]


def _is_near(line: Line, fall: Fall) -> bool:
    return line.end_ms >= fall.start_ms - TOLERANCE_MS and line.start_ms <= fall.end_ms + TOLERANCE_MS


def names_event(line: Line) -> bool:
    return any(words.search(line.text) for words in (FALL, ENTRANCE, EXIT, MOVEMENT))


def sides(line: Line) -> list[str]:
    return [match.group().lower() for match in _SIDE.finditer(line.text)]


def sides_swap(line: Line, mirrored: list[Line]) -> bool | None:
    """Whether the mirrored copy's line at the same time starts with the other side. None if it names no side."""
    near = [other for other in mirrored if sides(other) and abs(other.start_ms - line.start_ms) <= TOLERANCE_MS]
    if not near:
        return None
    nearest = min(near, key=lambda other: abs(other.start_ms - line.start_ms))
    return sides(nearest)[0] == _OPPOSITE[sides(line)[0]]
