"""Speech through the sound device, in time with a clock that is not the device's."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.portaudio import load_portaudio
from commentary_studio.core.media.samples import PER_MS, RATE, Samples

_LATENCY_SECONDS = 0.08  # The callback is Python, and must be able to wait for the window's thread.
_MOST_DRIFT_MS = 70
_SMOOTHING = 0.05


class SpeechOutput:
    """The window's thread replaces `ready`, `volume` and the anchor whole; the device's thread only reads them."""

    def __init__(self) -> None:
        self.ready: tuple[tuple[int, Samples], ...] = ()
        self.volume = 1.0
        self._anchor: tuple[float, float, float] | None = None  # The video's time, when that was, and the rate.
        self._cursor_ms: float | None = None
        self._drift_ms = 0.0
        sounddevice = load_portaudio("Playing speech", "Exporting works without it.")
        self._device_error = sounddevice.PortAudioError
        try:
            self._stream = sounddevice.OutputStream(
                RATE, 10 * PER_MS, channels=1, dtype="float32", latency=_LATENCY_SECONDS, callback=self._fill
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
        self._anchor = position_ms, time.monotonic(), rate
        if jumped:
            self._cursor_ms = None

    def hush(self) -> None:
        self._anchor = self._cursor_ms = None

    def close(self) -> None:
        with suppress(self._device_error):
            self._stream.abort()
            self._stream.close()

    def _fill(self, block: Samples, frames: int, clock: Any, status: Any) -> None:
        block.fill(0)
        anchor, cursor_ms = self._anchor, self._cursor_ms
        if anchor is None:
            return
        position_ms, since, rate = anchor
        delay = clock.outputBufferDacTime - clock.currentTime
        due_ms = position_ms + (time.monotonic() - since + (delay if 0 < delay < 1 else _LATENCY_SECONDS)) * 1000 * rate
        # Both clocks jitter, so the sound runs on by its own samples and is only corrected for a lasting drift.
        self._drift_ms = 0 if cursor_ms is None else self._drift_ms + _SMOOTHING * (due_ms - cursor_ms - self._drift_ms)
        if cursor_ms is None or abs(self._drift_ms) > _MOST_DRIFT_MS * rate:
            cursor_ms, self._drift_ms = due_ms, 0
        for start_ms, sound in self.ready:
            offset = round((cursor_ms - start_ms) / rate * PER_MS)
            part = sound[max(0, offset) : max(0, offset + frames)]
            block[max(0, -offset) :, 0][: len(part)] += part * self.volume
        np.clip(block, -1, 1, out=block)
        if self._cursor_ms is not None or self._anchor is anchor:
            self._cursor_ms = cursor_ms + frames / PER_MS * rate
