"""An export's pictures, where they cannot be copied: upright, with square pixels and in colours that play anywhere."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.quiet import joined_spans
from commentary_studio.core.export.job import Painter
from commentary_studio.core.export.reframing import CropPath, crop_share
from commentary_studio.core.export.settings import ExportSettings
from commentary_studio.core.export.timing import Cut, Piece
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.colour import BT601, BT709, UNSPECIFIED, to_usual_colours
from commentary_studio.core.media.filtering import TICK, Filter, PictureFilter
from commentary_studio.core.media.reader import VideoReader

_Size = tuple[int, int]  # A width and a height.
_Plane = NDArray[np.uint8]

_TICKS_PER_MS = round(1 / TICK) // 1000
_LONGEST_FRAME_MS = 100  # A frame that lasts longer is repeated, so that a subtitle can change during it.
_VERTICAL_SIZES = ((720, 1280), (1080, 1920))
_TALLEST_STANDARD = 576  # Players take a picture that names no matrix for BT.601 up to this height.
_BACKDROP_SIZE = (18, 32)
_BACKDROP_BRIGHTNESS = 0.6
_BLACK = 16
_WHITE = 235
_NO_COLOUR = 128
_COLOUR_RANGE = 224
# How much of brightness is red and how much blue, for each matrix of ITU-T H.273 that is not BT.601's.
_RED_AND_BLUE = {BT709: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_BT601_RED_AND_BLUE = 0.299, 0.114
_TURNS: tuple[list[Filter], ...] = (
    [],
    [("transpose", {"dir": "cclock"})],
    [("hflip", {}), ("vflip", {})],
    [("transpose", {"dir": "clock"})],
)


class ColourTags(NamedTuple):
    matrix: int
    primaries: int
    transfer: int


class Frames:
    """Frames stay in YUV from the decoder to the encoder, so ordinary colours are never converted."""

    def __init__(self, reader: VideoReader, cut: Cut, settings: ExportSettings, report: Report) -> None:
        self._reader = reader
        self._pieces = list(cut.pieces())
        self._path: CropPath | None = None
        shown = reader.info.width, reader.info.height
        self.size = _even(shown)
        self._picture_size = self.size
        self._is_cropped = settings.vertical and settings.crop != "whole" and crop_share(shown) < 1
        if settings.vertical:
            self.size = _VERTICAL_SIZES[min(shown) >= _VERTICAL_SIZES[0][0]]
            scales = self.size[0] / shown[0], self.size[1] / shown[1]
            scale = min(1, scales[1]) if self._is_cropped else min(scales)  # A crop is enlarged once it is cut out.
            self._picture_size = _even((round(shown[0] * scale), round(shown[1] * scale)))
        if self._is_cropped and settings.crop == "follow":
            spans = joined_spans((own.source_ms, _source_ms(own, own.length_ms) + 1) for own in self._pieces)
            self._path = CropPath(reader, spans, crop_share(shown), report)
        first = reader.frame_at(0)
        assert first
        self.colours = _colour_tags(first, is_resized=settings.vertical)
        self._is_interlaced = False

    def with_text(self, *layers: tuple[Sequence[Utterance], Painter | None]) -> Iterator[av.VideoFrame]:
        matrix = _usual_matrix(self.size[1]) if self.colours.matrix == UNSPECIFIED else self.colours.matrix
        overlays = [_Overlay(cues, painter, self.size, matrix) for cues, painter in layers if painter]
        for frame in self._filtered():
            ticks = frame.pts or 0
            shown = [overlay for overlay in overlays if overlay.move_to(ticks // _TICKS_PER_MS)]
            if shown or self._picture_size != self.size:
                planes = _planes_of(frame)
                planes = self._cropped(planes, ticks) if self._is_cropped else self._on_backdrop(planes)
                for overlay in shown:
                    overlay.draw_on(planes)
                stacked = np.concatenate([plane.ravel() for plane in planes]).reshape(-1, self.size[0])
                frame = av.VideoFrame.from_ndarray(stacked, "yuv420p")
            frame.pts = ticks
            frame.time_base = TICK
            frame.pict_type = av.video.frame.PictureType.NONE  # Or the encoder would follow the source's choices.
            yield frame

    def _filtered(self) -> Iterator[av.VideoFrame]:
        chain = PictureFilter(self._filters_for)
        latest = -_TICKS_PER_MS
        for piece in self._pieces:
            for frame, ticks in self._frames_of(piece):
                if ticks >= latest + _TICKS_PER_MS:  # Matroska keeps only milliseconds.
                    latest = ticks
                    yield from chain.push(frame, ticks)
        yield from chain.finish()

    def _frames_of(self, piece: Piece) -> Iterator[tuple[av.VideoFrame, int]]:
        reader = self._reader
        elapsed_ms = 0
        while elapsed_ms < piece.length_ms:
            time_ms = _source_ms(piece, elapsed_ms)
            frame = reader.frame_at(time_ms)
            if frame is None:
                return
            ticks = (piece.output_ms + elapsed_ms) * _TICKS_PER_MS
            if not piece.is_held and elapsed_ms and reader.frame_start_ms(time_ms) == time_ms:
                ticks += round(((frame.time or 0) - reader.origin_seconds) / TICK) - time_ms * _TICKS_PER_MS
            yield frame, ticks
            until_next_ms = 0 if piece.is_held else reader.frame_start_ms(time_ms, step=1) - time_ms
            elapsed_ms += until_next_ms if 0 < until_next_ms <= 1.5 * _LONGEST_FRAME_MS else _LONGEST_FRAME_MS

    def _filters_for(self, frame: av.VideoFrame) -> list[Filter]:
        self._is_interlaced |= frame.interlaced_frame
        filters: list[Filter] = []
        if self._is_interlaced:
            filters.append(("bwdif", {"mode": "send_frame", "deint": "interlaced"}))
            filters.append(("settb", {"expr": str(TICK)}))  # That filter halves the time base.
        width, height = self._reader.turned(self._picture_size)
        scaling = {"w": str(width), "h": str(height), "out_range": "tv", "flags": "bicubic+accurate_rnd"}
        if _needs_converting(frame):
            scaling["out_color_matrix"] = "bt709"
        filters += [*to_usual_colours(frame), ("scale", scaling), ("format", {"pix_fmts": "yuv420p"})]
        return [*filters, *_TURNS[self._reader.quarter_turns], ("setsar", {"sar": "1"})]

    def _cropped(self, planes: list[_Plane], ticks: int) -> list[_Plane]:
        """To a fraction of a pixel, or a slow pan would judder."""
        centre = 0.5
        if self._path:
            time_ms = (ticks + _TICKS_PER_MS // 2) // _TICKS_PER_MS
            piece = self._pieces[max(0, bisect_right(self._pieces, time_ms, key=lambda own: own.output_ms) - 1)]
            centre = self._path.centre_at(_source_ms(piece, time_ms - piece.output_ms))
        cropped = []
        for plane, step in zip(planes, (1, 2, 2), strict=True):
            width, height = (side // step for side in self.size)
            scale = len(plane) / height
            left = centre * plane.shape[1] - width * scale / 2
            to_source = np.array([[scale, 0, left + (scale - 1) / 2], [0, scale, (scale - 1) / 2]])
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            cropped.append(cv2.warpAffine(plane, to_source, (width, height), None, flags, cv2.BORDER_REPLICATE))
        return cast(list[_Plane], cropped)

    def _on_backdrop(self, planes: list[_Plane]) -> list[_Plane]:
        """The whole picture is kept, and a dim blur of its middle fills the rest of a vertical frame."""
        if self._picture_size == self.size:
            return planes
        width, height = self.size
        left, top = ((whole - part) // 4 * 2 for whole, part in zip(self.size, self._picture_size, strict=True))
        filled = []
        for plane, step, dark in zip(planes, (1, 2, 2), (_BLACK, _NO_COLOUR, _NO_COLOUR), strict=True):
            margin = max(0, (plane.shape[1] - max(1, len(plane) * width // height)) // 2)
            small = cv2.resize(plane[:, margin : plane.shape[1] - margin], _BACKDROP_SIZE, interpolation=cv2.INTER_AREA)
            dim = dark + (cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.5) - dark) * _BACKDROP_BRIGHTNESS
            backdrop = cv2.resize(dim, (width // step, height // step)).astype(np.uint8)
            backdrop[top // step :, left // step :][: len(plane), : plane.shape[1]] = plane
            filled.append(backdrop)
        return filled


class _Overlay:
    """The subtitle or the score that is on show."""

    def __init__(self, cues: Sequence[Utterance], painter: Painter, size: _Size, matrix: int) -> None:
        self._matrix = matrix
        self._upcoming = list(reversed(cues))
        self._shown: list[Utterance] = []
        self._painter = painter
        self._size = size
        self._text = ""
        self._top = 0
        self._layers: list[tuple[np.ndarray, np.ndarray]] = []  # For each plane, what is kept and what is added.

    def move_to(self, time_ms: int) -> bool:
        """Whether there is anything to draw."""
        while self._upcoming and self._upcoming[-1].start_ms <= time_ms:
            self._shown.append(self._upcoming.pop())
        self._shown = [cue for cue in self._shown if cue.end_ms > time_ms]
        text = "\n".join(cue.text for cue in self._shown)
        if text and text != self._text:
            self._paint(text)
        self._text = text
        return bool(text and self._layers)

    def draw_on(self, planes: list[_Plane]) -> None:
        for plane, step, (kept, added) in zip(planes, (1, 2, 2), self._layers, strict=True):
            band = plane[self._top // step :][: len(kept)]
            band[:] = band * kept + added

    def _paint(self, text: str) -> None:
        painted = self._painter(text, *self._size)
        rows = np.flatnonzero(painted[..., 3].any(1))
        self._layers = []
        if len(rows):
            self._top = int(rows[0]) // 2 * 2
            *rgb, opacity = np.moveaxis(painted[self._top : rows[-1] // 2 * 2 + 2] / np.float32(255), -1, 0)
            for levels, step in zip(_as_yuv(rgb, self._matrix), (1, 2, 2), strict=True):
                covered, added = (
                    cv2.resize(full, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
                    for full in (opacity, opacity * levels)
                )
                self._layers.append((1 - covered, added + 0.5))


def _source_ms(piece: Piece, elapsed_ms: int) -> int:
    return piece.source_ms + (0 if piece.is_held else elapsed_ms)


def _as_yuv(rgb: Sequence[np.ndarray], matrix: int) -> list[np.ndarray]:
    """From colours between 0 and 1 to the levels of a limited-range picture."""
    red, green, blue = rgb
    of_red, of_blue = _RED_AND_BLUE.get(matrix, _BT601_RED_AND_BLUE)
    brightness = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    return [
        _BLACK + (_WHITE - _BLACK) * brightness,
        _NO_COLOUR + _COLOUR_RANGE * (blue - brightness) / (2 - 2 * of_blue),
        _NO_COLOUR + _COLOUR_RANGE * (red - brightness) / (2 - 2 * of_red),
    ]


def _usual_matrix(height: int) -> int:
    return BT709 if height > _TALLEST_STANDARD else BT601


def _planes_of(frame: av.VideoFrame) -> list[_Plane]:
    """Copies, since the frame may share its memory with one that the decoder still needs."""
    return [
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width].copy()
        for plane in frame.planes
    ]


def _needs_converting(frame: av.VideoFrame) -> bool:
    return bool(to_usual_colours(frame)) or frame.format.is_rgb or frame.format.has_palette


def _colour_tags(frame: av.VideoFrame, *, is_resized: bool) -> ColourTags:
    if _needs_converting(frame):
        return ColourTags(BT709, BT709, BT709)
    matrix = int(frame.colorspace)
    if matrix == UNSPECIFIED and is_resized:
        matrix = _usual_matrix(frame.height)
    return ColourTags(matrix, int(frame.color_primaries), int(frame.color_trc))


def _even(size: _Size) -> _Size:
    """The encoders keep colour at half size, so they take only even sizes."""
    return max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)
