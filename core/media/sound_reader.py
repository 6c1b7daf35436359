"""Decoding a file's sound."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, cast

import av
import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.containers import (
    open_media,
    packets_of,
    sound_stream,
    sound_stream_titles,
    stored_end_seconds,
)
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.samples import LAYOUTS, RATE, Samples, in_blocks, silence

_DRIFT_SECONDS = 0.025  # Timestamps wobble by less than this; more is a gap in the sound.
_RUN_UP_SECONDS = 5  # Seeking is rough in some containers, and a decoder needs a moment to settle.
_CANCELLED = 0.1  # Channels are in opposite phase if their sum has less than this share of their difference's power.

_Timed = tuple[float | None, Samples]  # A block of (samples, channels), with its time in seconds if it has one.


class SoundFacts(NamedTuple):
    rate: int
    length_ms: int  # It is 0 if the file does not say.
    channels: int  # Of the smallest usual layout, from stereo up, that holds all of its own.


@dataclass(frozen=True)
class Sound:
    """One sound stream of a file."""

    path: Path
    stream: int | None = None  # From 1. None is the one that a player would choose.
    origin_seconds: float | None = None  # Where on the file's clock to begin. None is at its first sample.

    @classmethod
    def as_played(cls, path: Path, stream: int | None = None) -> Self:
        """The sound of any file, counted from its first frame if it has a picture, and else from where it starts."""
        with suppress(StudioError), VideoReader(path) as reader:
            return cls(path, stream, reader.origin_seconds)
        with open_media(path, "a sound file") as container:
            start = container.start_time if len(container.streams.audio) > 1 else None  # One may begin after another.
        return cls(path, stream, None if start is None else start / av.time_base)

    def choices(self) -> tuple[tuple[str, ...], int | None]:
        """The titles of all the file's sound streams, and the number of this one."""
        with open_media(self.path, "a sound file") as container:
            stream = sound_stream(container, self.path, self.stream)
            return sound_stream_titles(container), container.streams.audio.index(stream) + 1 if stream else None

    def facts(self) -> SoundFacts:
        with open_media(self.path, "a sound file") as container:
            stream = sound_stream(container, self.path, self.stream)
            if stream is None or stream.codec_context is None:
                raise StudioError(f"{self.path}: has no sound that can be decoded")
            channels = min(
                (count for count in LAYOUTS if count >= max(2, stream.codec_context.channels)), default=max(LAYOUTS)
            )
            return SoundFacts(stream.codec_context.rate or RATE, (container.duration or 0) // 1000, channels)

    def ms_beyond(self, time_ms: int) -> int:
        """How long it goes on after this time. The file's own length may be another stream's, or count from zero."""
        with open_media(self.path, "a sound file") as container:
            stream = sound_stream(container, self.path, self.stream)
            if stream is None:
                return 0
            index = stream.index
            # A damaged timestamp must not lengthen it.
            latest = (max(0, container.start_time or 0) + (container.duration or math.inf)) / av.time_base
        seconds = (self.origin_seconds or 0) + time_ms / 1000
        end = stored_end_seconds(self.path, index, max(0, seconds - _RUN_UP_SECONDS))
        return max(0, round(1000 * (min(end, latest) - seconds)))

    def blocks(self, channels: int = 2, rate: int = RATE) -> Iterator[Samples]:
        """In (samples, channels). Silence goes before a block that is late, and one that is early loses its start."""
        position = 0
        origin = self.origin_seconds
        for seconds, block in self._decoded(LAYOUTS[channels], rate):
            origin = seconds if origin is None else origin
            late = 0 if seconds is None or origin is None else round((seconds - origin) * rate) - position
            if position > 0 and abs(late) <= _DRIFT_SECONDS * rate:
                late = 0
            for part in silence(late, rate, np.float32):
                yield np.repeat(part[:, None], channels, 1)
            kept = block[max(0, -late) :]
            position += max(0, late) + len(kept)
            yield kept

    def mono_blocks(self, rate: int = RATE) -> Iterator[Samples]:
        """Channels in opposite phase would cancel each other, so their difference is taken instead."""
        for block in in_blocks(self.blocks(2, rate), rate):
            together = block[:, 0] + block[:, 1]
            apart = block[:, 0] - block[:, 1]
            is_opposed = np.square(together).sum() < _CANCELLED * np.square(apart).sum()
            yield (apart if is_opposed else together) * np.float32(0.5**0.5)

    def _decoded(self, layout: str, rate: int) -> Iterator[_Timed]:
        with open_media(self.path) as container:
            stream = sound_stream(container, self.path, self.stream)
            if stream is None:
                return
            if stream.codec_context is None:
                raise StudioError(f"{self.path}: its sound uses a codec that cannot be decoded")
            from_ticks = round(((self.origin_seconds or 0) - _RUN_UP_SECONDS) * av.time_base)
            if from_ticks > max(0, container.start_time or 0):
                with suppress(av.FFmpegError):
                    container.seek(from_ticks)
            yield from _resampled(_frames(packets_of(container, stream)), layout, rate)


def read_mono(path: Path) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *Sound(path).mono_blocks()])


def _resampled(frames: Iterable[av.AudioFrame], layout: str, rate: int) -> Iterator[_Timed]:
    resampler = av.AudioResampler("fltp", layout, rate)
    last_shape = None
    for frame in frames:
        shape = (frame.format.name, frame.layout.name, frame.sample_rate)
        if shape != last_shape:  # A broadcast may change its format part of the way through.
            resampler = av.AudioResampler("fltp", layout, rate)
            last_shape = shape
        for output in resampler.resample(frame):
            yield None if output.pts is None else output.time, cast(Samples, output.to_ndarray().T)
    for output in resampler.resample(None):
        yield None, cast(Samples, output.to_ndarray().T)


def _frames(packets: Iterable["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue  # Its time is filled with silence.
