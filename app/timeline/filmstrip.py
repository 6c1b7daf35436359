"""Thumbnails, decoded away from the window's thread."""

import threading
from collections import OrderedDict
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.reader import MediaInfo, VideoReader

_MOST_KEPT = 400
_PLAYERS_START_SECONDS = 0.4  # A filmstrip that gives way leaves the processor to the player for so long.


class Filmstrip(QObject):
    arrived = Signal()

    def __init__(
        self, path: Path, info: MediaInfo, height: int, pixel_ratio: float, *, gives_way: bool = False
    ) -> None:
        super().__init__()
        self.path = path
        self._wait_seconds = _PLAYERS_START_SECONDS if gives_way else 0
        self.duration_ms = info.duration_ms
        true_width = round(height * info.width / info.height)
        self.tile_width = min(max(true_width, height // 2), height * 3)  # An extreme shape is squeezed.
        self._size = round(self.tile_width * pixel_ratio), round(height * pixel_ratio)
        self._images: OrderedDict[int, QImage | None] = OrderedDict()
        self._wanted: list[int] = []
        self._closed = False
        self._change = threading.Condition()
        self._thread = threading.Thread(target=self._decode, name="filmstrip", daemon=True)
        self._thread.start()

    def images(self, times_ms: list[int]) -> list[QImage | None]:
        """Returns the images that are ready. The others are decoded next, in place of any wanted earlier."""
        with self._change:
            self._wanted = [time for time in times_ms if time not in self._images]
            if self._wanted:
                self._change.notify()
            return [self._images.get(time) for time in times_ms]

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify()
        self._thread.join()

    def _decode(self) -> None:
        with self._change:
            if self._change.wait_for(lambda: self._closed, self._wait_seconds):
                return
        try:
            with VideoReader(self.path) as reader:
                while (time_ms := self._next_wanted()) is not None:
                    self._keep(time_ms, self._image(reader, time_ms))
        except StudioError:
            return  # The player reports a file that cannot be read.

    def _next_wanted(self) -> int | None:
        with self._change:
            self._change.wait_for(lambda: self._wanted or self._closed)
            return None if self._closed else self._wanted.pop(0)

    def _image(self, reader: VideoReader, time_ms: int) -> QImage | None:
        picture = reader.picture_at(time_ms, self._size)
        if picture is None:
            return None
        image = QImage(picture.data, *self._size, picture.strides[0], QImage.Format.Format_RGB888)
        return image.convertToFormat(QImage.Format.Format_RGB32)

    def _keep(self, time_ms: int, image: QImage | None) -> None:
        with self._change:
            self._images[time_ms] = image
            if len(self._images) > _MOST_KEPT:
                self._images.popitem(last=False)
        self.arrived.emit()
