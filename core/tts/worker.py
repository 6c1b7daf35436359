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

_QUIET = 0.02  # Of the peak.
_LEAD_IN, _TAIL = 10 * PER_MS, 40 * PER_MS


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
        request = decoder.decode(line)
        try:
            reply = _render(request) if isinstance(request, Render) else Reply(voices=system.list_voices())
        except StudioError as error:
            reply = Reply(str(error), isinstance(error, Unspeakable))
        except Exception as error:
            reply = Reply(f"The voice failed: {error!r}")
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()


def _render(request: Render) -> Reply:
    engine = piper if request.voice.startswith(piper.PREFIX) else system
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "line.wav")
        engine.render(request.voice, request.text, raw)
        speech = read_mono(raw) if raw.is_file() and raw.stat().st_size > 100 else np.zeros(0, np.float32)
    if np.abs(speech).max(initial=0) < 1e-3:
        raise Unspeakable(f"The voice made no sound for “{request.text[:60]}”. It may not speak that language.")
    with replacing(Path(request.path)) as temporary:
        soundfile.write(temporary, levelled_speech(at_speed(_trimmed(speech), request.rate)), RATE, "PCM_16")
    return Reply()


def _trimmed(speech: Samples) -> Samples:
    """Voices pad with silence, which would make every line late."""
    heard = np.flatnonzero(np.abs(speech) > _QUIET * np.abs(speech).max())
    return speech[max(0, heard[0] - _LEAD_IN) : heard[-1] + _TAIL]
