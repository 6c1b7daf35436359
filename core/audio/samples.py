"""Sound as float arrays at one rate."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.errors import StudioError
from commentary_studio.core.media.reader import open_media, packets_of

Samples = NDArray[np.float32]  # (samples,) for speech and (samples, 2) for a mix.

RATE = 48_000
PER_MS = RATE // 1000
_DRIFT = 40 * PER_MS  # Timestamps wobble by less than this; more is a gap in the sound.


def read_mono(path: Path) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *(block[:, 0] for _, block in _decoded(path, "mono"))])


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


def _decoded(path: Path, layout: str) -> Iterator[tuple[float | None, Samples]]:
    """Blocks of (samples, channels), each with its time."""
    with open_media(path) as container:
        if not container.streams.audio:
            return
        stream, shape = container.streams.audio[0], None
        if stream.codec_context is None:
            raise StudioError(f"{path}: its sound uses a codec that cannot be decoded")
        resampler = av.AudioResampler("fltp", layout, RATE)
        for frame in _frames(packets_of(container, stream)):
            if shape != (
                shape := (frame.format.name, frame.layout.name, frame.sample_rate)
            ):  # Broadcasts change mid-way.
                resampler = av.AudioResampler("fltp", layout, RATE)
            for output in resampler.resample(frame):
                yield (None if output.pts is None else output.time), cast(Samples, output.to_ndarray().T)
        yield from ((None, cast(Samples, output.to_ndarray().T)) for output in resampler.resample(None))


def _frames(packets: Iterable["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue  # Its time is filled with silence.


def as_frame(samples: Samples, position: int) -> av.AudioFrame:
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    frame = av.AudioFrame.from_ndarray(planes, "fltp", "mono" if samples.ndim == 1 else "stereo")
    frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), position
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
