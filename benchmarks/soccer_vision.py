"""The visual path, on synthetic clips whose captions say which way the ball went. Nothing else in the data tells it."""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import run_cold
from commentary_studio.core.media.sample_match import draw_play

CLIP_SECONDS = 15


def write_clips(root: Path, name: str, count: int, seed: int) -> Path:
    """A match in SoccerNet's layout whose first half is `count` clips, each with a shot at its middle."""
    dice, game = np.random.default_rng(seed), f"synthetic/2000-2001/2000-01-01 - 12-00 {name} 0 - 0 Others"
    ways = dice.permutation(np.arange(count) % 2 * 2 - 1)
    starts = np.stack([dice.uniform(0.35, 0.65, count), dice.uniform(0.25, 0.75, count)], 1)
    moves = np.stack([ways * dice.uniform(0.2, 0.33, count), dice.uniform(-0.2, 0.2, count)], 1)

    def ball_at(seconds: float) -> tuple[float, float]:
        clip, at = divmod(seconds, CLIP_SECONDS)
        return tuple(starts[int(clip)] + moves[int(clip)] * np.clip((at - 7) / 3, 0, 1))

    draw_play(root / game / "1_224p.mkv", count * CLIP_SECONDS, ball_at, (398, 224), seed)
    texts = [f"[PLAYER] ([TEAM]) sends a shot to the {'left' if way < 0 else 'right'}." for way in ways]
    rows = [f"{game},1,{1000 * (CLIP_SECONDS * n + 7)},Shots off target,home,{text}" for n, text in enumerate(texts)]
    (table := root / f"{name}.csv").write_text("\n".join(["game,half,position,action,team,caption", *rows]))
    return table


def share_right(table: Path) -> float:
    rows = list(csv.DictReader(table.read_text().splitlines()))
    return float(np.mean([row["prediction"] == row["caption"] for row in rows]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs=3, default=[160, 32, 60], help="To train, validate and test on.")
    with tempfile.TemporaryDirectory() as name:
        root, counts = Path(name), zip(("Train", "Valid", "Test"), parser.parse_args().clips, strict=True)
        train, valid, test = (write_clips(root, part, count, seed) for seed, (part, count) in enumerate(counts, 10))
        for title, features in (("img, flow and vae", ""), ("no visual part", "features = []")):
            (root / "settings.toml").write_text(
                f"epochs = 14\npatience = 14\nbatch_size = 8\nfitting_frames = 300\nvae_epochs = 1\n{features}"
            )
            run, data = root / title, ("--data", train, "--valid", valid, "--soccernet", root)
            cost = run_cold(
                "train", "soccer", "--preset", "paper", *data, "--config", root / "settings.toml", "-o", run
            )
            run_cold("predict", "soccer", test, "--soccernet", root, "--model", run, "-o", root / "made.csv")
            print(f"{title}: {share_right(root / 'made.csv'):.0%} right; trained in {cost.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
