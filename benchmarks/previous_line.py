"""Whether the utterance model uses the previous line, on synthetic sequences where nothing else tells the next.

Each line names the colour after the last line's, from a first colour drawn at random. The features are noise.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import run_cold

COLOURS = ("red", "green", "blue", "black", "white", "pink")
LINES = 6


def write_sequences(folder: Path, name: str, videos: int, seed: int) -> Path:
    dice, rows = np.random.default_rng(seed), ["video,start,end,text"]
    for video in range(videos):
        np.save(folder / f"{name}{video}.npy", dice.normal(size=(4 * LINES, 8)))
        first = dice.integers(len(COLOURS))
        rows += [
            f"{name}{video}.npy,{4 * n},{4 * n + 3},now the {COLOURS[(first + n) % len(COLOURS)]} one"
            for n in range(LINES)
        ]
    (table := folder / f"{name}.csv").write_text("\n".join(rows))
    return table


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train, valid, test = (
            write_sequences(folder, *part) for part in (("train", 40, 0), ("valid", 5, 1), ("test", 40, 2))
        )
        for previous in (1, 0):
            (folder / "settings.toml").write_text(
                f"previous_lines = {previous}\nepochs = 12\nwidth = 64\nlearning_rate = 2e-3"
            )
            run, data = folder / f"run{previous}", ("--data", train, "--valid", valid, "--feature-fps", 1)
            run_cold("train", "utterance", *data, "--config", folder / "settings.toml", "-o", run)
            for context in ("reference", "none") if previous else ("reference",):
                run_cold("predict", "utterance", test, "--model", run, "--context", context, "-o", folder / "made.csv")
                rows = [
                    row for row in csv.DictReader((folder / "made.csv").read_text().splitlines()) if row["start"] != "0"
                ]
                right = np.mean([row["prediction"] == row["text"] for row in rows])
                print(f"previous_lines = {previous}, --context {context}: {right:.0%} of {len(rows)} are right")


if __name__ == "__main__":
    main()
