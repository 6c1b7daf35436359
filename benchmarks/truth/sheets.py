"""Draws a contact sheet for each line, with nothing on it that tells which version wrote the line."""

import shutil
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks.truth.copies import ensure_video
from benchmarks.truth.results import Line
from benchmarks.truth.verdicts import write_todo
from benchmarks.truth.videos import Case, duration_ms
from commentary_studio.core.media.reader import Picture, VideoReader

WIDTH = 1200  # Wider pictures are shrunk before a model sees them.
MARGIN_MS = 1000
FRAMES = 9
GAP = 4
LABEL_HEIGHT = 24
INSIDE_COLOUR = "#0a7d24"
OUTSIDE_COLOUR = "#666666"


@dataclass(frozen=True)
class Frame:
    time_ms: int
    picture: Image.Image


def write_sheets(lines: dict[Line, Case], folder: Path) -> int:
    """Writes the sheets, the file to fill in and the rule to fill it in by. Returns the number of sheets."""
    folder.mkdir(parents=True, exist_ok=True)
    unique = {line.key: line for line in lines}
    shuffled = [unique[key] for key in sorted(unique)]  # The keys are hashes.
    by_case = defaultdict(list)
    for line in shuffled:
        by_case[lines[line]].append(line)
    for case, of_case in by_case.items():
        _write_for_video(ensure_video(case), of_case, folder)
    write_todo(shuffled, folder)
    shutil.copyfile(Path(__file__).with_name("instructions.txt"), folder / "INSTRUCTIONS.txt")
    return len(shuffled)


def frame_times(line: Line, length_ms: int) -> list[int]:
    first = max(0, line.start_ms - MARGIN_MS)
    last = min(length_ms, line.end_ms + MARGIN_MS)
    return [first + (last - first) * index // (FRAMES - 1) for index in range(FRAMES)]


def _write_for_video(video: Path, lines: list[Line], folder: Path) -> None:
    times = {line: frame_times(line, duration_ms(video)) for line in lines}
    frames = read_frames(video, {time for of_line in times.values() for time in of_line})
    for line in lines:
        sheet = _draw_sheet(line, [frames[time] for time in times[line]])
        sheet.save(folder / f"{line.key}.png", compress_level=1)


def read_frames(video: Path, times_ms: set[int], columns: int = 3) -> dict[int, Frame]:
    """The frame on show at each time, sized for a sheet of so many columns."""
    with VideoReader(video) as reader:
        last_ms = reader.info.duration_ms - 1
        pictures = {time: reader.picture_at(min(time, last_ms)) for time in sorted(times_ms)}
    return {time: _to_tile(time, picture, columns) for time, picture in pictures.items() if picture is not None}


def _to_tile(time_ms: int, picture: Picture, columns: int) -> Frame:
    shape = picture.shape[1] / picture.shape[0]
    width = WIDTH // (columns if shape >= 1 else columns + 2) - GAP
    return Frame(time_ms, Image.fromarray(picture).resize((width, round(width / shape)), Image.Resampling.LANCZOS))


def _draw_sheet(line: Line, frames: list[Frame]) -> Image.Image:
    heading = _draw_heading(line)
    tiles = [draw_tile(frame, inside=line.start_ms <= frame.time_ms <= line.end_ms) for frame in frames]
    width, height = tiles[0].size
    columns = WIDTH // width
    rows = -(-len(tiles) // columns)
    sheet = Image.new("RGB", (WIDTH, heading.height + rows * height), "white")
    sheet.paste(heading)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        sheet.paste(tile, (column * width, heading.height + row * height))
    return sheet


def _draw_heading(line: Line) -> Image.Image:
    earlier = " / ".join(line.earlier) or "none"
    paragraphs = [
        (f"Sheet {line.key}. Earlier lines, for context only: {earlier}", 16, OUTSIDE_COLOUR),
        (f"{line.start_ms / 1000:.1f} to {line.end_ms / 1000:.1f} s:  {line.text}", 26, "black"),
    ]
    rows = []
    for text, size, colour in paragraphs:
        characters = round(1.85 * WIDTH / size)  # A character is about half as wide as the font is high.
        rows += [(row, size, colour) for row in textwrap.wrap(text, characters)]
    heading = Image.new("RGB", (WIDTH, sum(size + 2 * GAP for _, size, _ in rows) + 3 * GAP), "white")
    top = GAP
    for row, size, colour in rows:
        ImageDraw.Draw(heading).text((GAP, top), row, colour, ImageFont.load_default(size))
        top += size + 2 * GAP
    return heading


def draw_tile(frame: Frame, *, inside: bool | None = None) -> Image.Image:
    width, height = frame.picture.size
    tile = Image.new("RGB", (width + GAP, LABEL_HEIGHT + height + GAP), "white")
    draw = ImageDraw.Draw(tile)
    draw.rectangle((0, 0, width - 1, LABEL_HEIGHT), INSIDE_COLOUR if inside else OUTSIDE_COLOUR)
    label = f"{frame.time_ms / 1000:.1f} s   { {True: 'in the span', False: 'outside', None: ''}[inside] }"
    draw.text((GAP, 1), label, "white", ImageFont.load_default(18))
    tile.paste(frame.picture, (0, LABEL_HEIGHT))
    return tile
