"""Tells a real soccer broadcast, and measures that against model-labelled events and verdicts.

    python -m benchmarks.real_broadcast join CLIPS FOLDER    # tuning.mp4 and held-out.mp4; it needs ffmpeg
    python -m benchmarks.real_broadcast tell FOLDER/held-out.mp4
    python -m benchmarks.real_broadcast sheets FOLDER/held-out.mp4    # draws the lines that have no verdict
    python -m benchmarks.real_broadcast label FOLDER/held-out.mp4     # takes in the verdicts on them
    python -m benchmarks.real_broadcast report FOLDER/held-out.mp4

CLIPS is train_data/video_clips/Germany_Brazil_7_1 of the repository Giasko0/UniSoccer. A labeller follows
instructions.txt with the sheets, and writes verdicts.csv beside them. `label` adds those to this folder's verdicts.csv.

The goals and replays of events.json were labelled without sight of any commentary. An uncertain replay is in slow
motion and has no wipe. One rule, which gives long replays and long spells at a goal a further line, was added after a
first run on the held-out part.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import commentary_studio
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.domain.actions import GOAL, actions_in, actions_track
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.scenes import REPLAY, scenes_of
from commentary_studio.core.media.reader import VideoReader, probe
from commentary_studio.core.sports.sport import BLANK, soccer

_PARTS = {"tuning": range(100, 156), "held-out": range(156, 196)}
_CLIP_SECONDS = 30  # The clips overlap, and each one's last 30 s are its own.
_GOAL_SECONDS = 5
_OFFSETS_MS = (-3000, -1000, 500, 2000, 3500, 5000)
_FRAME = (462, 260)
_LINES_ON_A_SHEET = 2
_VERDICTS = Path(__file__).with_name("verdicts.csv")
_SAME_LINE_MS = 500  # A verdict holds for the same words at nearly the same time.
_OF_LIVE_PLAY = ("attack", "chance", "goalmouth", "midfield", "corner", "free kick", "player down", "celebration")


def join(clips: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, numbers in _PARTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            for number in numbers:
                clip = clips / f"clip_{number}.mp4"
                start = max(0, probe(clip).duration_ms / 1000 - _CLIP_SECONDS)
                coding = "-c:v", "libx264", "-preset", "veryfast", "-crf", 20, "-g", 60, "-c:a", "pcm_s16le"
                _ffmpeg("-ss", start, "-i", clip, "-t", _CLIP_SECONDS, *coding, Path(scratch, f"{number}.mkv"))
            listing = Path(scratch, "list.txt")
            listing.write_text("".join(f"file {number}.mkv\nduration {_CLIP_SECONDS}\n" for number in numbers))
            _ffmpeg("-f", "concat", "-i", listing, "-c:v", "copy", "-c:a", "aac", folder / f"{name}.mp4")


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def tell(video: Path) -> None:
    """With the default settings. The studio's cache of frames must be empty for the time to count."""
    project = video.with_suffix(".commentary")
    project.unlink(missing_ok=True)
    began = time.perf_counter()
    command = own_command("generate", str(video), "--soccer", "--project", str(project))
    subprocess.run(command, check=True)
    seconds = time.perf_counter() - began
    print(f"{seconds:.0f} s, which is {1000 * seconds / probe(video).duration_ms:.2f} of the video's length")


def _lines_of(video: Path) -> tuple[Utterance, ...]:
    return commentary_studio.read(video.with_suffix(".commentary"))[0].tracks[-1].utterances


def _rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text("utf-8").splitlines()))


def _verdicts(video: Path) -> list[str | None]:
    """The stored verdict on each line, or None where it has none."""
    rows = [row for row in _rows(_VERDICTS) if row["part"] == video.stem]

    def is_on(row: dict[str, str], line: Utterance) -> bool:
        return row["text"] == line.text and abs(int(row["start_ms"]) - line.start_ms) <= _SAME_LINE_MS

    return [next((row["verdict"] for row in rows if is_on(row, line)), None) for line in _lines_of(video)]


def sheets(video: Path) -> None:
    folder = video.with_suffix(".sheets")
    folder.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("instructions.txt"), folder)
    lines = _lines_of(video)
    numbers = [number for number, verdict in enumerate(_verdicts(video)) if verdict is None]
    font = ImageFont.load_default(18)
    height = 2 * _FRAME[1] + 28
    with VideoReader(video) as reader:
        for first in range(0, len(numbers), _LINES_ON_A_SHEET):
            sheet = Image.new("RGB", (3 * _FRAME[0], _LINES_ON_A_SHEET * height))
            draw = ImageDraw.Draw(sheet)
            for row, number in enumerate(numbers[first : first + _LINES_ON_A_SHEET]):
                line = lines[number]
                text = line.text.replace("–", "-")
                draw.text((4, row * height + 4), f"{number}, at {line.start_ms / 1000:.1f} s: {text}", font=font)
                for index, offset_ms in enumerate(_OFFSETS_MS):
                    if (picture := reader.picture_at(line.start_ms + offset_ms, _FRAME)) is not None:
                        left, top = index % 3 * _FRAME[0], row * height + 28 + index // 3 * _FRAME[1]
                        sheet.paste(Image.fromarray(picture), (left, top))
                        draw.text((left + 4, top + _FRAME[1] - 22), f"{offset_ms / 1000:+.1f}", font=font)
            sheet.save(folder / f"{numbers[first]:03}.png")


def label(video: Path) -> None:
    lines, known = _lines_of(video), _verdicts(video)
    rows = []
    for row in _rows(video.with_suffix(".sheets") / "verdicts.csv"):
        if row["verdict"] not in ("true", "false", "unclear"):
            raise SystemExit(f"Line {row['number']}: the verdict {row['verdict']!r} is not true, false or unclear")
        if known[number := int(row["number"])] is None:
            rows.append([video.stem, lines[number].start_ms, lines[number].text, row["verdict"], row["reason"]])
    with _VERDICTS.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    print(f"{len(rows)} verdicts added")


def report(video: Path) -> None:
    [told] = commentary_studio.read(video.with_suffix(".commentary"))
    lines = _lines_of(video)
    length_ms = probe(video).duration_ms
    edges_ms = [(0, 0), *((line.start_ms, line.end_ms) for line in lines), (length_ms, length_ms)]
    print(f"Lines a minute: {60_000 * len(lines) / length_ms:.1f}")
    print(f"Longest silence: {max(after[0] - before[1] for before, after in pairwise(edges_ms)) / 1000:.0f} s")
    sentences = Counter(own for line in lines for own in re.split(r"(?<=[.!]) ", line.text))
    print(f"Most uses of a sentence: {max(sentences.values())}")
    print(f"Of {len(lines)} lines: {dict(Counter(verdict or 'no verdict' for verdict in _verdicts(video)))}")
    if video.stem == "held-out":
        events = json.loads(Path(__file__).with_name("events.json").read_text("utf-8"))
        goals = np.array([own.time_ms / 1000 for own in actions_in(actions_track(told)) if own.label == GOAL])
        errors = [round(float(min(abs(goals - own["second"]), default=np.inf)), 1) for own in events["goals"]]
        found = sum(error <= _GOAL_SECONDS for error in errors)
        print(f"Goals: {found} of {len(errors)}, off by {errors} s; {len(goals) - found} others")
        _report_replays(events["replays"], lines)
        seen = [own for own in scenes_of(actions_track(told)) if own.kind == REPLAY]
        spans = [(1000 * own["start"], 1000 * own["end"]) for own in events["replays"]]
        false = sum(not any(own.start_ms < last and first < own.end_ms for first, last in spans) for own in seen)
        print(f"Live play taken for a replay: {false}")


def _report_replays(replays: list[dict[str, float]], lines: tuple[Utterance, ...]) -> None:
    for title, own in (("sure", [own for own in replays if not own.get("uncertain")]), ("all", replays)):
        during = [
            [line for line in lines if each["start"] - 1 <= line.start_ms / 1000 < each["end"] - 0.5] for each in own
        ]
        called = sum(any(_is_from(line, (REPLAY,)) for line in each) for each in during)
        as_new = sum(any(_is_from(line, _OF_LIVE_PLAY) or "action" in line.details for line in each) for each in during)
        print(f"Replays, {title}: {called} of {len(own)} called as replays, and {as_new} as new play")


def _is_from(line: Utterance, families: tuple[str, ...]) -> bool:
    templates = (own for key, each in soccer().sentences.items() if key.startswith(families) for own in each)
    return any(re.fullmatch(".+".join(map(re.escape, BLANK.split(own)[::2])), line.text) for own in templates)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (join, tell, sheets, label, report)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        raise SystemExit(__doc__)
    commands[sys.argv[1]](*map(Path, sys.argv[2:]))
