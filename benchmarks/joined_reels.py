"""The timing alone, as if every cue got a line, on reels joined from training clips.

Tune on these, so that the test reels stay unseen.
"""

import argparse
import csv
import tempfile
from itertools import pairwise
from pathlib import Path

import av

from benchmarks.commentary import planned_lines, report_joins
from benchmarks.common import DATA
from commentary_studio.core.formats.sheet import write_sheet
from commentary_studio.core.media.reader import probe

_FRAMES_PER_SECOND = 3


def join_reel(table: Path, first_row: int, output: Path, clips: int = 10) -> list[int]:
    """Writes clips end to end, and returns the times of the joins."""
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[first_row : first_row + clips]
    starts, count = [], 0
    with av.open(output, "w") as reel:
        stream = reel.add_stream("libx264", _FRAMES_PER_SECOND, {"preset": "veryfast"}, width=298, height=224)
        for row in rows:
            starts.append(round(count * 1000 / _FRAMES_PER_SECOND))
            with av.open(table.parent / row["video"]) as clip:
                for decoded in clip.decode(video=0):
                    reel.mux(stream.encode(av.VideoFrame.from_ndarray(decoded.to_ndarray(format="rgb24"))))
                    count += 1
        reel.mux(stream.encode())
    return starts[1:]


def write_reel_table(table: Path, folder: Path, clips: int = 10) -> Path:
    """Joins all of a table's clips into reels, and writes the video table of those."""
    with table.open(encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["video", "start", "end", "text"]]
    for first in range(0, len(texts), clips):
        reel = folder / f"{table.stem}{first // clips:02}.mp4"
        edges = [0, *join_reel(table, first, reel, clips), probe(reel).duration_ms]
        rows += [
            [reel.name, a / 1000, b / 1000, text] for (a, b), text in zip(pairwise(edges), texts[first:], strict=False)
        ]
    (output := folder / table.name).write_text(write_sheet(rows), encoding="utf-8")
    return output


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    reels = []
    with tempfile.TemporaryDirectory() as folder:
        for first_row in range(100, 160, 10):
            joins = join_reel(DATA / "clips" / "train.csv", first_row, path := Path(folder, "reel.mp4"))
            reels.append((planned_lines(path), joins))
    report_joins(reels)


if __name__ == "__main__":
    main()
