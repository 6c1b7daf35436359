"""The file that a live source is recorded to. It is Matroska, written each second, so it plays even after a kill."""

from datetime import datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.files import as_file_name, check_writable
from commentary_studio.core.base.folders import recordings_folder
from commentary_studio.core.base.guard import free_name
from commentary_studio.core.live.sources import Source

SUFFIX = ".mkv"
_MS = Fraction(1, 1000)
_MUXING = {"cluster_time_limit": "500", "flush_packets": "1", "max_interleave_delta": "500000"}
_ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}  # The models need the processor.
_KEY_FRAME_MS = 2000
_HOLD_MS = 500  # Across a gap, the last picture is repeated this often.
_SAMPLES_PER_MS = 48
_SOUND_SLACK_MS = 60  # Sound runs on by its own samples until it is further out than this.
_SOUND_OVERDUE_MS = 3000  # Sound that is further behind the picture is not coming, and silence takes its place.


def usual_path(source: Source) -> Path:
    """One that no file has yet."""
    stem = as_file_name(f"{source.title} {datetime.now():%Y-%m-%d %H-%M-%S}")
    return free_name(recordings_folder() / f"{stem}{SUFFIX}")


def check_recordable(path: Path) -> None:
    with naming_file(path, "written"):
        if path.suffix.lower() != SUFFIX:
            raise StudioError(f"{path}: a recording is a Matroska file, so its name must end in {SUFFIX}")
        if path.exists() or path.is_symlink():
            raise StudioError(f"{path}: exists already, and a recording never replaces a file; choose another name")
        check_writable(path)


class Recording:
    """Its methods raise OSError or FFmpegError if the disk refuses."""

    def __init__(self, path: Path, first: av.VideoFrame, frames_per_second: float, *, has_sound: bool) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
        self._container = av.open(f"file:{path.absolute()}", "w", format="matroska", container_options=_MUXING)
        rate = Fraction(frames_per_second).limit_denominator(1001)
        self._video = self._container.add_stream("libx264", rate, _ENCODING)
        self._video.codec_context.width = first.width
        self._video.codec_context.height = first.height
        self._video.time_base = _MS
        self._video.codec_context.time_base = _MS
        self._video.codec_context.colorspace = first.colorspace
        self._video.codec_context.thread_count = 1
        self._sound = _Sound(self._container) if has_sound else None
        self._frame_ms = round(1000 / frames_per_second)
        self._latest = first
        self._latest_ms = 0
        self._key_ms = -_KEY_FRAME_MS

    def add_picture(self, frame: av.VideoFrame, time_ms: int) -> None:
        """Each is later than the last."""
        for held_ms in range(self._latest_ms + _HOLD_MS, time_ms - _HOLD_MS // 2, _HOLD_MS):
            self._encode(self._latest, held_ms)
        self._encode(frame, time_ms)

    def add_sound(self, frame: av.AudioFrame, time_ms: int | None) -> None:
        """Without a time, it follows on from the sound before, as long as that keeps it near the picture."""
        if self._sound is None:
            return
        if time_ms is None:
            time_ms = min(max(self._sound.end_ms, self._latest_ms - 500), self._latest_ms + 500)
        self._sound.add(frame, time_ms)

    def close(self) -> None:
        with self._container:
            self._container.mux(self._video.encode(None))
            if self._sound:
                self._sound.finish(self._latest_ms)

    def _encode(self, frame: av.VideoFrame, time_ms: int) -> None:
        is_key = time_ms - self._key_ms >= _KEY_FRAME_MS
        if is_key:
            self._key_ms = time_ms
        frame.pts = time_ms
        frame.time_base = _MS
        frame.duration = self._frame_ms
        frame.pict_type = PictureType.I if is_key else PictureType.NONE
        self._container.mux(self._video.encode(frame))
        self._latest = frame
        self._latest_ms = time_ms
        if self._sound:
            self._sound.fill_to(time_ms - _SOUND_OVERDUE_MS)


class _Sound:
    """One unbroken run of samples, so that no player can lose its place in it."""

    def __init__(self, container: av.container.OutputContainer) -> None:
        self._container = container
        self._stream = container.add_stream("aac", 1000 * _SAMPLES_PER_MS, {"aac_coder": "fast"}, layout="stereo")
        self._resampler: av.AudioResampler | None = None
        self._made_for: object = None
        self._count = 0

    @property
    def end_ms(self) -> int:
        return self._count // _SAMPLES_PER_MS

    def add(self, frame: av.AudioFrame, time_ms: int) -> None:
        if time_ms < self.end_ms - _SOUND_SLACK_MS:
            return
        self.fill_to(time_ms)
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if self._resampler is None or kind != self._made_for:
            self._resampler = av.AudioResampler("fltp", "stereo", self._stream.codec_context.rate)
            self._made_for = kind
        frame.pts = None
        for piece in self._resampler.resample(frame):
            self._write(piece.to_ndarray())

    def fill_to(self, time_ms: int) -> None:
        if time_ms > self.end_ms + _SOUND_SLACK_MS:
            self._write(np.zeros((2, time_ms * _SAMPLES_PER_MS - self._count), np.float32))

    def finish(self, end_ms: int) -> None:
        self.fill_to(end_ms)
        self._container.mux(self._stream.encode(None))

    def _write(self, samples: np.ndarray) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(np.nan_to_num(samples)), "fltp", "stereo")
        frame.sample_rate = self._stream.codec_context.rate
        frame.time_base = Fraction(1, self._stream.codec_context.rate)
        frame.pts = self._count
        self._count += frame.samples
        self._container.mux(self._stream.encode(frame))
