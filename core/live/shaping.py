"""Giving every frame the recording's size and format, whatever the source turns to."""

import math
from fractions import Fraction
from typing import cast

import av
from av.filter import Graph

_MOST_PIXELS = 1920 * 1080
_ROUNDING_PIXELS = 8  # A thinner bar would come only from making the sides even.
_TURNS = {1: [("transpose", "cclock")], 2: [("hflip", ""), ("vflip", "")], 3: [("transpose", "clock")]}


class Shaper:
    """The first frame sets the size. A later one of another shape gets black bars."""

    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._graph: Graph | None = None
        self._made_for: object = None

    def shape(self, frame: av.VideoFrame, pixel_aspect: float) -> av.VideoFrame:
        """Upright, with square pixels, in yuv420p."""
        kind = frame.width, frame.height, frame.format.name, frame.rotation, pixel_aspect
        if self._graph is None or kind != self._made_for:
            self._graph = self._graph_for(frame, pixel_aspect)
            self._made_for = kind
        self._graph.push(frame)
        return cast(av.VideoFrame, self._graph.pull())

    def _graph_for(self, frame: av.VideoFrame, pixel_aspect: float) -> Graph:
        turns = round(frame.rotation / 90) % 4
        width, height = frame.width * pixel_aspect, float(frame.height)
        if turns % 2:
            width, height = height, width
        self._size = self._size or _even(width, height, min(1, math.sqrt(_MOST_PIXELS / (width * height))))
        outer_width, outer_height = self._size
        inner_width, inner_height = _even(width, height, min(outer_width / width, outer_height / height))
        if outer_width - inner_width + outer_height - inner_height <= _ROUNDING_PIXELS:
            inner_width, inner_height = self._size
        matrix = ":out_color_matrix=bt709" if frame.format.is_rgb else ""
        steps = [
            *_TURNS.get(turns, []),
            ("scale", f"{inner_width}:{inner_height}:flags=bilinear:out_range=tv{matrix}"),
            ("format", "yuv420p"),
            ("pad", f"{outer_width}:{outer_height}:-1:-1"),
            ("setsar", "1"),
        ]
        graph = Graph()
        graph.threads = 1
        first = graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 1000)
        )
        graph.link_nodes(first, *(graph.add(name, own or None) for name, own in steps), graph.add("buffersink"))
        graph.configure()
        return graph


def _even(width: float, height: float, scale: float) -> tuple[int, int]:
    """H.264 takes no odd side."""
    return max(2, round(width * scale) // 2 * 2), max(2, round(height * scale) // 2 * 2)
