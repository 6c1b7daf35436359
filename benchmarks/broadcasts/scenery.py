"""What the cameras of a synthetic broadcast see."""

import random

import cv2
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.broadcasts.graphics import font_of

_SPONSORS = (
    "FLY NORTHAIR",
    "BET 24 7",
    "GOALPOST BANK",
    "COLA 0 SUGAR",
    "PLAY 4 2 WIN",
    "VISIT 2026",
    "AUTO 3-6 LEASE",
)


class Scenery:
    def __init__(self, seed: int, size: tuple[int, int], font: str) -> None:
        self._size = size
        self._dice = random.Random(seed)
        self._ground = np.asarray(self._draw_ground(seed, font))

    def wide(self, second: float) -> Image.Image:
        """The main camera pans and tilts, and now and then stands still."""
        width, height = self._size
        pan = np.clip(0.5 + 0.6 * np.sin(second / 6), 0, 1)
        left = round(pan * 1.5 * width)
        top = round(height * 0.2 * (1 + np.sin(pan * 5)) / 2)
        image = Image.fromarray(self._ground[top : top + height, left : left + width])
        pen = ImageDraw.Draw(image)
        for number in range(14):
            x = width * (0.5 + 0.45 * np.sin(number * 2.1 + second / 5))
            y = height * (0.62 + 0.27 * np.sin(number * 1.3 + second / 7))
            pen.rectangle((x, y, x + height / 70, y + height / 24), ("#d22", "#eee")[number % 2])
        return image

    def close(self, second: float) -> Image.Image:
        width, height = self._size
        left = round(width * (1 + 0.5 * np.sin(second / 3)))
        stand = self._ground[: height // 4, left : left + width // 4]
        image = Image.fromarray(cv2.resize(stand, self._size))
        pen = ImageDraw.Draw(image)
        x = width * (0.5 + 0.1 * np.sin(second))
        pen.rounded_rectangle((x - height / 4, height * 0.42, x + height / 4, height * 1.2), height / 8, "#d22")
        pen.circle((x, height * 0.3), height / 8, "#c99672")
        pen.text((x, height * 0.65), "10", "white", font_of("DejaVuSans-Bold.ttf", height // 5), "mm")
        return image

    def _draw_ground(self, seed: int, font: str) -> Image.Image:
        width, height = self._size
        whole = round(2.5 * width), round(1.2 * height) + 1
        ground = Image.new("RGB", whole, "#3f8a3c")
        pen = ImageDraw.Draw(ground)
        for left in range(0, whole[0], width // 5):
            pen.rectangle((left, 0, left + width // 10, whole[1]), "#479644")
            pen.line((3 * left, 0, 3 * left - width // 4, whole[1]), "#d8ecd8", max(1, height // 300))
        crowd = np.random.default_rng(seed).integers(20, 190, (40, 700, 3), np.uint8)
        ground.paste(Image.fromarray(crowd).resize((whole[0], height // 4)))
        for left in range(0, whole[0], width // 3):
            colour = self._dice.choice(("#b11", "#124", "#000", "#06a"))
            pen.rectangle((left, height * 0.25, left + width // 3, height * 0.31), colour)
            middle = left + width / 6, height * 0.28
            pen.text(middle, self._dice.choice(_SPONSORS), "white", font_of(font, height // 24), "mm")
        return ground
