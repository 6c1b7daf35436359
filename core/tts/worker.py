"""The voice worker. System voices can hang, so they run in a process that can be killed."""

import tempfile
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import soundfile

from commentary_studio.core.base.errors import StudioError, Unspeakable
from commentary_studio.core.base.files import replacing
from commentary_studio.core.media.loudness import levelled_speech
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, at_speed, read_mono
from commentary_studio.core.tts import piper, system

_QUIET = 0.02  # A sample below this share of the peak counts as silence.
_SILENT_PEAK = 1e-3
_EMPTY_WAV_BYTES = 100  # A file no larger than this is little more than its header.
_LEAD_IN = 10 * PER_MS
_TAIL = 40 * PER_MS


class Render(msgspec.Struct, tag=True):
    voice: str
    rate: float
    text: str
    path: str


class ListVoices(msgspec.Struct, tag=True):
    pass


class Reply(msgspec.Struct):
    error: str | None = None
    only_this_text: bool = False
    voices: dict[str, str] = msgspec.field(default_factory=dict)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    decoder = msgspec.json.Decoder[Render | ListVoices](Render | ListVoices)
    for line in requests:
        reply = _answer(decoder.decode(line))
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()


def _answer(request: Render | ListVoices) -> Reply:
    try:
        if isinstance(request, ListVoices):
            return Reply(voices=system.list_voices())
        _render(request)
    except StudioError as error:
        return Reply(error=str(error), only_this_text=isinstance(error, Unspeakable))
    except Exception as error:
        return Reply(error=f"The voice failed: {error!r}")
    return Reply()


def _render(request: Render) -> None:
    speech = _raw_speech(request.voice, request.text)
    if np.abs(speech).max(initial=0) < _SILENT_PEAK:
        raise Unspeakable(f"The voice made no sound for “{request.text[:60]}”. It may not speak that language.")
    finished = levelled_speech(at_speed(_trimmed(speech), request.rate))
    with replacing(Path(request.path)) as temporary:
        soundfile.write(temporary, finished, RATE, "PCM_16")


def _raw_speech(voice: str, text: str) -> Samples:
    engine = piper if voice.startswith(piper.PREFIX) else system
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "line.wav")
        engine.render(voice, text, raw)
        if raw.is_file() and raw.stat().st_size > _EMPTY_WAV_BYTES:
            return read_mono(raw)
    return np.zeros(0, np.float32)


def _trimmed(speech: Samples) -> Samples:
    """Voices pad with silence, which would make every line late."""
    heard = np.flatnonzero(np.abs(speech) > _QUIET * np.abs(speech).max())
    return speech[max(0, heard[0] - _LEAD_IN) : heard[-1] + _TAIL]
