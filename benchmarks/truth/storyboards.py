"""Draws a whole video as sheets of timed frames, under a name that does not give its content away."""

import hashlib
from pathlib import Path

from PIL import Image

from benchmarks.truth.sheets import WIDTH, draw_tile, read_frames
from benchmarks.truth.videos import Case, duration_ms

STEP_MS = 500
LONG_STEP_MS = 1000
LONG_MS = 45_000
ROWS = 5


def alias_of(case: Case) -> str:
    return hashlib.sha256(case.name.encode()).hexdigest()[:8]


def write_storyboard(case: Case, folder: Path) -> list[Path]:
    length_ms = duration_ms(case.path)
    times = range(0, length_ms, STEP_MS if length_ms <= LONG_MS else LONG_STEP_MS)
    frames = read_frames(case.path, set(times), columns=4)
    tiles = [draw_tile(frames[time]) for time in times]
    width, height = tiles[0].size
    columns = WIDTH // width
    count = columns * min(ROWS, WIDTH // height)
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for number, first in enumerate(range(0, len(tiles), count), 1):
        own = tiles[first : first + count]
        sheet = Image.new("RGB", (WIDTH, -(-len(own) // columns) * height), "white")
        for index, tile in enumerate(own):
            sheet.paste(tile, (index % columns * width, index // columns * height))
        files.append(folder / f"{alias_of(case)}-{number}.png")
        sheet.save(files[-1], compress_level=1)
    return files
