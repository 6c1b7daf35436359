"""Finding speech with Silero's detector. Whisper hears only that, since it makes words up for silence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import distribution

import numpy as np
import onnxruntime

from commentary_studio.core.media.samples import Samples, in_blocks
from commentary_studio.models.asr.cleaning import FRAME, PER_MS

FRAME_MS = FRAME // PER_MS
_CONTEXT = 64
_SURE, _DOUBTFUL = 0.5, 0.35
# In frames.
_PAUSE, _SHORTEST, _LONGEST, _MARGIN = 10, 5, 750, 5


@dataclass(frozen=True)
class Stretch:
    """Unbroken speech. Its sound begins a little before it, and ends a little after."""

    start_ms: int
    end_ms: int
    sound_start_ms: int
    sound: Samples


def find_speech(blocks: Iterable[Samples]) -> Iterator[Stretch]:
    held: list[tuple[Samples, float]] = []  # From frame `first` on.
    first, began, quiet = 0, None, 0
    for frame, likelihood in _judged(blocks):
        held.append((frame, likelihood))
        if began is None and likelihood >= _SURE:
            began, quiet = len(held) - 1, 0
        elif began is not None:
            quiet = quiet + 1 if likelihood < (_SURE if quiet else _DOUBTFUL) else 0
        done = max(0, len(held) - _MARGIN) if began is None else 0
        if began is not None and quiet >= _PAUSE:
            yield from _stretch(held, first, began, len(held) - quiet)
            began, done = None, len(held) - _MARGIN
        elif began is not None and len(held) >= _LONGEST:
            done = min(range(_LONGEST // 2, len(held)), key=lambda index: _speechiness(held[index - 1 : index + 2]))
            yield from _stretch(held[:done], first, began, done)
            began = 0
        held, first = held[done:], first + done
    if began is not None:
        yield from _stretch(held, first, began, len(held) - quiet)


def _speechiness(frames: list[tuple[Samples, float]]) -> float:
    return float(np.mean([likelihood * np.abs(frame).mean() for frame, likelihood in frames]))


def _stretch(held: list[tuple[Samples, float]], first: int, began: int, ended: int) -> Iterator[Stretch]:
    if ended - began >= _SHORTEST:
        sound = np.concatenate([frame for frame, _ in held[: ended + _MARGIN]])
        yield Stretch((first + began) * FRAME_MS, (first + ended) * FRAME_MS, first * FRAME_MS, sound)


def _judged(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, float]]:
    # Importing the package would set torch to one thread, so only its file is used.
    model = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    context = np.zeros((1, _CONTEXT), np.float32)
    for block in in_blocks(blocks, 128 * FRAME):
        frames = np.pad(block, (0, -len(block) % FRAME)).reshape(-1, FRAME)
        inputs = np.hstack([np.vstack([context, frames[:-1, -_CONTEXT:]]), frames])
        likelihoods, hidden, cell = session.run(None, {"input": inputs, "h": hidden, "c": cell})
        context = frames[-1:, -_CONTEXT:]
        yield from zip(frames, likelihoods.tolist(), strict=True)
