"""Generates commentary for the test videos and reels, and reports its form, its timing and its cost.

A join is the cut between two clips of a reel. A line starts at a join if it starts between 0.5 s before the cut and
1.5 s after it, and runs across one if it goes on for over 1 s past it. The timing was tuned on `joined_reels`.
"""

import argparse
import re
import tempfile
from itertools import combinations, pairwise
from pathlib import Path
from statistics import mean

import commentary_studio
from benchmarks.common import DATA, run_cold
from commentary_studio import Utterance
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.pipeline.spans import event_spans
from commentary_studio.models.runtime.devices import choose_device

# Not "in" or "on", which can end a whole sentence: "She comes in."
_DANGLING = re.compile(r"\b(a|an|the|and|or|of|at|to|with|while|is|are|his|their)\W*$")


def words(line: Utterance) -> list[str]:
    return re.findall(r"[\w'-]+", line.text.lower())


def shared(one: Utterance, other: Utterance) -> float:
    first, second = set(words(one)), set(words(other))
    return len(first & second) / min(len(first), len(second))


def report_form(tracks: list[tuple[Utterance, ...]]) -> None:
    lines = [line for track in tracks for line in track]
    overlaps = sum(one.end_ms > other.start_ms for track in tracks for one, other in pairwise(track))
    near = [pair for track in tracks for pair in combinations(track, 2) if pair[1].start_ms - pair[0].end_ms <= 60_000]
    fastest = max(len(words(line)) * 1000 / (line.end_ms - line.start_ms) for line in lines)
    cut = sum(not line.text.endswith((".", "!")) or bool(_DANGLING.search(line.text)) for line in lines)
    print(f"{len(lines)} lines: {overlaps} overlaps, {cut} cut off, at most {fastest:.2f} words a second")
    print(f"Lines within a minute share at most {max((shared(*pair) for pair in near), default=0):.0%} of their words")


def report_joins(reels: list[tuple[tuple[Utterance, ...], list[int]]]) -> None:
    met = [any(-500 <= line.start_ms - join <= 1500 for line in lines) for lines, joins in reels for join in joins]
    across = [
        any(line.start_ms < join < line.end_ms - 1000 for join in joins) for lines, joins in reels for line in lines
    ]
    gaps = [mean(b.start_ms - a.start_ms for a, b in pairwise(lines)) / 1000 for lines, _ in reels if lines[1:]]
    print(f"A line starts at {sum(met)} of {len(met)} joins; {sum(across)} of {len(across)} lines run across one")
    print("Mean seconds between starts:", ", ".join(f"{gap:.1f}" for gap in gaps))


def planned_lines(path: Path) -> tuple[Utterance, ...]:
    """The timing alone, as if every look had found something to say."""
    with VideoReader(path) as reader:
        spans = event_spans(reader, 0.5, choose_device("auto"), lambda event: None)
    return tuple(Utterance(*span, "") for span in spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the commentary")
    parser.add_argument("--reels-only", action="store_true", help="leave out the other test videos")
    options = parser.parse_args()
    folder = options.keep or Path(tempfile.mkdtemp())
    reels = sorted(DATA.glob("reels/*.mp4"))
    others = [] if options.reels_only else sorted(DATA.glob("videos/*.mp4"))
    made = {}
    for path in [*reels, *others]:
        cost = run_cold("generate", path, "-o", folder / f"{path.stem}.json")
        [video] = commentary_studio.read(folder / f"{path.stem}.json")
        made[path] = lines = video.tracks[0].utterances
        covered = sum(line.end_ms - line.start_ms for line in lines) / video.duration_ms
        print(
            f"{path.name}: {len(lines)} lines cover {covered:.0%} of {video.duration_ms / 1000:.0f} s;",
            f"made in {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB",
            flush=True,
        )
    report_form(list(made.values()))
    clips = {path: commentary_studio.read(path.with_suffix(".srt"))[0].tracks[0] for path in reels}
    joins = {path: [clip.start_ms for clip in clips[path].utterances[1:]] for path in reels}
    report_joins([(made[path], joins[path]) for path in reels])
    print("If every look gave a line:")
    report_joins([(planned_lines(path), joins[path]) for path in reels])


if __name__ == "__main__":
    main()
