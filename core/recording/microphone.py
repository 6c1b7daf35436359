"""Sound from an input device."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.portaudio import load_portaudio
from commentary_studio.core.media.samples import RATE
from commentary_studio.core.project.sounds import Pcm, peak_of

BLOCK_SECONDS = 0.02
_BUFFER_SECONDS = 0.4  # The callback is Python, and must be able to wait for the window's thread.
_CLOSING_SECONDS = 2
_INSTEAD = "A recording made elsewhere can still be imported."


class Block(NamedTuple):
    samples: Pcm
    arrived: float  # By `time.monotonic`: devices' own clocks are unreliable.
    overflowed: bool


def list_microphones(*, rescan: bool = False) -> list[str]:
    """`rescan` finds devices plugged in since the start, and may be used only while no stream is open."""
    devices = load_portaudio("Recording", _INSTEAD)
    if rescan:
        devices._terminate()
        devices._initialize()
    names = list(dict.fromkeys(device["name"] for device in _inputs(devices)))
    if not names:
        raise StudioError(f"There is no microphone. Connect one, and try again. {_INSTEAD}")
    return names


def _inputs(devices: Any) -> list[dict[str, Any]]:
    return [device for device in devices.query_devices() if device["max_input_channels"]]


class Microphone:
    """Listens until it is closed. `name` is from `list_microphones`, or empty for the system's default."""

    def __init__(self, name: str = "") -> None:
        self.take_block: Callable[[Block], None] | None = None  # Called on the device's thread, so it must not wait.
        self._peak: float | None = None
        self._devices = load_portaudio("Recording", _INSTEAD)
        try:
            self._stream = self._open(name)
            self._stream.start()
        except (self._devices.PortAudioError, ValueError) as error:
            raise StudioError(f"The microphone cannot be opened ({error}). {_INSTEAD}") from error
        self.rate = round(self._stream.samplerate)

    def read_peak(self) -> float | None:
        """The peak since the last reading, or None if no sound has arrived."""
        peak = self._peak
        self._peak = None
        return peak

    def close(self) -> None:
        def shut() -> None:
            with suppress(self._devices.PortAudioError):
                self._stream.abort()
                self._stream.close()

        self.take_block = None
        closing = threading.Thread(target=shut, daemon=True)  # A device that has gone may never answer.
        closing.start()
        closing.join(_CLOSING_SECONDS)

    def _open(self, name: str) -> Any:
        """Tries the studio's own rate and then the device's, each in mono and then in stereo."""
        index = next((device["index"] for device in _inputs(self._devices) if device["name"] == name), None)
        if name and index is None:
            raise ValueError(f"“{name}” is not connected")
        own_rate = round(self._devices.query_devices(index, "input")["default_samplerate"])
        refusals = []
        for rate, channels in product((RATE, own_rate), (1, 2)):
            try:
                return self._input_stream(index, rate, channels)
            except self._devices.PortAudioError as error:
                refusals.append(error)
        raise refusals[0]

    def _input_stream(self, device_index: int | None, rate: int, channels: int) -> Any:
        return self._devices.InputStream(
            samplerate=rate,
            blocksize=round(rate * BLOCK_SECONDS),
            device=device_index,
            channels=channels,
            dtype="int16",
            latency=_BUFFER_SECONDS,
            callback=self._on_block,
        )

    def _on_block(self, block: Pcm, frames: int, clock: Any, status: Any) -> None:
        arrived = time.monotonic()
        mono = (block.sum(axis=1) // block.shape[1]).astype(block.dtype)
        self._peak = max(self._peak or 0, peak_of(mono))
        take_block = self.take_block  # Another thread may clear the attribute at any moment.
        if take_block:
            take_block(Block(mono, arrived, bool(status.input_overflow)))
