"""Sound from an input device."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.portaudio import load_portaudio
from commentary_studio.core.media.samples import RATE
from commentary_studio.core.project.sounds import Pcm, peak_of

BLOCK_SECONDS = 0.02
_BUFFER_SECONDS = 0.4  # The callback is Python, and must be able to wait for the window's thread.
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
    names = list(dict.fromkeys(device["name"] for device in devices.query_devices() if device["max_input_channels"]))
    if not names:
        raise StudioError(f"There is no microphone. Connect one, and try again. {_INSTEAD}")
    return names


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
        peak, self._peak = self._peak, None
        return peak

    def close(self) -> None:
        def shut() -> None:
            with suppress(self._devices.PortAudioError):
                self._stream.abort()
                self._stream.close()

        self.take_block = None
        closing = threading.Thread(target=shut, daemon=True)  # A device that has gone may never answer.
        closing.start()
        closing.join(2)

    def _open(self, name: str) -> Any:
        inputs = [device for device in self._devices.query_devices() if device["max_input_channels"]]
        index = next((device["index"] for device in inputs if device["name"] == name), None)
        if name and index is None:
            raise ValueError(f"“{name}” is not connected")
        device = self._devices.query_devices(index, "input")
        shapes = [(rate, channels) for rate in (RATE, round(device["default_samplerate"])) for channels in (1, 2)]
        refusals = []
        for rate, channels in shapes:
            try:
                return self._devices.InputStream(
                    rate, round(rate * BLOCK_SECONDS), index, channels, "int16", _BUFFER_SECONDS, callback=self._hear
                )
            except self._devices.PortAudioError as error:
                refusals.append(error)
        raise refusals[0]

    def _hear(self, block: Pcm, frames: int, clock: Any, status: Any) -> None:
        arrived, samples = time.monotonic(), (block.sum(axis=1) // block.shape[1]).astype(block.dtype)
        self._peak = max(self._peak or 0, peak_of(samples))
        if take_block := self.take_block:
            take_block(Block(samples, arrived, bool(status.input_overflow)))
