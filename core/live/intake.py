"""The frames and sound of one connection, on the recording's clock. It drops frames before it falls behind."""

import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from commentary_studio.core.base.wording import counted
from commentary_studio.core.live.connection import Disconnected
from commentary_studio.core.live.timing import Backlog, Pacer, Splicer
from commentary_studio.core.media.stream_choice import sound_with, usual_picture

_MOST_RATE = 30  # Frames a second.
_USUAL_RATE = 25
_THINNED_RATE = 5  # Still enough for the observers.
# By the backlog in seconds: first fewer frames are recorded, and then only key frames are decoded.
_THIN_FROM = 0.3
_SKIP_FROM = 2.0
_PLAYLISTS = ("hls", "dash")


class Arrival(NamedTuple):
    frame: av.VideoFrame | av.AudioFrame
    time_ms: int | None  # Only sound may have none.


class Intake:
    def __init__(
        self, container: InputContainer, splicer: Splicer, stopping: threading.Event, sound_stream: int | None = None
    ) -> None:
        self.heard_at = 0.0  # When the last packet of picture came, even one that was dropped.
        self._container = container
        self._splicer = splicer
        self._stopping = stopping
        video = usual_picture(container)
        if video is None or video.codec_context is None:
            raise Disconnected("it has no picture that can be decoded")
        self._video = video
        sound = _numbered_sound(container, sound_stream) if sound_stream else sound_with(video, container)
        self._sound = sound if sound and sound.codec_context else None
        self._backlog = Backlog()
        self._pacer = Pacer() if self.is_finite or container.format.name in _PLAYLISTS else None
        self._is_untimed = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
        self._is_skipping = False
        self._has_picture = False
        self._packet_ms: int | None = None
        self._given_ms: int | None = None
        self._due_ms = 0.0
        splicer.begin_again()

    @property
    def is_finite(self) -> bool:
        """A served file, or a playlist that is complete."""
        return bool(self._container.duration)

    @property
    def has_sound(self) -> bool:
        return self._sound is not None

    @property
    def pixel_aspect(self) -> float:
        return float(self._video.sample_aspect_ratio or 1)

    @property
    def frames_per_second(self) -> float:
        return min(_MOST_RATE, max(1, float(self._video.average_rate or self._video.guessed_rate or _USUAL_RATE)))

    def arrivals(self) -> Iterator[Arrival]:
        """The time that the caller takes over each one counts towards the backlog."""
        for packet in self._packets():
            began = time.monotonic()
            for arrival in self._unpack(packet):
                began += self._wait_for(arrival)
                yield arrival
            self._backlog.worked(time.monotonic() - began)

    def _packets(self) -> Iterator[av.Packet]:  # type: ignore[type-arg]
        wanted: list[Any] = [own for own in (self._video, self._sound) if own]
        for stream in self._container.streams:
            if stream not in wanted:  # Or a playlist's other qualities would be fetched too.
                stream.discard = av.stream.Discard.all
        while not self._stopping.is_set():
            try:
                for packet in self._container.demux(wanted):
                    if self._stopping.is_set():
                        return
                    yield packet
                return
            except av.BlockingIOError:  # A Mac's camera says so between frames.
                time.sleep(0.005)

    def _unpack(self, packet: av.Packet) -> Iterator[Arrival]:  # type: ignore[type-arg]
        is_picture = packet.stream is self._video
        if not (self._should_decode(packet) if is_picture else self._has_picture):
            return
        try:
            frames = packet.decode()
        except av.FFmpegError:
            return  # Damaged on its way.
        for frame in frames:
            stated_ms = None if frame.pts is None or not frame.time_base else round(frame.time * 1000)
            if isinstance(frame, av.AudioFrame):
                yield Arrival(frame, None if stated_ms is None else self._splicer.sound_time(stated_ms))
            elif (time_ms := self._time_to_show(stated_ms)) is not None:
                yield Arrival(frame, time_ms)

    def _should_decode(self, packet: av.Packet) -> bool:  # type: ignore[type-arg]
        """Once one packet is skipped, the rest are useless up to the next key frame."""
        self.heard_at = time.monotonic()
        stated = packet.pts if packet.dts is None else packet.dts
        if stated is not None and packet.time_base:
            packet_ms = round(stated * packet.time_base * 1000)
            if self._packet_ms is not None:
                self._backlog.advanced((packet_ms - self._packet_ms) / 1000)
            self._packet_ms = packet_ms
        else:
            self._backlog.advanced(1 / self.frames_per_second)
        is_far_behind = self._backlog.seconds > _SKIP_FROM
        if packet.is_keyframe:
            self._is_skipping = False
            return not (is_far_behind and self._video.codec.intra_only)
        self._is_skipping |= is_far_behind
        return not self._is_skipping

    def _time_to_show(self, stated_ms: int | None) -> int | None:
        """None for a frame that is dropped."""
        now = time.monotonic()
        if stated_ms is None or self._is_untimed:
            stated_ms = round(now * 1000)
        time_ms = self._splicer.picture_time(stated_ms, now)
        self._has_picture = True
        step_ms = 1000 / (_THINNED_RATE if self._backlog.seconds > _THIN_FROM else _MOST_RATE)
        if self._given_ms is not None and (time_ms <= self._given_ms or time_ms < self._due_ms - step_ms / 4):
            return None
        self._given_ms = time_ms
        self._due_ms = max(self._due_ms, time_ms - step_ms / 2) + step_ms
        return time_ms

    def _wait_for(self, arrival: Arrival) -> float:
        """Returns the seconds that it waited."""
        if self._pacer is None or arrival.time_ms is None or isinstance(arrival.frame, av.AudioFrame):
            return 0
        began = time.monotonic()
        self._stopping.wait(self._pacer.seconds_until(arrival.time_ms, began))
        return time.monotonic() - began


def _numbered_sound(container: InputContainer, number: int) -> av.AudioStream:
    sounds = container.streams.audio
    if number > len(sounds):
        raise Disconnected(f"it has {counted(len(sounds), 'sound stream')}, and none is number {number}")
    if sounds[number - 1].codec_context is None:
        raise Disconnected(f"its sound stream {number} cannot be decoded")
    return sounds[number - 1]
