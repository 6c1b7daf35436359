"""The picture of a file that Qt's player cannot show as it should be, decoded by the studio itself."""

import threading
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.reader import VideoReader

_LONGEST_SIDE = 1280


class OwnPicture(QObject):
    """A thread decodes the frame that was last asked for, so on a slow computer frames are dropped."""

    arrived = Signal()

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.image = QImage()
        self._wanted_ms: int | None = None
        self._closed = False
        self._change = threading.Condition()
        self._thread = threading.Thread(target=self._decode, args=[path], name="own picture", daemon=True)
        self._thread.start()

    def show(self, time_ms: int) -> None:
        with self._change:
            self._wanted_ms = time_ms
            self._change.notify()

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify()
        self._thread.join()

    def _decode(self, path: Path) -> None:
        try:
            with VideoReader(path) as reader:
                self._follow(reader)
        except StudioError:
            return  # Playback has a reader of its own, and reports a file that cannot be read.

    def _follow(self, reader: VideoReader) -> None:
        info = reader.info
        scale = min(1, _LONGEST_SIDE / max(info.width, info.height))
        size = max(1, round(info.width * scale)), max(1, round(info.height * scale))
        shown_ms = None
        while (time_ms := self._next_wanted()) is not None:
            frame_ms = reader.frame_start_ms(min(time_ms, info.duration_ms - 1))
            if frame_ms != shown_ms and (picture := reader.picture_at(frame_ms, size)) is not None:
                shown_ms = frame_ms
                image = QImage(picture.data, *size, picture.strides[0], QImage.Format.Format_RGB888)
                self.image = image.convertToFormat(QImage.Format.Format_RGB32)
                self.arrived.emit()

    def _next_wanted(self) -> int | None:
        with self._change:
            self._change.wait_for(lambda: self._wanted_ms is not None or self._closed)
            time_ms = self._wanted_ms
            self._wanted_ms = None
            return None if self._closed else time_ms
