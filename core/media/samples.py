"""Sound as float arrays at one rate."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeVar, cast

import av
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.media.filtering import pulled, sound_graph

Samples = NDArray[np.float32]  # (samples,) for speech and (samples, channels) for a mix.

_Sample = TypeVar("_Sample", bound=np.generic)

RATE = 48_000
PER_MS = RATE // 1000
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}  # By the number of channels.


def silence(count: int, block_size: int, dtype: type[_Sample]) -> Iterator[NDArray[_Sample]]:
    """It comes in blocks, so that a gap of hours takes little memory."""
    for start in range(0, count, block_size):
        yield np.zeros(min(block_size, count - start), dtype)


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


def mix_into(target: NDArray[Any], sound: NDArray[Any], start: int) -> None:
    """Adds `sound` to `target` from index `start`, which may be negative. Whatever falls outside is left out."""
    part = sound[max(0, -start) : max(0, len(target) - start)]
    target[max(0, start) :][: len(part)] += part


def as_frame(samples: Samples, position: int, rate: int = RATE) -> av.AudioFrame:
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    frame = av.AudioFrame.from_ndarray(planes, "fltp", LAYOUTS[len(planes)])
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


def filtered(blocks: Iterable[Samples], *filters: tuple[str, str], rate: int = RATE) -> Iterator[av.AudioFrame]:
    """The sound after a chain of FFmpeg's filters, each given as its name and its options."""
    position = 0
    with sound_graph() as graph:
        for block in filter(len, blocks):
            frame = as_frame(block, position, rate)
            if position == 0:
                source = graph.add_abuffer(
                    format="fltp", sample_rate=rate, layout=frame.layout, time_base=frame.time_base
                )
                graph.link_nodes(source, *(graph.add(*own) for own in filters), graph.add("abuffersink")).configure()
            position += len(block)
            graph.push(frame)
            yield from pulled(graph)
        if position:
            graph.push(None)
            yield from pulled(graph)
