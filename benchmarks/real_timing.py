"""The timing model against the best fixed spans, on CLIP features of home videos and people's spans (Charades-STA).

EMBEDDINGS is `results/charades_sta_full_test_clip/embeddings` of github.com/some-1-else/video-moment-retrieval at
488fdf26, and ANNOTATIONS is `data/dataset/charades/charades_sta_test.txt` of github.com/26hzhang/VSLNet. Runs are
trained in FOLDER, and one that is there already is used again.

Fixed spans are shares of the video, or times from its start or its end. They are fitted on the training videos and
chosen on the validation videos. The split is by video, so one home may be on both sides. The test videos were scored
once before the rule that picks the epoch was changed, so they are not wholly blind.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import commentary_studio
from commentary_studio.core.evaluation.metrics.scores import Measure, Score, paired_difference
from commentary_studio.core.evaluation.metrics.timing import THRESHOLDS, overlaps, reaches, timing_scores, tiou
from commentary_studio.models.features.series import IMPORTED, Series
from commentary_studio.models.timing.density import overlapping_spans
from commentary_studio.models.timing.fixed import best_fixed_rule
from commentary_studio.models.timing.learned import DensityTiming, LearnedTiming, Output

# Of the videos in the order of their names, which are random codes. It was fixed before any experiment.
_SPLITS = {"train": slice(0, 584), "valid": slice(584, 734), "test": slice(734, 1034)}
_MOST_SPANS = 8
_SHARES = np.array(list(combinations(np.arange(41) / 40, 2)))
_TIMES_MS = 1000.0 * np.array([(start, end) for start, end in combinations(range(41), 2) if end - start <= 20])


class Clip(NamedTuple):
    name: str
    features: np.ndarray
    length_ms: float
    spans: np.ndarray  # Rows of start and end, in milliseconds.


Placer = Callable[[Clip], np.ndarray]

# Every fixed span that a rule may use, as it falls in a clip. One that lies outside the clip has no length.
_FAMILIES: dict[str, Placer] = {
    "shares of the video": lambda clip: _SHARES * clip.length_ms,
    "times from the start": lambda clip: _TIMES_MS.clip(0, clip.length_ms),
    "times from the end": lambda clip: (clip.length_ms - _TIMES_MS[:, ::-1]).clip(0),
}


def read_clips(embeddings: Path, annotations: Path) -> dict[str, list[Clip]]:
    """Each split's videos, with their distinct spans."""
    spans = defaultdict(list)
    for row in annotations.read_text().splitlines():
        name, start, end = row.partition("##")[0].split()
        spans[name].append((float(start), float(end)))

    def read(file: Path) -> Clip:
        name = file.name.partition("__")[0]
        with np.load(file, allow_pickle=False) as arrays:
            seconds = json.loads(str(arrays["metadata_json"]))["duration"]
            within = np.unique(np.minimum(spans[name], seconds), axis=0)  # One span often has several sentences.
            return Clip(name, arrays["image_embeddings"], 1000 * seconds, _with_length((1000 * within).round()))

    files = sorted(embeddings.glob("*.npz"))
    if len(files) < _SPLITS["test"].stop:
        raise SystemExit(f"{embeddings}: has {len(files)} .npz files, and {_SPLITS['test'].stop} are needed")
    return {split: list(map(read, files[part])) for split, part in _SPLITS.items()}


def _with_length(spans: np.ndarray) -> np.ndarray:
    return spans[spans[:, 0] < spans[:, 1]]


def score(placers: list[Placer], clips: list[Clip]) -> tuple[Score, str]:
    """F1, with each video's precision and recall averaged over the placers; and the figures in words."""
    found = [timing_scores([(place(clip), [clip.spans]) for clip in clips], range(len(clips))) for place in placers]
    f1s = [scores[0] for scores in found]
    measure = Measure(np.mean([f1.measure.counts for f1 in f1s], 0), f1s[0].measure.reduce)
    count = np.mean([each.value for scores in found for each in scores if each.name == "segments"])
    seeds = f" ({', '.join(f'{f1.value:.1f}' for f1 in f1s)})" if len(f1s) > 1 else ""
    return replace(f1s[0], value=measure.value, measure=measure), f"F1 {measure.value:.1f}{seeds}, {count:.2f} spans"


def search(pool: Placer, train: list[Clip], *, apart: bool) -> list[list[int]]:
    """The best set of each size from a pool of fixed spans. After a span is added, each is swapped until none gains."""
    # Each of these is (clip or line, span of the pool, threshold).
    hits = [reaches(tiou(clip.spans, pool(clip))[..., None], np.array(THRESHOLDS)) for clip in train]
    correct = np.array([own.any(0) for own in hits], np.float32)
    told = np.concatenate(hits)
    weights = np.concatenate([np.full(len(own), 1 / len(own)) for own in hits])
    present = np.array([np.diff(pool(clip))[:, 0] > 0 for clip in train], np.float32)
    longest = pool(max(train, key=lambda clip: clip.length_ms))

    def best_addition(chosen: list[int]) -> tuple[float, int]:
        counts = (present + present[:, chosen].sum(1, keepdims=True)).clip(1)[..., None]
        precision = ((correct + correct[:, chosen].sum(1, keepdims=True)) / counts).sum(0)
        recall = np.einsum("l,lst->st", weights, told | told[:, chosen].any(1, keepdims=True))
        f1 = (2 * precision * recall / (precision + recall).clip(1e-9)).mean(1)
        f1[overlaps(longest, longest[chosen]).any(1) if apart else chosen] = -1
        return float(f1.max()), int(f1.argmax())

    if apart:  # The best pair may hold neither span that is best alone, so each good span is tried as its first.
        firsts = np.argsort(-correct.sum((0, 2)))[:100].tolist()
        pair = max((*best_addition([first]), first) for first in firsts)[1:]
    sets: list[list[int]] = [[]]
    while len(sets) <= _MOST_SPANS and (added := best_addition(sets[-1]))[0] >= 0:
        chosen = list(pair) if apart and len(sets) == 2 else [*sets[-1], added[1]]
        best = -1.0
        unchanged = 0
        while unchanged < len(chosen):
            f1, index = best_addition(chosen[1:])
            unchanged = 0 if f1 > best + 1e-3 else unchanged + 1
            chosen, best = [*chosen[1:], index], max(best, f1)
        sets.append(chosen)
    return sets[1:]


def fixed_rules(train: list[Clip], valid: list[Clip]) -> dict[str, Placer]:
    """For each limit, the rule that is best on `valid`, of those fitted to `train`."""

    def rules(pools: dict[str, Placer], *, apart: bool) -> list[tuple[float, int, str, Placer]]:
        found = []
        for name, pool in pools.items():
            for chosen in search(pool, train, apart=apart):

                def place(clip: Clip, pool: Placer = pool, chosen: list[int] = chosen) -> np.ndarray:
                    return _with_length(pool(clip)[chosen])

                found.append((score([place], valid)[0].value, len(chosen), name, place))
        return found

    mixed = {"all three kinds": lambda clip: np.vstack([pool(clip) for pool in _FAMILIES.values()])}
    apart = rules(_FAMILIES, apart=True)
    free = apart + rules(_FAMILIES | mixed, apart=False)
    limits = {"with no overlaps": apart, "two at most": [rule for rule in free if rule[1] <= 2], "eight at most": free}
    best = {limit: max(found, key=lambda rule: rule[0]) for limit, found in limits.items()}
    return {f"Fixed, {limit} ({rule[2]})": rule[3] for limit, rule in best.items()}


def trained(clips: dict[str, list[Clip]], folder: Path, preset: str, seed: int) -> LearnedTiming:
    """Trains as a user would, with the preset's own settings."""
    run = folder / f"{preset}-{seed}"
    if not run.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for split in ("train", "valid"):
            rows = ["video,start,end,text"]
            for clip in clips[split]:
                np.save(folder / f"{clip.name}.npy", clip.features)
                rows += [f"{clip.name}.npy,{start},{end},a span" for start, end in clip.spans / 1000]
            (folder / f"{split}.csv").write_text("\n".join(rows))
        options = {"valid": folder / "valid.csv", "preset": preset, "settings": {"feature_fps": 1, "seed": seed}}
        commentary_studio.train("timing", folder / "train.csv", run, **options)
    return LearnedTiming.load(run, torch.device("cpu"))


def shuffled(clip: Clip) -> Clip:
    """The same frames in a random order, which keeps the scene and the length, and says nothing of when."""
    return clip._replace(features=np.random.default_rng(list(clip.name.encode())).permutation(clip.features))


def placer(model: LearnedTiming, output: Output = "resolved", change: Callable[[Clip], Clip] | None = None) -> Placer:
    def place(clip: Clip) -> np.ndarray:
        series = Series((change(clip) if change else clip).features, 1000, extractor=IMPORTED)
        return np.array(model.find(series, output), float).reshape(-1, 2)

    return place


def crowding(model: DensityTiming) -> Placer:
    """As many spans as the most crowded fixed rule has. No voice could say them, but F1 does not punish near copies."""

    def place(clip: Clip) -> np.ndarray:
        density = model.network.density(torch.tensor(clip.features))
        return 1000 * overlapping_spans(density, _MOST_SPANS, copies=True)[:, :2]

    return place


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("embeddings", "annotations", "folder"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--split", choices=_SPLITS, default="valid", help="Give test only to report.")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    clips = read_clips(arguments.embeddings, arguments.annotations)
    folder, seeds = arguments.folder, range(arguments.seeds)
    models = [trained(clips, folder / "real", "default", seed) for seed in seeds]
    blind_clips = {split: list(map(shuffled, part)) for split, part in clips.items()}
    blind = [trained(blind_clips, folder / "shuffled", "default", seed) for seed in seeds]
    pointer = trained(clips, folder / "real", "small", 0)
    rule = best_fixed_rule([(round(clip.length_ms), clip.spans) for clip in clips["train"]])
    fixed = {f"Fixed, as a run reports ({rule})": lambda clip: rule.spans(clip.length_ms)}
    fixed |= fixed_rules(clips["train"], clips["valid"])
    systems = {name: [place] for name, place in fixed.items()} | {
        "Default, on shuffled frames": [placer(model, change=shuffled) for model in blind],
        "The paper's method": [placer(pointer)],
        "The paper's method, with overlaps": [placer(pointer, "pointer")],
        "The paper's method, top proposals": [placer(pointer, "proposals")],
        "Default": [placer(model) for model in models],
        "Default, with overlaps": [placer(model, "pointer") for model in models],
        "Default, eight spans": [crowding(model) for model in models],
    }
    scores = {name: score(placers, clips[arguments.split]) for name, placers in systems.items()}
    for name, (_, figures) in scores.items():
        print(f"{name}: {figures}")
    pairs = [("Default", other) for other in (*fixed, "Default, on shuffled frames", "The paper's method")]
    for name, other in (*pairs, ("Default, eight spans", list(fixed)[-1])):
        gain = paired_difference(scores[other][0], scores[name][0])
        low, high = gain.interval
        print(f"{name}, less {other}: {gain.value:+.1f}, 95% interval {low:+.1f} to {high:+.1f}")
    for name in ("Default", "The paper's method, top proposals"):
        print(f"{name}, on its training videos: {score(systems[name], clips['train'])[1]}")


if __name__ == "__main__":
    main()
