"""How much of each video's story is told, and which of two commentaries is preferred. The judges are models."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.truth.results import Line, Tracks, all_lines
from benchmarks.truth.storyboards import alias_of, write_storyboard
from benchmarks.truth.videos import Case, duration_ms
from commentary_studio.core.domain.commentary import count_words, words_that_fit

HERE = Path(__file__).parent
JUDGEMENTS_FILE = HERE / "judgements.json"
NEAR_MS = 2500


class Moment(msgspec.Struct):
    seconds: float
    what: str


class Story(msgspec.Struct):
    activity: str
    is_continuous: bool
    moments: list[Moment]


class Coverage(msgspec.Struct):
    names_activity: bool
    told_by: list[list[int]]  # For each moment, the numbers of the lines that tell it.


def read_stories() -> dict[str, Story]:
    return msgspec.json.decode((HERE / "moments.json").read_bytes(), type=dict[str, Story])


def read_judgements() -> dict[str, Any]:
    found: dict[str, Any] = json.loads(JUDGEMENTS_FILE.read_bytes()) if JUDGEMENTS_FILE.is_file() else {}
    return found


def write_coverage_tasks(tracks: Tracks, folder: Path) -> None:
    stories = read_stories()
    for case, lines in tracks.items():
        story = stories[case.name]
        moments = "\n".join(f"- {own.seconds:.1f} s: {own.what}" for own in story.moments)
        if lines:
            text = f"Activity: {story.activity}\n\nMoments:\n{moments}\n\nLines:\n{_numbered(lines)}\n"
            _write_task(_key(case, lines), text, folder, "instructions-coverage.txt")


def write_preference_tasks(first: Tracks, second: Tracks, folder: Path) -> None:
    """One order. The other is for another judge, in another folder."""
    for case, one, other in _pairs(first, second):
        sheets = " ".join(path.name for path in write_storyboard(case, folder))
        text = f"Sheets: {sheets}\n\nCommentary A:\n{_numbered(one)}\n\nCommentary B:\n{_numbered(other)}\n"
        _write_task(_key(case, one, other), text, folder, "instructions-preference.txt")


def merge_judgements(folder: Path) -> int:
    found = {path.stem: json.loads(path.read_bytes()) for path in folder.glob("*.json")}
    rows = (f"{json.dumps(key)}: {json.dumps(own)}" for key, own in sorted((read_judgements() | found).items()))
    JUDGEMENTS_FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
    return len(found)


def story_figures(tracks: Tracks) -> dict[str, str]:
    stories = read_stories()
    judgements = read_judgements()
    named = told = late = moments = judged = 0
    for case, lines in tracks.items():
        story = stories[case.name]
        if lines and _key(case, lines) not in judgements:
            continue
        judged += 1
        moments += len(story.moments)
        if lines:
            coverage = msgspec.convert(judgements[_key(case, lines)], Coverage)
            named += coverage.names_activity
            for moment, numbers in zip(story.moments, coverage.told_by, strict=True):
                is_near = any(abs(lines[own - 1].start_ms - 1000 * moment.seconds) <= NEAR_MS for own in numbers)
                told += is_near
                late += bool(numbers) and not is_near
    busy = {case: lines for case, lines in tracks.items() if stories[case.name].is_continuous}
    minutes = sum(duration_ms(case.path) for case in busy) / 60_000
    words = sum(count_words(line.text) for line in all_lines(busy))
    too_long = [own for own in all_lines(tracks) if count_words(own.text) > words_that_fit(own.end_ms - own.start_ms)]
    return {
        "Videos judged for their story": f"{judged} of {len(tracks)}",
        "Activities named": f"{named} of {judged}",
        "Key moments told within 2.5 s": f"{told} of {moments}",
        "Key moments told at another time": str(late),
        "Words a minute in continuous action": f"{words / minutes:.0f}" if minutes else "-",
        "Lines too long to say": str(len(too_long)),
    }


def preference_figures(first: Tracks, second: Tracks) -> dict[str, int]:
    """A commentary wins a video only if it is preferred in both orders."""
    judgements = read_judgements()
    counts = dict.fromkeys(("first", "second", "neither", "not judged"), 0)
    counts["the same lines"] = len(first.keys() & second.keys()) - len(list(_pairs(first, second)))
    for case, one, other in _pairs(first, second):
        choices = [judgements.get(_key(case, *pair), {}).get("better") for pair in ((one, other), (other, one))]
        winner = {("A", "B"): "first", ("B", "A"): "second"}.get((choices[0], choices[1]), "neither")
        counts["not judged" if None in choices else winner] += 1
    return counts


def _pairs(first: Tracks, second: Tracks) -> Iterator[tuple[Case, list[Line], list[Line]]]:
    return ((case, first[case], second[case]) for case in first if case in second and first[case] != second[case])


def _write_task(key: str, text: str, folder: Path, instructions: str) -> None:
    if key not in read_judgements():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{key}.txt").write_text(text, encoding="utf-8")
        shutil.copyfile(HERE / instructions, folder / "INSTRUCTIONS")


def _numbered(lines: list[Line]) -> str:
    return "\n".join(f"{n}. {own.start_ms / 1000:.1f} s: {own.text}" for n, own in enumerate(lines, 1)) or "(silence)"


def _key(case: Case, *tracks: list[Line]) -> str:
    return hashlib.sha256(json.dumps([alias_of(case), *map(_numbered, tracks)]).encode()).hexdigest()[:12]
