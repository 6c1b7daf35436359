"""The last seconds of a live source, for the models to look back at. Its memory has a fixed bound."""

import math
from collections import deque
from typing import NamedTuple, cast

import av
from av.video.reformatter import VideoReformatter

from commentary_studio.core.media.reader import MediaInfo, Picture

SAMPLE_MS = 250  # The models ask only for multiples of this.
_KEPT = 100  # 25 s: the longest wait, the latest that an event is told, and the time that its line takes.
_MOST_PIXELS = 1280 * 960  # No model is shown more. So all the frames together take 185 MB at most.


class _Kept(NamedTuple):
    time_ms: int
    frame: av.VideoFrame


class RecentFrames:
    """A `FrameSource`. One thread adds frames, and one other reads them."""

    def __init__(self, info: MediaInfo) -> None:
        self.info = info
        self.newest: _Kept | None = None
        self._kept: deque[_Kept] = deque(maxlen=_KEPT)
        scale = min(1, math.sqrt(_MOST_PIXELS / (info.width * info.height)))
        self._size = round(info.width * scale), round(info.height * scale)
        self._shrinker = VideoReformatter()
        self._converter = VideoReformatter()

    def add(self, frame: av.VideoFrame, time_ms: int) -> None:
        """Only now is it known whether the frame before was on show at a sampled time."""
        before = self.newest
        if before and (time_ms - 1) // SAMPLE_MS * SAMPLE_MS >= before.time_ms:
            small = self._shrinker.reformat(before.frame, *self._size, interpolation="AREA", threads=1)
            self._kept.append(_Kept(before.time_ms, small))
        self.newest = _Kept(time_ms, frame)

    def picture_at(self, time_ms: int, size: tuple[int, int] | None = None) -> Picture | None:
        """None for a time that is forgotten, or still to come."""
        newest = self.newest
        if newest is None or time_ms > newest.time_ms:
            return None
        earlier = [own for own in (*self._kept.copy(), newest) if own.time_ms <= max(0, time_ms)]
        if not earlier:
            return None
        frame = max(earlier, key=lambda own: own.time_ms).frame
        width, height = size or (self.info.width, self.info.height)
        scaling = "AREA" if width < frame.width else "LANCZOS"
        pixels = self._converter.reformat(frame, width, height, "rgb24", interpolation=scaling, threads=1).to_ndarray()
        return cast(Picture, pixels.copy())
