"""Speech through the sound device, in time with a clock that is not the device's."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.portaudio import load_portaudio
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, mix_into

_LATENCY_SECONDS = 0.08  # The callback is Python, and must be able to wait for the window's thread.
_MOST_DRIFT_MS = 70
_SMOOTHING = 0.05  # The share of each block's drift that counts towards the lasting drift.
_BLOCK_MS = 10


class _Anchor(NamedTuple):
    """Where the video was at one moment, from which its later positions follow."""

    position_ms: float
    at_seconds: float  # By `time.monotonic`.
    rate: float


class SpeechOutput:
    """The window's thread replaces `ready`, `volume` and the anchor whole; the device's thread only reads them."""

    def __init__(self) -> None:
        self.ready: tuple[tuple[int, Samples], ...] = ()  # Each sound comes with the millisecond at which it starts.
        self.volume = 1.0
        self._anchor: _Anchor | None = None
        self._cursor_ms: float | None = None  # The video's time at the start of the next block.
        self._drift_ms = 0.0
        sounddevice = load_portaudio("Playing speech", "Exporting works without it.")
        self._device_error = sounddevice.PortAudioError
        try:
            self._stream = sounddevice.OutputStream(
                samplerate=RATE,
                blocksize=_BLOCK_MS * PER_MS,
                channels=1,
                dtype="float32",
                latency=_LATENCY_SECONDS,
                callback=self._fill,
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise StudioError(
                f"There is no sound output device ({error}). Connect one, or on Linux install pulseaudio and "
                "libasound2-plugins, then start again. Exporting speech works without one."
            ) from error

    @property
    def is_alive(self) -> bool:
        return bool(self._stream.active)

    def follow(self, position_ms: int, rate: float, *, jumped: bool = False) -> None:
        self._anchor = _Anchor(position_ms, time.monotonic(), rate)
        if jumped:
            self._cursor_ms = None

    def hush(self) -> None:
        self._anchor = None
        self._cursor_ms = None

    def close(self) -> None:
        with suppress(self._device_error):
            self._stream.abort()
            self._stream.close()

    def _fill(self, block: Samples, frames: int, clock: Any, status: Any) -> None:
        block.fill(0)
        anchor = self._anchor
        if anchor is None:
            return
        cursor_ms = self._corrected(self._cursor_ms, _due_ms(anchor, clock), anchor.rate)
        for start_ms, sound in self.ready:
            mix_into(block[:, 0], sound, round((start_ms - cursor_ms) / anchor.rate * PER_MS))
        block *= self.volume
        np.clip(block, -1, 1, out=block)
        has_jumped_meanwhile = self._cursor_ms is None and self._anchor is not anchor
        if not has_jumped_meanwhile:
            self._cursor_ms = cursor_ms + frames / PER_MS * anchor.rate

    def _corrected(self, cursor_ms: float | None, due_ms: float, rate: float) -> float:
        """Both clocks jitter, so the sound runs on by its own samples and is only corrected for a lasting drift."""
        if cursor_ms is not None:
            self._drift_ms += _SMOOTHING * (due_ms - cursor_ms - self._drift_ms)
            if abs(self._drift_ms) <= _MOST_DRIFT_MS * rate:
                return cursor_ms
        self._drift_ms = 0
        return due_ms


def _due_ms(anchor: _Anchor, clock: Any) -> float:
    """Where the video will be when the block that is being filled is heard."""
    delay: float = clock.outputBufferDacTime - clock.currentTime
    if not 0 < delay < 1:  # The device does not know its own delay.
        delay = _LATENCY_SECONDS
    return anchor.position_ms + (time.monotonic() - anchor.at_seconds + delay) * 1000 * anchor.rate
