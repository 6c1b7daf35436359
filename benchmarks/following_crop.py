"""How often a vertical crop holds a video's subject, and how far it pans to do so.

`following_crop.json` has a time in milliseconds and the subject's left and right edges for up to eight frames of each
video's first 30 s. They are model-labelled: DETR found the boxes, and a vision model chose the subject among them.
Most subjects were filmed near the middle, so each video is also tried with its left side cut off, and with its right.

The method was tuned on one half of the videos, and some rooms appear in both halves. Team play and close-ups of hands
have no single subject, and are left out.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from commentary_studio.core.export.reframing import CropPath, crop_share
from commentary_studio.core.media.reader import Picture, VideoReader

_WATCHED_MS = 30_000
_VIEWS = {"as filmed": [(0.0, 1.0)], "one side cut off": [(0.0, 0.7), (0.3, 1.0)]}
_NEARLY_ALL = 0.9  # Of as much of the subject as a crop can hold.
_STEP_MS = 40
_JUMP = 0.2  # In crop widths. No pan goes so far in a step, so it is a cut.


class _PartReader(VideoReader):
    """Shows only what lies between two shares of the picture's width."""

    def __init__(self, path: Path, left: float, right: float) -> None:
        super().__init__(path)
        self._left, self._part = left, right - left
        self.info = replace(self.info, width=round(self.info.width * self._part))

    def picture_at(self, time_ms: int, size: tuple[int, int] | None = None) -> Picture | None:
        width, height = size or (self.info.width, self.info.height)
        whole_width = round(width / self._part)
        picture = super().picture_at(time_ms, (whole_width, height))
        start = min(round(self._left * whole_width), whole_width - width)
        return None if picture is None else picture[:, start : start + width].copy()


def _score(
    centre_at: Callable[[int], float], share: float, end_ms: int, boxes: Sequence[Sequence[float]]
) -> Counter[str]:
    counts = Counter(frames=len(boxes), ms=end_ms)
    for time_ms, left, right in boxes:
        centre = centre_at(int(time_ms))
        held = min(right, centre + share / 2) - max(left, centre - share / 2)
        counts["most"] += held > min(right - left, 1.5 * share) / 2
        counts["all"] += held > _NEARLY_ALL * min(right - left, share)
    steps = np.abs(np.diff([centre_at(time_ms) for time_ms in range(0, end_ms, _STEP_MS)])) / share
    counts["thousandths panned"] = round(1000 * steps[steps < _JUMP].sum())
    return counts


def _measure(name: str, boxes: Sequence[Sequence[float]], left: float, right: float) -> dict[str, Counter[str]]:
    in_view = [
        (time_ms, *np.interp(edges, (left, right), (0, 1)).tolist())
        for time_ms, *edges in boxes
        if left < sum(edges) / 2 < right
    ]
    with _PartReader(DATA / name, left, right) as reader:
        share, end_ms = crop_share((reader.info.width, reader.info.height)), min(reader.info.duration_ms, _WATCHED_MS)
        began = time.process_time()
        path = CropPath(reader, [(0, end_ms)], share, lambda _: None)
    cost = Counter(work_ms=round(1000 * (time.process_time() - began)))
    return {
        "following": _score(path.centre_at, share, end_ms, in_view) + cost,
        "centre": _score(lambda _: 0.5, share, end_ms, in_view),
    }


def main() -> None:
    for half, videos in json.loads(Path(__file__).with_suffix(".json").read_text()).items():
        for view, parts in _VIEWS.items():
            results = [_measure(name, boxes, *part) for name, boxes in videos.items() for part in parts]
            for crop in results[0]:
                total = sum((result[crop] for result in results), Counter[str]())
                print(
                    f"{half}, {view}, {crop} crop: of {total['frames']} frames, {total['most']} hold most of the "
                    f"subject and {total['all']} nearly all. In a minute of video it pans "
                    f"{60 * total['thousandths panned'] / total['ms']:.1f} crop widths, "
                    f"and takes {60 * total['work_ms'] / total['ms']:.1f} s of processor time."
                )


if __name__ == "__main__":
    main()
