"""Passing pictures and sound through FFmpeg's filters."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any

import av
from av.filter import Graph

Filter = tuple[str, dict[str, str]]  # A name, and options.
TICK = Fraction(1, 90_000)  # The time base of MPEG, in which every usual frame rate is exact.


@contextmanager
def sound_graph() -> Iterator[Graph]:
    """A filter graph with no threads of its own, which is freed as soon as the block lets go of it."""
    graph = Graph()
    graph.threads = 1
    try:
        yield graph
    finally:
        # A graph and its filters hold each other. The collector would come far too late, since it cannot see their
        # megabytes of buffers, and PyAV has no call that closes one.
        for filters in gc.get_referents(graph):
            if isinstance(filters, dict | list):
                filters.clear()


def pulled(graph: Graph) -> Iterator[Any]:
    """The frames that a filter graph has ready."""
    with suppress(av.EOFError, av.BlockingIOError):
        while True:
            yield graph.pull()


class PictureFilter:
    """A chain of filters, which is built again whenever a frame of another size or kind comes."""

    def __init__(self, filters_for: Callable[[av.VideoFrame], list[Filter]]) -> None:
        self._filters_for = filters_for
        self._graph: Graph | None = None
        self._recipe: list[Filter] = []

    def push(self, frame: av.VideoFrame, ticks: int = 0) -> list[av.VideoFrame]:
        """The frames that are ready, with their times in ticks. `frame` is left as it was."""
        recipe = [_source_of(frame), *self._filters_for(frame), ("buffersink", {})]
        ready = [] if recipe == self._recipe else self.finish()
        if self._graph is None:
            self._recipe = recipe
            self._graph = Graph()
            self._graph.link_nodes(*(self._graph.add(name, **options) for name, options in recipe)).configure()
        own_time = frame.pts
        frame.pts = ticks
        self._graph.push(frame)
        frame.pts = own_time
        return [*ready, *pulled(self._graph)]

    def finish(self) -> list[av.VideoFrame]:
        graph = self._graph
        self._graph = None
        if graph is None:
            return []
        graph.push(None)
        return list(pulled(graph))


def _source_of(frame: av.VideoFrame) -> Filter:
    return "buffer", {
        "video_size": f"{frame.width}x{frame.height}",
        "pix_fmt": frame.format.name,
        "time_base": str(TICK),
        "colorspace": str(int(frame.colorspace)),
        "range": str(int(frame.color_range)),
    }
