"""Reels for tuning the timing, joined from the training clips so that the shared reels stay unseen."""

import csv
from pathlib import Path

import av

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
