"""The timing model where boundaries are not cuts: ActivityNet's real spans, over weak and noisy synthetic features.

`python -m benchmarks.weak_timing FOLDER [--preset NAME]` writes the case into FOLDER once, trains, and scores.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

import commentary_studio
from benchmarks.common import DATA
from commentary_studio.core.evaluation.metrics.timing import spans_of, timing_scores
from commentary_studio.core.runs.config import parse_settings
from commentary_studio.models.features.series import read_series
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.timing.fixed import best_fixed_rule
from commentary_studio.models.timing.learned import LearnedTiming

_SIZES = {"train": 900, "valid": 150, "test": 400}
_SECONDS = 30
_SHARES = (0.1, 0.4)  # Of its video. Longer spans are left out, so that most of the time is unmarked.
_DIMENSION = 512
_ACTIONS = 40
# The lengths of a frame's parts. As with CLIP, most of it is common to all frames, or to all of its video.
_COMMON = 1.0
_SCENE = 0.7
_DRIFT = 0.35
_NOISE = 0.3
_ACTION = 0.06


def _spans_by_video() -> list[np.ndarray]:
    """One to three of each video's spans, from both of its annotators, so that some overlap."""
    files = [json.loads((DATA / f"activitynet/val_{number}.json").read_text()) for number in (1, 2)]
    dice = np.random.default_rng(0)
    videos = []
    for key in sorted(files[0].keys() & files[1].keys()):
        shares = np.array(
            [np.array(span) / file[key]["duration"] for file in files for span in file[key]["timestamps"]]
        )
        lengths = np.diff(shares)[:, 0]
        usable = shares[(_SHARES[0] <= lengths) & (lengths <= _SHARES[1]) & (shares[:, 1] <= 1)]
        if len(usable):
            videos.append(_SECONDS * dice.permutation(usable)[: dice.choice((1, 2, 2, 3))])
    return videos


def _features(spans: np.ndarray, common: np.ndarray, actions: np.ndarray, dice: np.random.Generator) -> np.ndarray:
    """An action fades in and out over 3 s, and something like one also happens outside the spans."""

    def noise(*shape: int) -> np.ndarray:
        return dice.normal(size=(*shape, _DIMENSION)) / _DIMENSION**0.5

    seconds = np.arange(_SECONDS) + 0.5
    drift = noise(_SECONDS).cumsum(0) / _SECONDS**0.5
    frames = _COMMON * common + _SCENE * noise() + 2 * _DRIFT * (drift - drift.mean(0)) + _NOISE * noise(_SECONDS)
    unmarked = dice.uniform(0, _SECONDS - 8) + np.array([0, 8])
    for (start, end), strength in (*((span, dice.uniform(0.3, 1.7)) for span in spans), (unmarked, dice.uniform(0, 1))):
        presence = np.interp(seconds, (start - 1.5, start + 1.5, end - 1.5, end + 1.5), (0, 1, 1, 0))
        frames += _ACTION * strength * presence[:, None] * actions[dice.integers(_ACTIONS)]
    return (frames / np.linalg.norm(frames, axis=1, keepdims=True)).astype(np.float32)


def write_case(folder: Path, sizes: dict[str, int] = _SIZES) -> None:
    folder.mkdir(parents=True)
    dice = np.random.default_rng(1)
    common, activity, *own = dice.normal(size=(2 + _ACTIONS, _DIMENSION)) / _DIMENSION**0.5
    actions = 0.6 * activity + 0.8 * np.array(own)
    videos = iter(_spans_by_video())
    for split, count in sizes.items():
        rows = ["video,start,end,text"]
        for number, spans in zip(range(count), videos, strict=False):
            np.save(folder / f"{split}{number}.npy", _features(spans, common, actions, dice))
            rows += [f"{split}{number}.npy,{start:.2f},{end:.2f},a span" for start, end in spans]
        (folder / f"{split}.csv").write_text("\n".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset")
    parser.add_argument("--settings", default="", help="As TOML.")
    parser.add_argument("--split", default="test", help="Give valid while tuning.")
    arguments = parser.parse_args()
    folder = arguments.folder
    if not folder.exists():
        write_case(folder)
    device = choose_device("cpu")
    with tempfile.TemporaryDirectory() as scratch:
        began = time.monotonic()
        run = commentary_studio.train(
            "timing",
            folder / "train.csv",
            Path(scratch, "run"),
            valid=folder / "valid.csv",
            preset=arguments.preset,
            settings=parse_settings(arguments.settings) | {"feature_fps": 1},
        )
        print(f"Trained in {(time.monotonic() - began) / 60:.1f} minutes.")
        model = LearnedTiming.load(Path(run), device)
    train, test = (
        {video.name: spans_of(video.tracks[0]) for video in commentary_studio.read(folder / f"{split}.csv")}
        for split in ("train", arguments.split)
    )
    timed = [(1000 * _SECONDS, spans) for spans in train.values()]
    rule = best_fixed_rule(timed)
    crowded = best_fixed_rule(timed, excess=10)
    series = [read_series(folder / name, 1, device, lambda event: None) for name in test]
    systems = {
        "The true spans": list(test.values()),
        f"Fixed spans, {rule}": [rule.spans(1000 * _SECONDS) for _ in test],
        "Fixed spans, however many": [crowded.spans(1000 * _SECONDS) for _ in test],
    }
    for output in ("proposals", "pointer", "resolved"):
        systems[output] = [np.array(model.find(own, output), float).reshape(-1, 2) for own in series]
    for name, found in systems.items():
        pairs = [(spans, [wanted]) for spans, wanted in zip(found, test.values(), strict=True)]
        scores = {score.name: score.value for score in timing_scores(pairs)}
        print(f"{name}: F1 {scores['f1']:.1f}, {scores['segments']:.2f} spans a video")


if __name__ == "__main__":
    main()
