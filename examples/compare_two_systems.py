"""From a folder of videos to a table of two systems, with 95% intervals.

    python examples/compare_two_systems.py VIDEOS [MODEL]

Each video in VIDEOS has its reference beside it, as an SRT file of the same name. One system is the studio's MODEL, and
the other is the function `by_brightness`, which stands for a model of your own.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import commentary_studio as studio


def by_brightness(frames: list[np.ndarray], previous: list[str]) -> str:
    light = "bright" if np.mean(frames) > 110 else "dark"
    return f"{'Now the' if previous else 'The'} scene is {light}."


def main(folder: str, model: str = "auto") -> None:
    models = {"brightness": by_brightness, "studio": model}
    systems: dict[str, list[studio.Video]] = {name: [] for name in models}
    references = []
    for file in sorted(Path(folder).glob("*.mp4")):
        [reference] = studio.read(file.with_suffix(".srt"))
        references.append(reference)
        spans = [(line.start_ms, line.end_ms) for line in reference.tracks[0].utterances]
        for name, own in models.items():
            track = studio.generate(file, spans_ms=spans, utterance_model=own)
            systems[name].append(replace(reference, tracks=(track,)))

    for row in studio.compare(systems, references, metrics=["rouge_l", "cider", "repetition"]):
        difference = with_interval(row["difference"], row["difference_low"], row["difference_high"])
        print(
            f"{row['system']:12}{row['metric']:12}{with_interval(row['value'], row['low'], row['high']):28}{difference}"
        )


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1f}" if low is None else f"{value:.1f} [{low:.1f}, {high:.1f}]"


if __name__ == "__main__":
    main(*sys.argv[1:])
