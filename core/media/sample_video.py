"""The demo's video: a short synthetic cartoon, drawn here so that nothing need be shipped or licensed."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from commentary_studio.core.base.files import replacing
from commentary_studio.core.base.folders import data_folder

SAMPLE_NAME = "Sample cartoon.mp4"

_WIDTH = 960
_HEIGHT = 540
_FRAMES_PER_SECOND = 20
Canvas = ImageDraw.ImageDraw
Scene = tuple[Callable[[Canvas, float], None], int]  # What draws a frame at a time from 0 to 1, and its seconds.


def sample_video() -> Path:
    path = data_folder() / SAMPLE_NAME
    if not path.is_file():
        draw_sample(path, SCENES)
    return path


def draw_sample(path: Path, scenes: Iterable[Scene]) -> None:
    with replacing(path) as temporary, av.open(str(temporary), "w") as container:
        stream = container.add_stream("libx264", _FRAMES_PER_SECOND, {"preset": "ultrafast", "g": "20"})
        stream.codec_context.width = _WIDTH
        stream.codec_context.height = _HEIGHT
        for scene, seconds in scenes:
            frames = seconds * _FRAMES_PER_SECOND
            for frame in range(frames):
                image = Image.new("RGB", (_WIDTH, _HEIGHT))
                scene(ImageDraw.Draw(image), frame / frames)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
        container.mux(stream.encode())


def _at(x: float, y: float, *offsets: float) -> list[tuple[float, float]]:
    """Points near (x, y). The offsets come in pairs, of a distance to the right and a distance down."""
    return [(x + right, y + down) for right, down in zip(offsets[::2], offsets[1::2], strict=True)]


def _band(canvas: Canvas, top: int, colour: str) -> None:
    """Fills the picture from `top` downwards."""
    canvas.rectangle((0, top, _WIDTH, _HEIGHT), colour)


def _sky(canvas: Canvas, time: float) -> None:
    _band(canvas, 0, "#8fd3ff")
    canvas.circle((830, 85), 48, "#ffd83d")
    for x, y in ((140, 90), (520, 130)):
        for right, down, radius in ((0, 0, 32), (40, -16, 42), (84, 0, 32), (42, 8, 30)):
            canvas.circle((x + right - 60 * time, y + down), radius, "white")


def _car(canvas: Canvas, time: float) -> None:
    _sky(canvas, time)
    _band(canvas, 320, "#62b84f")
    for tree in range(6):
        x = (tree * 230 - 900 * time) % 1380 - 100
        canvas.rectangle(_at(x, 330, -10, -70, 10, 0), "#7a4b26")
        canvas.circle((x, 235), 50, "#2f8a3c")
    canvas.rectangle((0, 375, _WIDTH, 510), "#4a4d55")
    for dash in range(8):
        canvas.rectangle(_at((dash * 160 - 1800 * time) % 1280 - 100, 465, 0, 0, 80, 8), "white")
    x = 280 + 380 * time
    y = 410 + 2 * math.sin(time * 60)
    canvas.polygon(_at(x, y, -115, -60, -75, -125, 50, -125, 105, -60), "#d92b2b")
    canvas.rounded_rectangle(_at(x, y, -175, -68, 180, 5), 26, "#d92b2b")
    canvas.polygon(_at(x, y, -95, -68, -66, -114, -18, -114, -18, -68), "#d6f0ff")
    canvas.polygon(_at(x, y, -6, -68, -6, -114, 44, -114, 82, -68), "#d6f0ff")
    canvas.circle((x + 165, y - 40), 11, "#ffe680")
    for wheel in (-105, 110):
        canvas.circle((x + wheel, 415), 36, "#1c1c1c")
        canvas.circle((x + wheel, 415), 16, "#c9ccd1")


def _boat(canvas: Canvas, time: float) -> None:
    _sky(canvas, time)
    _band(canvas, 330, "#1f77c9")
    x = 260 + 400 * time
    y = 385 + 7 * math.sin(time * 14)
    canvas.rectangle(_at(x, y, -4, -290, 4, 0), "#5b3a1e")
    canvas.polygon(_at(x, y, 10, -280, 10, -22, 160, -22), "white")
    canvas.polygon(_at(x, y, -10, -240, -10, -22, -125, -22), "#ffe9c9")
    canvas.polygon(_at(x, y, 4, -290, 4, -312, 46, -301), "#d92b2b")
    canvas.polygon(_at(x, y, -175, 0, 190, 0, 130, 66, -125, 66), "#8a4f24")
    for row, (top, colour) in enumerate(((435, "#2d8be0"), (470, "#1a68b3"), (505, "#12538f"))):
        crest = [(left, top + 9 * math.sin(left / 36 + time * 16 + row * 2)) for left in range(0, _WIDTH + 1, 8)]
        canvas.polygon([*crest, (_WIDTH, _HEIGHT), (0, _HEIGHT)], colour)


def _rocket(canvas: Canvas, time: float) -> None:
    _band(canvas, 0, "#0d1338")
    for star in range(90):
        canvas.circle((star**2 * 37 % _WIDTH, (star**3 * 17 + 500 * time) % _HEIGHT), 1 + star % 3, "white")
    canvas.circle((790, 90 + 90 * time), 62, "#e9e7d8")
    for right, down, radius in ((-20, -14, 13), (22, 16, 16), (-12, 30, 7)):
        canvas.circle((790 + right, 90 + 90 * time + down), radius, "#c4c1ae")
    _draw_rocket(canvas, 440, 370 - 110 * time, 125 + 22 * math.sin(time * 90))


def _draw_rocket(canvas: Canvas, x: float, y: float, flame: float) -> None:
    canvas.polygon(_at(x, y, -36, 40, 36, 40, 0, 40 + flame), "#ff8a1e")
    canvas.polygon(_at(x, y, -18, 40, 18, 40, 0, max(40, 20 + flame * 0.7)), "#ffe14d")
    canvas.polygon(_at(x, y, -48, -45, -100, 66, -40, 36, 40, 36, 100, 66, 48, -45), "#d92b2b")
    canvas.rounded_rectangle(_at(x, y, -50, -150, 50, 44), 14, "#f2f4f7")
    canvas.polygon(_at(x, y, -50, -140, -32, -192, 0, -236, 32, -192, 50, -140), "#d92b2b")
    canvas.circle((x, y - 80), 26, "#5ab8f5", "#70757d", 6)


def _launch(canvas: Canvas, time: float) -> None:
    """A story in three steps: the rocket waits on its pad, its engines fire, and it climbs until the ground is gone."""
    burn = max(0, time - 0.3)
    height = 5200 * max(0, time - 0.55) ** 2
    ground = 470 + max(0, height - 40)
    _band(canvas, 0, "#8fd3ff")
    for x, y in ((140, 110), (760, 190), (220, -260), (700, -520)):
        for right, down, radius in ((0, 0, 32), (40, -16, 42), (84, 0, 32)):
            canvas.circle((x + right - 90 * time, y + down + (ground - 470) * 0.7), radius, "white")
    canvas.rectangle((0, ground, _WIDTH, max(ground, _HEIGHT)), "#62b84f")
    canvas.rectangle(_at(440, ground, -230, -16, 230, 22), "#8b9099")
    for level in range(8):
        canvas.line(_at(270, ground - 16 - 44 * level, 0, 0, 50, 0, 50, -44, 0, 0, 0, -44, 50, -44), "#b23a2a", 6)
    rise = min(height, 40) + 80 * max(0, time - 0.7)
    _draw_rocket(canvas, 440, 385 - rise, min(170, 900 * burn) * (1 + 0.15 * math.sin(time * 180)))
    for puff in range(14 if burn else 0):
        reach = (-1) ** puff * (70 + 26 * puff) * min(1, 5 * burn)
        canvas.circle((440 + reach, ground - 20 - puff**2 % 5 * 14), min(70, 330 * burn), "#f4f1ec", "#d5d0c8", 3)


def _football(canvas: Canvas, time: float) -> None:
    _sky(canvas, time)
    _band(canvas, 300, "#4caf45")
    for step in range(0, 181, 20):
        canvas.line(_at(750, 230, step, 0, step, 180), "#e3ebe3", 2)
        canvas.line(_at(750, 230, 0, step, 180, step), "#e3ebe3", 2)
    canvas.line(_at(750, 230, 0, 190, 0, 0, 180, 0, 180, 190), "white", 9)
    x = 170 + 300 * time
    _footballer(canvas, x, time)
    _ball(canvas, x + 115 + 40 * abs(math.sin(time * 9)), time)


def _footballer(canvas: Canvas, x: float, time: float) -> None:
    y = 350
    stride = 52 * math.sin(time * 28)
    for swing in (stride, -stride):
        canvas.line(_at(x, y, 0, 10, swing * 0.6 + 10, 62, swing, 112), "#f0b98d", 20, "curve")
        canvas.rounded_rectangle(_at(x + swing, y, -12, 104, 30, 124), 8, "#1c1c1c")
        canvas.line(_at(x, y, 0, -80, -swing * 0.8, -40, 22 - swing, -14), "#f0b98d", 16, "curve")
    canvas.rounded_rectangle(_at(x, y, -30, -6, 32, 44), 8, "#1d3f94")
    canvas.rounded_rectangle(_at(x, y, -31, -100, 33, 6), 16, "#d92b2b")
    canvas.circle((x, y - 144), 38, "#4a2c14")
    canvas.circle((x + 7, y - 131), 33, "#f0b98d")
    canvas.circle((x + 22, y - 137), 4, "#1c1c1c")
    canvas.arc(_at(x, y, 6, -130, 32, -110), 20, 140, "#8a3b2a", 3)


def _ball(canvas: Canvas, x: float, time: float) -> None:
    y = 440
    canvas.circle((x, y), 36, "white", "#1c1c1c", 2)
    canvas.regular_polygon(((x, y), 13), 5, time * 900, "#1c1c1c")
    for patch in range(5):
        angle = math.radians(72 * patch + time * 900)
        canvas.circle((x + 28 * math.cos(angle), y + 28 * math.sin(angle)), 7, "#1c1c1c")


SCENES: tuple[Scene, ...] = ((_car, 6), (_boat, 6), (_football, 6), (_launch, 14), (_rocket, 6))
