"""Finding and reading text in a picture, with the two PP-OCR networks that RapidOCR ships."""

import unicodedata
from collections.abc import Iterable
from importlib.metadata import distribution
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime

from commentary_studio.core.media.reader import Picture

_STRIDE = 32  # The detector's input is a multiple of this.
_TEXT_ODDS = 0.3
_LEAST_MEAN_ODDS = 0.5
_GROWTH = 1.5  # The detector marks a shrunken core of each line, which grows back by this ratio.
_LINE_HEIGHT = 48
_WIDEST_LINE = 1280
_LEAST_CHARACTER_ODDS = 0.4


class TextBox(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def grown(self, across: float, down: float) -> "TextBox":
        left = max(0, round(self.left - across))
        top = max(0, round(self.top - down))
        return TextBox(left, top, round(self.right + across), round(self.bottom + down))

    def gaps_to(self, other: "TextBox") -> tuple[int, int]:
        """Across and down. A gap is negative where the boxes overlap in that direction."""
        across = max(self.left, other.left) - min(self.right, other.right)
        return across, max(self.top, other.top) - min(self.bottom, other.bottom)

    def overlaps(self, other: "TextBox") -> bool:
        return max(self.gaps_to(other)) < 0

    def of(self, picture: np.ndarray) -> np.ndarray:
        return picture[self.top : self.bottom, self.left : self.right]


def around(boxes: Iterable[TextBox]) -> TextBox:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return TextBox(min(lefts), min(tops), max(rights), max(bottoms))


class Character(NamedTuple):
    text: str
    x: float
    odds: float


class TextReader:
    def __init__(self, threads: int) -> None:
        self._detector = _session("det", threads)
        self._recogniser = _session("rec", threads)
        self._alphabet = ["", *self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def find(self, picture: Picture, region: TextBox, scale: float) -> list[TextBox]:
        """The lines of text in a region, which the detector sees at `scale` times its size."""
        part = region.of(picture)
        size = [max(1, round(side * scale / _STRIDE)) * _STRIDE for side in (part.shape[1], part.shape[0])]
        odds = _run(self._detector, part, size)[0]
        count, labels, stats, _ = cv2.connectedComponentsWithStats((odds > _TEXT_ODDS).astype(np.uint8))
        means = np.bincount(labels.ravel(), odds.ravel(), count) / np.maximum(1, stats[:, cv2.CC_STAT_AREA])
        across = part.shape[1] / size[0]
        down = part.shape[0] / size[1]
        boxes = []
        for (x, y, width, height, _), mean in zip(stats[1:].tolist(), means[1:], strict=True):
            if mean >= _LEAST_MEAN_ODDS and min(width, height) >= 2:
                margin = _GROWTH * width * height / (2 * (width + height))
                left = region.left + round(x * across)
                top = region.top + round(y * down)
                core = TextBox(left, top, left + max(1, round(width * across)), top + max(1, round(height * down)))
                boxes.append(core.grown(margin * across, margin * down))
        return boxes

    def read(self, picture: Picture, line: TextBox) -> list[Character]:
        part = line.of(picture)
        height, width = part.shape[:2]
        size = [int(np.clip(width * _LINE_HEIGHT / height, _LINE_HEIGHT, _WIDEST_LINE)), _LINE_HEIGHT]
        odds = _run(self._recogniser, part, size)  # (step, character)
        best = odds.argmax(1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        characters = []
        for start, end in zip(starts, [*starts[1:], len(best)], strict=True):
            surest = float(odds[start:end, best[start]].max())
            if best[start] and surest >= _LEAST_CHARACTER_ODDS:
                text = unicodedata.normalize("NFKC", self._alphabet[best[start]])[0]
                characters.append(Character(text, line.left + (start + end) / 2 * width / len(best), surest))
        return characters


def _session(part: str, threads: int) -> Any:
    # The package's own reader shrinks no picture and gives no character's place, so only its files are used.
    file = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Decoding needs the cores in between.
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])


def _run(session: Any, part: np.ndarray, size: list[int]) -> np.ndarray:
    shrinks = size[1] < part.shape[0]
    resized = cv2.resize(part, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    pixels = resized[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    return np.asarray(session.run(None, {session.get_inputs()[0].name: pixels})[0][0])
