"""A timing model trained on reels joined from training clips, against simple rules, on the three test reels."""

import argparse
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import commentary_studio
from benchmarks.common import DATA
from benchmarks.joined_reels import write_reel_table
from commentary_studio.core.evaluation.metrics.timing import spans_of, timing_scores
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.features.series import read_series
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.timing.learned import LearnedTiming


def even_spans(duration_ms: int) -> list[tuple[int, int]]:
    return list(pairwise([*range(0, duration_ms, 15_000), duration_ms]))


def cut_spans(path: Path) -> list[tuple[int, int]]:
    """Between the largest changes of colour histogram, 9 s apart at the least, since no clip is under 10 s."""
    with VideoReader(path) as reader:
        times = range(0, reader.info.duration_ms, 333)
        counts = [cv2.calcHist([reader.picture_at(ms)], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel() for ms in times]
        changes, cuts = np.abs(np.diff(counts, axis=0)).sum(1) / (2 * counts[0].sum()), [0, reader.info.duration_ms]
    for index in np.argsort(-changes):
        if changes[index] > 0.3 and all(abs(times[index + 1] - cut) >= 9000 for cut in cuts):
            cuts.append(times[index + 1])
    return list(pairwise(sorted(cuts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="It is trained if it does not exist.")
    run, device = parser.parse_args().run, choose_device("auto")
    if not run.exists():
        data, valid = (
            write_reel_table(DATA / f"clips/{own}.csv", run.with_name("reels")) for own in ("train", "valid")
        )
        commentary_studio.train("timing", data, run, valid=valid)
    model, reels = LearnedTiming.load(run, device), sorted((DATA / "reels").glob("*.mp4"))
    series = [read_series(reel, None, device, lambda event: None) for reel in reels]
    wanted = [spans_of(commentary_studio.read(reel.with_suffix(".srt"))[0].tracks[0]) for reel in reels]
    systems = {"even 15 s": [even_spans(int(spans[-1, 1])) for spans in wanted], "cuts": list(map(cut_spans, reels))}
    systems |= {
        output: [model.find(each, output) for each in series] for output in ("proposals", "pointer", "resolved")
    }
    for name, found in systems.items():
        pairs = [(np.array(own, float), [spans]) for own, spans in zip(found, wanted, strict=True)]
        scores = {score.name: score.value for score in timing_scores(pairs)}
        print(f"{name}: F1 {scores['f1']:.1f}, {scores['segments']:.1f} segments, overlap {scores['overlap']:.2f} s")


if __name__ == "__main__":
    main()
