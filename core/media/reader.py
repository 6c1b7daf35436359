"""Exact, upright frames from real video files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import av
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.base.errors import ParseError, StudioError
from commentary_studio.core.base.frame_clock import join_timecode, split_timecode
from commentary_studio.core.base.timecodes import parse_time, short_clock
from commentary_studio.core.media.colour import is_hdr, mend_matrix, to_usual_colours
from commentary_studio.core.media.containers import (
    footage_stream,
    has_shape_only_in_container,
    is_joined,
    open_media,
    packets_of,
    sound_stream,
    sound_stream_titles,
    stored_end_seconds,
)
from commentary_studio.core.media.filtering import PictureFilter
from commentary_studio.core.media.stream_choice import picture_streams

Picture = NDArray[np.uint8]  # (height, width, RGB)

_SEEK_BEYOND_MS = 4000  # Nearer than this, decoding on is cheaper than going back to a key frame.
_END_TOLERANCE_MS = 1000  # Containers round their length, or count the sound's.
_CODEC_DELAY_MS = 100  # A picture may start so late only to make room for the start of the sound.
_FIRST_BACK_OFF_MS = 1000
_MOST_FRAMES_PER_SECOND = 1000  # Some files, such as DV, give their clock's rate instead.
_FEW_FRAMES_PER_SECOND = 20
_NEW_CODECS = ("av1", "vvc")  # Qt's player has no software decoder for these.
_ASSUMED_FRAMES_PER_SECOND = 25  # For a file that states no rate.


@dataclass(frozen=True)
class MediaInfo:
    duration_ms: int
    width: int  # As shown: upright, with square pixels.
    height: int
    frames_per_second: float
    has_audio: bool
    lead_ms: int  # From the start of the file, where players count from, to the first frame.
    sound_streams: tuple[str, ...] = ()  # Their titles.
    usual_sound_stream: int | None = None  # The number, from 1, of the one that a player would choose.
    is_joined: bool = False  # It is several recordings end to end.
    is_unusual: bool = False  # Players are apt to show its picture wrongly, or not at all.
    start_timecode: str = ""  # That of the first frame, if the file states one.
    sound_channels: int = 2  # Of the usual sound stream.


class VideoReader:
    """Gives the frame on show at any time. Going forward in small steps decodes each frame once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped_damage = False
        self._container = open_media(path)
        try:
            self._stream = footage_stream(self._container, path)
            self._start()
        except BaseException:
            self._container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        # The generator would otherwise keep this reader, its frames and its threads alive.
        self._frames: Iterator[av.VideoFrame] = iter(())
        self._container.close()

    def picture_at(self, time_ms: int, size: tuple[int, int] | None = None) -> Picture | None:
        """The upright picture, scaled to `size` (width, height). None where the file has ended."""
        frame = self.frame_at(time_ms)
        if frame is None:
            return None
        width, height = self.turned(size or (self.info.width, self.info.height))
        if to_usual_colours(frame):
            if is_hdr(frame):  # Tone mapping is slow, so it comes after scaling.
                frame = frame.reformat(width, height)
            [frame] = self._colours.push(frame)
        scaling = "AREA" if width < frame.width else "LANCZOS"
        pixels = self._scaler.reformat(frame, width, height, "rgb24", interpolation=scaling).to_ndarray()
        return cast(Picture, np.rot90(pixels, self.quarter_turns).copy())

    def skip_spare_frames(self) -> None:
        """Passes over the frames that no other is built on. That is quicker, but a few frames less exact."""
        if self._container.format.name != "avi" and self._frames_per_second > _FEW_FRAMES_PER_SECOND:
            self._stream.codec_context.skip_frame = "NONREF"

    def frame_start_ms(self, time_ms: int, step: int = 0) -> int:
        """When the frame on show at `time_ms` began, or the one after (1) or before it (-1)."""
        frame = self.frame_at(time_ms) or self._shown
        if step > 0:
            return self._time_ms(self._next or frame)
        if step < 0:
            return self.frame_start_ms(self._time_ms(frame) - 1)
        return self._time_ms(frame)

    def ends_early(self, reached_ms: int) -> bool:
        return reached_ms < self.info.duration_ms - _END_TOLERANCE_MS

    def cut_short_warning(self, reached_ms: int | None = None) -> str | None:
        """For a file that ends before its stated length. Without `reached_ms`, it finds out where that is."""
        if reached_ms is None:
            reached_ms = self._stored_end_ms(from_ms=self.info.duration_ms - _END_TOLERANCE_MS)
        if not self.ends_early(reached_ms):
            return None
        whole = short_clock(self.info.duration_ms)
        return f"{self.path.name} is cut short: only the first {short_clock(reached_ms)} of {whole} can be decoded."

    def _start(self) -> None:
        self._scaler = av.video.reformatter.VideoReformatter()
        self._colours = PictureFilter(to_usual_colours)
        rates = self._stream.average_rate, self._stream.guessed_rate
        stated_rate = next((rate for rate in rates if rate and rate < _MOST_FRAMES_PER_SECOND), None)
        self._frames_per_second = float(stated_rate or _ASSUMED_FRAMES_PER_SECOND)
        self._frames = self._decode()
        first = next(self._frames, None)
        if first is None:
            raise StudioError(f"{self.path}: no frame of its picture can be decoded")
        self.origin_seconds: float = first.time or 0.0
        self._show(first)
        self.quarter_turns = round(first.rotation / 90) % 4
        self.info = self._describe(first)

    def _describe(self, first: av.VideoFrame) -> MediaInfo:
        square_pixel_width = round(first.width * (self._stream.sample_aspect_ratio or 1))
        width, height = self.turned((square_pixel_width, first.height))
        file_start_ms = (self._container.start_time or 0) / 1000  # FFmpeg counts in microseconds.
        sound = sound_stream(self._container, self.path)
        is_new = self._stream.codec_context.codec.canonical_name in _NEW_CODECS
        has_rivals = len(picture_streams(self._container)) > 1  # Qt's player may take another of them.
        is_unusual = is_new or has_rivals or bool(to_usual_colours(first)) or has_shape_only_in_container(self._stream)
        return MediaInfo(
            duration_ms=max(1, self._duration_ms()),
            width=width,
            height=height,
            frames_per_second=self._frames_per_second,
            has_audio=bool(self._container.streams.audio),
            lead_ms=max(0, round(self.origin_seconds * 1000 - file_start_ms)),
            sound_streams=sound_stream_titles(self._container),
            usual_sound_stream=self._container.streams.audio.index(sound) + 1 if sound else None,
            is_joined=is_joined(self._container),
            is_unusual=is_unusual,
            start_timecode=self._start_timecode(),
            sound_channels=(sound.codec_context.channels if sound and sound.codec_context else 0) or 2,
        )

    def _start_timecode(self) -> str:
        """QuickTime has it in a stream, and MXF and Matroska may have it in the container."""
        for metadata in (
            self._stream.metadata,
            self._container.metadata,
            *(s.metadata for s in self._container.streams),
        ):
            stated = metadata.get("timecode") or metadata.get("TIMECODE") or ""
            with suppress(ParseError):
                return join_timecode(*split_timecode(stated), drop_frame=";" in stated or "." in stated)
        return ""

    def turned(self, size: tuple[int, int]) -> tuple[int, int]:
        """Converts between the size of the stored picture and that of the upright one, in either direction."""
        width, height = size
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def _show(self, frame: av.VideoFrame) -> None:
        """One frame is always decoded ahead, since its time says when the shown one ends."""
        self._shown = frame
        self._next = next(self._frames, None)

    def _duration_ms(self) -> int:
        stream = self._stream
        if self._container.format.name == "avi" and stream.frames:  # FFmpeg scales a cut AVI's duration to its size.
            return round(stream.frames * float(stream.time_base or 0) * 1000)
        if stream.duration and stream.time_base:
            stated_ms = round(stream.duration * stream.time_base * 1000)
            return self._length_meant_by(stated_ms) if self._container.format.name == "asf" else stated_ms
        try:
            return self._length_meant_by(parse_time(stream.metadata["DURATION"]))  # Matroska has it as a tag.
        except (KeyError, ParseError):
            return self._stored_end_ms()  # Files recorded as a stream state no length.

    def _length_meant_by(self, stated_ms: int) -> int:
        """Some writers state the picture's length, as mkvmerge does, and others where it ends on the file's clock."""
        if_end_ms = stated_ms - round(self.origin_seconds * 1000)
        if abs(if_end_ms - stated_ms) <= _CODEC_DELAY_MS:
            return if_end_ms
        stored_ms = self._stored_end_ms(from_ms=if_end_ms - _END_TOLERANCE_MS)
        return min(if_end_ms, stated_ms, key=lambda length_ms: abs(length_ms - stored_ms))

    def _stored_end_ms(self, from_ms: int = 0) -> int:
        """When the last frame in the file ends. Nothing is decoded, and reading starts near `from_ms` if it can."""
        from_seconds = self.origin_seconds + from_ms / 1000 if from_ms > 0 else None
        end = stored_end_seconds(self.path, self._stream.index, from_seconds, 1 / self._frames_per_second)
        if not end and from_ms > 0:
            return self._stored_end_ms()
        return round((end - self.origin_seconds) * 1000)

    def frame_at(self, time_ms: int) -> av.VideoFrame | None:
        """As it is stored. It belongs to the reader, and must not be changed."""
        time_ms = max(0, time_ms)
        far_ahead = self._next is not None and time_ms > self._time_ms(self._next) + _SEEK_BEYOND_MS
        if time_ms < self._time_ms(self._shown) or far_ahead:
            self._seek(time_ms)
        while self._next is not None and self._time_ms(self._next) <= time_ms:
            self._show(self._next)
        if self._next is None and time_ms >= self._last_frame_end_ms():
            return None
        return self._shown

    def _last_frame_end_ms(self) -> int:
        """The last frame stays on show until the stated end, unless the file was cut short."""
        shown_ms = float((self._shown.duration or 0) * (self._shown.time_base or 0)) * 1000
        end_ms = self._time_ms(self._shown) + round(shown_ms or 1000 / self._frames_per_second)
        return end_ms if self.ends_early(end_ms) else max(end_ms, self.info.duration_ms)

    def _seek(self, time_ms: int) -> None:
        """Some containers land after the time asked for, or on nothing, so back off until one does not."""
        back_ms = 0
        while back_ms <= time_ms:
            target = (self.origin_seconds + (time_ms - back_ms) / 1000) / float(self._stream.time_base or 1)
            try:
                self._container.seek(int(target), stream=self._stream)
            except av.FFmpegError:
                break
            if self._resume(time_ms):
                return
            back_ms = max(_FIRST_BACK_OFF_MS, back_ms * 4)
        self._start_over(time_ms)

    def _start_over(self, time_ms: int) -> None:
        self._container.close()
        self._container = open_media(self.path)
        self._stream = footage_stream(self._container, self.path)
        if not self._resume(time_ms):
            raise StudioError(f"{self.path}: changed while it was being read")

    def _resume(self, latest_ms: int) -> bool:
        """Decodes from where the container stands, and says whether that is at or before `latest_ms`."""
        self._frames = self._decode()
        frame = next(self._frames, None)
        if frame is None or self._time_ms(frame) > latest_ms:
            return False
        self._show(frame)
        return True

    def _decode(self) -> Iterator[av.VideoFrame]:
        # AVI stores only the order of decoding, so reordered frames come out with one another's times.
        in_decode_order = self._container.format.name == "avi"
        times: list[int] = []
        for packet in packets_of(self._container, self._stream):
            if in_decode_order and packet.dts is not None:
                times.append(packet.dts)
            try:
                frames = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self.skipped_damage = True
                if times:
                    times.pop()
                continue
            for frame in frames:
                frame.time_base = self._stream.time_base or frame.time_base
                if times:
                    frame.pts = times.pop(0)
                if frame.pts is not None:
                    mend_matrix(frame)
                    yield frame

    def _time_ms(self, frame: av.VideoFrame) -> int:
        return round(((frame.time or 0) - self.origin_seconds) * 1000)


def probe(path: Path) -> MediaInfo:
    with VideoReader(path) as reader:
        return reader.info
