"""When something happens in a video, judged from the picture alone.

Five frames a second are made grey and shrunk to 160 pixels wide, which averages sensor and coding noise away.
A second is active if any frame in it differs from the one before in more than a set share of its pixels.
A moving camera counts as activity.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from benchmarks.truth.results import Line
from benchmarks.truth.videos import CACHE

STEP_MS = 200
WIDTH = 160
NOISE_LEVELS = 12  # Of 255. In an empty room, hardly a pixel changes by more.
CHANGED_SHARE = 0.003  # About the area of a hand, on a person seen from head to foot.

Frame = tuple[int, NDArray[np.uint8]]


def active_seconds(video: Path) -> set[int]:
    cached = CACHE / f"{video.stem}.active-{STEP_MS}-{WIDTH}-{NOISE_LEVELS}-{CHANGED_SHARE}.json"
    if not cached.is_file():
        CACHE.mkdir(parents=True, exist_ok=True)
        cached.write_text(json.dumps(sorted(changing_seconds(_small_frames(video)))), encoding="utf-8")
    return set(json.loads(cached.read_text(encoding="utf-8")))


def changing_seconds(frames: Iterator[Frame]) -> set[int]:
    seconds = set()
    previous = None
    for time_ms, picture in frames:
        current = picture.astype(np.int16)
        if previous is not None and np.mean(np.abs(current - previous) > NOISE_LEVELS) > CHANGED_SHARE:
            seconds.add(time_ms // 1000)
        previous = current
    return seconds


def _small_frames(video: Path) -> Iterator[Frame]:
    due_ms = 0
    with av.open(video) as container:
        for frame in container.decode(video=0):
            time_ms = round(frame.time * 1000)
            if time_ms >= due_ms:
                height = WIDTH * frame.height // frame.width
                yield time_ms, frame.to_ndarray(width=WIDTH, height=height, format="gray", interpolation="AREA")
                due_ms += STEP_MS


def active_ms(seconds: set[int], length_ms: int) -> int:
    """How long the active seconds last. The last second of a video is a short one."""
    return sum(max(0, min(1000, length_ms - second * 1000)) for second in seconds)


def starts_while_active(line: Line, seconds: set[int]) -> bool:
    """A line may also start in the second after an active one, to tell what has just happened."""
    second = line.start_ms // 1000
    return second in seconds or second - 1 in seconds
