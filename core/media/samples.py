"""Sound as float arrays at one rate."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import TypeVar, cast

import av
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.media.reader import open_media, packets_of

Samples = NDArray[np.float32]  # (samples,) for speech and (samples, 2) for a mix.

_Sample = TypeVar("_Sample", bound=np.generic)

RATE = 48_000
PER_MS = RATE // 1000
_DRIFT = 40 * PER_MS  # Timestamps wobble by less than this; more is a gap in the sound.


def read_mono(path: Path) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *(block[:, 0] for _, block in _decoded(path, "mono"))])


def mono_blocks(path: Path, rate: int = RATE) -> Iterator[Samples]:
    """A file's sound from its first sample to its last, with any gaps filled."""
    position, origin = 0, None
    for seconds, block in _decoded(path, "mono", rate):
        origin = seconds if origin is None else origin
        late = 0 if seconds is None or origin is None else round((seconds - origin) * rate) - position
        for start in range(0, late if late > _DRIFT * rate / RATE else 0, rate):
            position += min(rate, late - start)
            yield np.zeros(min(rate, late - start), np.float32)
        position += len(block)
        yield block[:, 0]


def sound_facts(path: Path) -> tuple[int, int]:
    """A file's sampling rate, and its length in milliseconds, or 0 if it does not say."""
    with open_media(path, "a sound file") as container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise StudioError(f"{path}: has no sound that can be decoded")
        return container.streams.audio[0].rate or RATE, (container.duration or 0) // 1000


def in_blocks(parts: Iterable[NDArray[_Sample]], size: int) -> Iterator[NDArray[_Sample]]:
    """The same samples in blocks of `size`; the last may be shorter."""
    held: list[NDArray[_Sample]] = []
    count = 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count >= size:
            joined, count = np.concatenate(held), count % size
            yield from np.split(joined[: len(joined) - count], len(joined) // size)
            held = [joined[len(joined) - count :]]
    if count:
        yield np.concatenate(held)


def stereo_blocks(path: Path, origin_seconds: float, size: int) -> Iterator[Samples]:
    """A file's sound from `origin_seconds` on its clock, gaps filled, then silence without end."""
    held, position = np.zeros((0, 2), np.float32), 0
    for seconds, block in _decoded(path, "stereo"):
        late = 0 if seconds is None else round((seconds - origin_seconds) * RATE) - position
        late = late if abs(late) > _DRIFT or position == 0 else 0
        silence = (np.zeros((min(size, late - start), 2), np.float32) for start in range(0, late, size))
        for part in chain(silence, [block[max(0, -late) :]]):
            held, position = np.concatenate([held, part]), position + len(part)
            while len(held) >= size:
                yield held[:size]
                held = held[size:]
    while True:
        yield np.pad(held, ((0, size - len(held)), (0, 0)))
        held = held[:0]


def _decoded(path: Path, layout: str, rate: int = RATE) -> Iterator[tuple[float | None, Samples]]:
    """Blocks of (samples, channels), each with its time."""
    with open_media(path) as container:
        if not container.streams.audio:
            return
        stream, shape = container.streams.audio[0], None
        if stream.codec_context is None:
            raise StudioError(f"{path}: its sound uses a codec that cannot be decoded")
        resampler = av.AudioResampler("fltp", layout, rate)
        for frame in _frames(packets_of(container, stream)):
            if shape != (
                shape := (frame.format.name, frame.layout.name, frame.sample_rate)
            ):  # Broadcasts change mid-way.
                resampler = av.AudioResampler("fltp", layout, rate)
            for output in resampler.resample(frame):
                yield (None if output.pts is None else output.time), cast(Samples, output.to_ndarray().T)
        yield from ((None, cast(Samples, output.to_ndarray().T)) for output in resampler.resample(None))


def _frames(packets: Iterable["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue  # Its time is filled with silence.


def as_frame(samples: Samples, position: int, rate: int = RATE) -> av.AudioFrame:
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    frame = av.AudioFrame.from_ndarray(planes, "fltp", "mono" if samples.ndim == 1 else "stereo")
    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), position
    return frame


def at_speed(speech: Samples, speed: float) -> Samples:
    """Faster or slower at the same pitch, and exactly as long as the speed says."""
    if speed == 1:
        return speech
    graph = av.filter.Graph()
    stages = math.ceil(abs(math.log2(speed)))  # The filter is at its best between half and double.
    source = graph.add_abuffer(format="fltp", sample_rate=RATE, layout="mono", time_base=Fraction(1, RATE))
    tempos = [graph.add("atempo", str(speed ** (1 / stages))) for _ in range(stages)]
    graph.link_nodes(source, *tempos, graph.add("abuffersink")).configure()
    graph.push(as_frame(np.pad(speech, (0, RATE // 2)), 0))
    graph.push(None)
    parts = []
    while True:
        try:
            parts.append(graph.pull().to_ndarray().ravel())
        except av.EOFError:
            return cast(Samples, np.concatenate(parts)[: int(len(speech) / speed)])
