"""Kokoro, the natural voice."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import soundfile

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.tts import kokoro_files, phonemes

_RATE = 24_000
_MOST_TOKENS = 400  # It takes 510, but rushes as it nears that.
_STYLE_WIDTH = 256
_BREAKS = (".!?…", ";:,—", " ")  # Where a long text is cut, in order of choice.


class _Model(msgspec.Struct):
    vocab: dict[str, int]


class _Tokenizer(msgspec.Struct):
    model: _Model


def prepare(name: str, report: Report) -> None:
    """Downloads what is missing. The large file comes last, so that it is not fetched for nothing."""
    kokoro_files.voice_file(name, report)
    kokoro_files.vocabulary_file(report)
    kokoro_files.network_file(report)


def render(name: str, text: str, path: Path) -> None:
    session, vocabulary = _load()
    styles = _styles(name)
    sounds = "".join(own for own in phonemes.of(text, kokoro_files.language_of(name)) if own in vocabulary)
    parts = [np.zeros(0, np.float32)]
    for piece in _pieces(sounds):
        if any(map(str.isalpha, piece)):
            tokens = [0, *(vocabulary[sound] for sound in piece), 0]
            given = {"input_ids": [tokens], "style": styles[len(piece) - 1], "speed": np.ones(1, np.float32)}
            parts.append(session.run(None, given)[0].ravel())
    soundfile.write(path, np.concatenate(parts), _RATE, "FLOAT")


def _pieces(sounds: str) -> Iterator[str]:
    while len(sounds) > _MOST_TOKENS:
        cuts = (max(sounds.rfind(mark, 0, _MOST_TOKENS) for mark in marks) + 1 for marks in _BREAKS)
        cut = next((cut for cut in cuts if cut > _MOST_TOKENS // 4), _MOST_TOKENS)
        yield sounds[:cut]
        sounds = sounds[cut:].lstrip()
    yield sounds


def _styles(name: str) -> np.ndarray:
    file = kokoro_files.voice_file(name, lambda event: None)
    if file.stat().st_size != kokoro_files.VOICE_BYTES:
        raise StudioError(f"{file}: is not a whole Kokoro voice. Remove it, and add or download it again.")
    return np.fromfile(file, "<f4").reshape(-1, 1, _STYLE_WIDTH)


@cache
def _load() -> tuple[Any, dict[str, int]]:
    import onnxruntime  # The system's voices do without it.

    tokenizer = kokoro_files.vocabulary_file(lambda event: None)
    network = kokoro_files.network_file(lambda event: None)
    options = onnxruntime.SessionOptions()
    options.enable_mem_pattern = False  # Every line has another length, and it would keep a plan for each.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The player needs the cores too.
    try:
        vocabulary = msgspec.json.decode(tokenizer.read_bytes(), type=_Tokenizer).model.vocab
        return onnxruntime.InferenceSession(str(network), options, ["CPUExecutionProvider"]), vocabulary
    except Exception as error:  # ONNX Runtime has an error of its own for each kind of damage.
        raise StudioError(f"{network} and {tokenizer.name} are not Kokoro's, or are damaged: {error}") from error
