"""Sound as float arrays at one rate."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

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


class SoundFacts(NamedTuple):
    rate: int
    length_ms: int  # It is 0 if the file does not say.


def read_mono(path: Path) -> Samples:
    blocks = [block[:, 0] for _, block in _decoded(path, "mono")]
    return np.concatenate(blocks) if blocks else np.zeros(0, np.float32)


def mono_blocks(path: Path, rate: int = RATE) -> Iterator[Samples]:
    """A file's sound from its first sample to its last, with any gaps filled."""
    position = 0
    origin_seconds = None
    for seconds, block in _decoded(path, "mono", rate):
        if seconds is not None:
            if origin_seconds is None:
                origin_seconds = seconds
            gap = round((seconds - origin_seconds) * rate) - position
            if gap > _DRIFT * rate / RATE:
                yield from silence(gap, rate, np.float32)
                position += gap
        position += len(block)
        yield block[:, 0]


def silence(count: int, block_size: int, dtype: type[_Sample]) -> Iterator[NDArray[_Sample]]:
    """It comes in blocks, so that a gap of hours takes little memory."""
    for start in range(0, count, block_size):
        yield np.zeros(min(block_size, count - start), dtype)


def sound_facts(path: Path) -> SoundFacts:
    with open_media(path, "a sound file") as container:
        streams = container.streams.audio
        if not streams or streams[0].codec_context is None:
            raise StudioError(f"{path}: has no sound that can be decoded")
        return SoundFacts(rate=streams[0].rate or RATE, length_ms=(container.duration or 0) // 1000)


def in_blocks(parts: Iterable[NDArray[_Sample]], size: int) -> Iterator[NDArray[_Sample]]:
    """The same samples in blocks of `size`; the last may be shorter."""
    held: list[NDArray[_Sample]] = []
    count = 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count >= size:
            joined = np.concatenate(held)
            count %= size
            whole = len(joined) - count
            yield from np.split(joined[:whole], whole // size)
            held = [joined[whole:]]
    if count:
        yield np.concatenate(held)


def stereo_blocks(path: Path, origin_seconds: float, size: int) -> Iterator[Samples]:
    """A file's sound from `origin_seconds` on its clock, gaps filled, then silence without end."""
    for block in in_blocks(_stereo_on_clock(path, origin_seconds, size), size):
        yield np.pad(block, ((0, size - len(block)), (0, 0)))
    while True:
        yield np.zeros((size, 2), np.float32)


def _stereo_on_clock(path: Path, origin_seconds: float, silence_size: int) -> Iterator[Samples]:
    """Silence goes before a block that is late, and a block that is early loses its start."""
    position = 0
    for seconds, block in _decoded(path, "stereo"):
        late = 0 if seconds is None else round((seconds - origin_seconds) * RATE) - position
        if position > 0 and abs(late) <= _DRIFT:
            late = 0
        for part in silence(late, silence_size, np.float32):
            yield np.column_stack([part, part])
        kept = block[max(0, -late) :]
        position += max(0, late) + len(kept)
        yield kept


def _decoded(path: Path, layout: str, rate: int = RATE) -> Iterator[tuple[float | None, Samples]]:
    """Blocks of (samples, channels), each with its time if it has one."""
    with open_media(path) as container:
        if not container.streams.audio:
            return
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise StudioError(f"{path}: its sound uses a codec that cannot be decoded")
        resampler = av.AudioResampler("fltp", layout, rate)
        last_shape = None
        for frame in _frames(packets_of(container, stream)):
            shape = (frame.format.name, frame.layout.name, frame.sample_rate)
            if shape != last_shape:  # A broadcast may change its format part of the way through.
                resampler = av.AudioResampler("fltp", layout, rate)
                last_shape = shape
            for output in resampler.resample(frame):
                seconds = None if output.pts is None else output.time
                yield seconds, cast(Samples, output.to_ndarray().T)
        for output in resampler.resample(None):
            yield None, cast(Samples, output.to_ndarray().T)


def _frames(packets: Iterable["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            continue  # Its time is filled with silence.


def mix_into(target: NDArray[Any], sound: NDArray[Any], start: int) -> None:
    """Adds `sound` to `target` from index `start`, which may be negative. Whatever falls outside is left out."""
    part = sound[max(0, -start) : max(0, len(target) - start)]
    target[max(0, start) :][: len(part)] += part


def as_frame(samples: Samples, position: int, rate: int = RATE) -> av.AudioFrame:
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    frame = av.AudioFrame.from_ndarray(planes, "fltp", "mono" if samples.ndim == 1 else "stereo")
    frame.sample_rate = rate
    frame.time_base = Fraction(1, rate)
    frame.pts = position
    return frame


def at_speed(speech: Samples, speed: float) -> Samples:
    """Faster or slower at the same pitch, and exactly as long as the speed says."""
    if speed == 1:
        return speech
    stages = math.ceil(abs(math.log2(speed)))  # The filter is at its best between half and double.
    tempos = [("atempo", str(speed ** (1 / stages))) for _ in range(stages)]
    padded = np.pad(speech, (0, RATE // 2))  # With this padding, the result is never too short.
    parts = [frame.to_ndarray().ravel() for frame in filtered([padded], *tempos)]
    return cast(Samples, np.concatenate(parts)[: int(len(speech) / speed)])


def filtered(blocks: Iterable[Samples], *filters: tuple[str, str]) -> Iterator[av.AudioFrame]:
    """The sound after a chain of FFmpeg's filters, each given as its name and its options."""
    graph = av.filter.Graph()
    position = 0
    for block in filter(len, blocks):
        frame = as_frame(block, position)
        if position == 0:
            source = graph.add_abuffer(format="fltp", sample_rate=RATE, layout=frame.layout, time_base=frame.time_base)
            graph.link_nodes(source, *(graph.add(*own) for own in filters), graph.add("abuffersink")).configure()
        position += len(block)
        graph.push(frame)
        yield from pulled(graph)
    if position:
        graph.push(None)
        yield from pulled(graph)


def pulled(graph: "av.filter.Graph") -> Iterator[Any]:
    """The frames that a filter graph has ready."""
    with suppress(av.EOFError, av.BlockingIOError):
        while True:
            yield graph.pull()
