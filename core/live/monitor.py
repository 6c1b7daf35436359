"""Telling the user's side how a capture is going, also while the models are busy with a line."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import av
import cv2
from av.video.reformatter import VideoReformatter

from commentary_studio.core.jobs.messages import Cancelled, Report
from commentary_studio.core.live.capture import Capture
from commentary_studio.core.live.jobs import RecordingEnded, SourceMoved

_TICK_SECONDS = 1 / 15
_PREVIEW_SIDE = 800
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 80)


class Monitor(threading.Thread):
    """It ends the capture as soon as `should_stop` says so."""

    def __init__(self, capture: Capture, report: Report, should_stop: Callable[[], bool], *, is_shown: bool) -> None:
        super().__init__(name="capture monitor", daemon=True)
        self._capture = capture
        self._report = report
        self._should_stop = should_stop
        self._is_shown = is_shown
        self._shown_ms = -1
        self._converter = VideoReformatter()

    def run(self) -> None:
        capture = self._capture
        with suppress(Cancelled):
            try:
                while not (capture.has_ended or self._should_stop()):
                    jpeg = self._new_picture()
                    self._report(SourceMoved(capture.now_ms, capture.is_stalled, jpeg))
                    time.sleep(_TICK_SECONDS)
            finally:
                capture.close()
            self._report(RecordingEnded(capture.failure or capture.loss, bool(capture.failure)))

    def _new_picture(self) -> bytes:
        newest = self._capture.frames and self._capture.frames.newest
        if not self._is_shown or not newest or newest.time_ms == self._shown_ms:
            return b""
        self._shown_ms = newest.time_ms
        return self._as_jpeg(newest.frame)

    def _as_jpeg(self, frame: av.VideoFrame) -> bytes:
        scale = min(1, _PREVIEW_SIDE / max(frame.width, frame.height))
        width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
        pixels = self._converter.reformat(frame, width, height, "bgr24", threads=1).to_ndarray()
        return cv2.imencode(".jpg", pixels, _JPEG)[1].tobytes()
