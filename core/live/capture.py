"""Recording a live source on a thread of its own, which nothing that the models do can hold up."""

import threading
import time
from pathlib import Path

import av

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.log import explain
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.live.connection import Disconnected, connected
from commentary_studio.core.live.intake import Arrival, Intake
from commentary_studio.core.live.recent_frames import RecentFrames
from commentary_studio.core.live.recording import Recording
from commentary_studio.core.live.shaping import Shaper
from commentary_studio.core.live.sources import Source
from commentary_studio.core.live.timing import Splicer
from commentary_studio.core.media.reader import MediaInfo

RETURN_SECONDS = 30.0  # A source that has shown no picture for so long is not coming back.
_RETRY_SECONDS = 0.5
_STALLED_SECONDS = 1.5


class Capture:
    """`frames` is there from the first picture on, and holds only frames that are in the recording."""

    def __init__(
        self, source: Source, path: Path, limit_ms: int | None = None, sound_stream: int | None = None
    ) -> None:
        self.frames: RecentFrames | None = None
        self.failure = ""  # Why nothing, or nothing more, could be recorded.
        self.loss = ""  # Why the source ended, unless it came to a proper end.
        self._source = source
        self._path = path
        self._limit_ms = limit_ms
        self._sound_stream = sound_stream  # From 1. Only this one is recorded.
        self._recording: Recording | None = None
        self._intake: Intake | None = None
        self._splicer = Splicer()
        self._shaper = Shaper()
        self._arrived_at = time.monotonic()
        self._now_ms = 0
        self._stopping = threading.Event()
        self._writing = threading.RLock()
        self._is_closed = False
        self._may_return = False  # Whether the source is of a kind to connect to again.
        threading.Thread(target=self._work, name="capture", daemon=True).start()

    @property
    def has_ended(self) -> bool:
        """The file is then complete."""
        return self._is_closed

    @property
    def is_stalled(self) -> bool:
        heard_at = self._intake.heard_at if self._intake else 0
        return time.monotonic() - max(heard_at, self._arrived_at) > _STALLED_SECONDS

    @property
    def reached_ms(self) -> int:
        """The time of the newest frame."""
        return self.frames.newest.time_ms if self.frames and self.frames.newest else 0

    @property
    def now_ms(self) -> int:
        """It runs on between frames, stands still in a stall, and never goes back."""
        running_ms = self.reached_ms + round(1000 * min(_STALLED_SECONDS, time.monotonic() - self._arrived_at))
        self._now_ms = max(self._now_ms, running_ms if self.frames else 0)
        return self._now_ms

    def close(self) -> None:
        """It does not wait for the thread, which may be waiting for the network."""
        self._stopping.set()
        with self._writing:
            recording = self._recording
            self._recording = None
            try:
                if recording:
                    recording.close()
            except (OSError, av.FFmpegError) as error:
                self._note_refusal(error)
            self._is_closed = True

    def _work(self) -> None:
        try:
            self._stay_connected()
        except Exception as error:
            self.failure = explain(error)
        finally:
            self.close()

    def _stay_connected(self) -> None:
        while not self._stopping.is_set():
            self._may_return = self.frames is not None
            try:
                self._record_connection()
                cause = "" if self.frames else "it sent no video"
            except Disconnected as error:
                cause = str(error)
            if self._stopping.is_set():
                return
            if self.frames is None:
                raise StudioError(f"{self._source.title} cannot be opened: {cause}.")
            if not self._may_return or time.monotonic() - self._arrived_at > RETURN_SECONDS:
                if cause:
                    self.loss = f"{self._source.title} ended at {short_clock(self.reached_ms, 0)} ({cause})."
                return
            self._stopping.wait(_RETRY_SECONDS)

    def _record_connection(self) -> None:
        with connected(self._source) as container:
            intake = Intake(container, self._splicer, self._stopping, self._sound_stream)
            self._intake = intake
            self._may_return = not intake.is_finite
            if intake.is_finite and self.frames:
                return  # A live playlist has been completed, and would start again from its beginning.
            began_at = time.monotonic()
            for arrival in intake.arrivals():
                self._take(arrival, intake)
                if time.monotonic() - max(began_at, self._arrived_at) > RETURN_SECONDS:
                    raise Disconnected("it sends sound, but no picture")

    def _take(self, arrival: Arrival, intake: Intake) -> None:
        frame, time_ms = arrival
        if isinstance(frame, av.VideoFrame):
            frame = self._shaper.shape(frame, intake.pixel_aspect)
        with self._writing:
            if self._stopping.is_set():
                return
            try:
                if isinstance(frame, av.VideoFrame):
                    self._take_picture(frame, time_ms or 0, intake)
                elif self._recording:
                    self._recording.add_sound(frame, time_ms)
            except (OSError, av.FFmpegError) as error:
                self._note_refusal(error)
                self._stopping.set()

    def _take_picture(self, frame: av.VideoFrame, time_ms: int, intake: Intake) -> None:
        if self._limit_ms is not None and time_ms >= self._limit_ms:
            self.close()
            return
        rate = intake.frames_per_second
        self._recording = self._recording or Recording(self._path, frame, rate, has_sound=intake.has_sound)
        self._recording.add_picture(frame, time_ms)
        frames = self.frames or RecentFrames(MediaInfo(0, frame.width, frame.height, rate, intake.has_sound, 0))
        self._arrived_at = time.monotonic()
        frames.add(frame, time_ms)
        self.frames = frames

    def _note_refusal(self, error: OSError | av.FFmpegError) -> None:
        self.failure = self.failure or f"{self._path}: cannot be written: {error.strerror}"
