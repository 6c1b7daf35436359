"""How likely each moment of a sound is to be speech, by Silero's detector. It is small, and needs no torch."""

from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from typing import Any, NamedTuple

import numpy as np

from commentary_studio.core.media.samples import Samples, in_blocks

RATE = 16_000
PER_MS = RATE // 1000
FRAME = 512  # The detector's step, in samples.
FRAME_MS = FRAME // PER_MS
_CONTEXT = 64  # The detector wants this many samples from before each frame.
_FRAMES_AT_ONCE = 128


class Frame(NamedTuple):
    samples: Samples
    likelihood: float


def judged(blocks: Iterable[Samples]) -> Iterator[Frame]:
    session = _load()
    hidden = np.zeros((1, 1, 128), np.float32)
    cell = np.zeros_like(hidden)
    context = np.zeros((1, _CONTEXT), np.float32)
    for block in in_blocks(blocks, _FRAMES_AT_ONCE * FRAME):
        frames = np.pad(block, (0, -len(block) % FRAME)).reshape(-1, FRAME)
        inputs = np.hstack([np.vstack([context, frames[:-1, -_CONTEXT:]]), frames])
        likelihoods, hidden, cell = session.run(None, {"input": inputs, "h": hidden, "c": cell})
        context = frames[-1:, -_CONTEXT:]
        for samples, likelihood in zip(frames, likelihoods.tolist(), strict=True):
            yield Frame(samples, likelihood)


def _load() -> Any:
    import onnxruntime  # A silent video does without it.

    # Importing the package would load torch, so only its file is used.
    model = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
