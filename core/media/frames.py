"""Where the models get their pictures from: a file, or the last seconds of a live source."""

from typing import Protocol

from commentary_studio.core.media.reader import MediaInfo, Picture


class FrameSource(Protocol):
    @property
    def info(self) -> MediaInfo: ...

    def picture_at(self, time_ms: int, size: tuple[int, int] | None = None) -> Picture | None:
        """The upright picture, scaled to `size` (width, height). None where there is none to be had."""
