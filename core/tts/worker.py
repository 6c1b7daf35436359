"""The voice worker. System voices can hang, so they run in a process that can be killed."""

import gc
import tempfile
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import soundfile
import soxr

from commentary_studio.core.base.errors import StudioError, Unspeakable
from commentary_studio.core.base.files import replacing
from commentary_studio.core.media.loudness import levelled_speech
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, at_speed
from commentary_studio.core.media.sound_reader import read_mono
from commentary_studio.core.tts import kokoro, kokoro_files, piper, system
from commentary_studio.core.tts.voice_choice import Saying, VoiceInfo

_QUIET = 0.02  # A sample below this share of the peak counts as silence.
_SILENT_PEAK = 1e-3
_EMPTY_WAV_BYTES = 100  # A file no larger than this is little more than its header.
_LEAD_IN = 10 * PER_MS
_TAIL = 40 * PER_MS
# How much higher, quicker and louder a voice is at its most excited.
_EXCITED_SEMITONES = 1.5
_EXCITED_PACE = 0.1
_EXCITED_DB = 3


class Render(msgspec.Struct, tag=True):
    saying: Saying
    path: str


class ListVoices(msgspec.Struct, tag=True):
    pass


class Reply(msgspec.Struct):
    error: str | None = None
    only_this_text: bool = False
    voices: list[VoiceInfo] = msgspec.field(default_factory=list)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    decoder = msgspec.json.Decoder[Render | ListVoices](Render | ListVoices)
    for line in requests:
        reply = _answer(decoder.decode(line))
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()
        gc.collect(1)  # PyAV's resampler leaves a filter graph that only the collector can free.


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
    saying = request.saying
    speech = _raw_speech(saying)
    if np.abs(speech).max(initial=0) < _SILENT_PEAK:
        raise Unspeakable(f"The voice made no sound for “{saying.text[:60]}”. It may not speak that language.")
    pitch = 2 ** (saying.excitement * _EXCITED_SEMITONES / 12)
    speech = _trimmed(speech)
    if saying.excitement:  # Played faster, it is higher too.
        speech = soxr.resample(speech, RATE * pitch, RATE)
    speed = saying.rate * (1 + saying.excitement * _EXCITED_PACE) / pitch
    finished = levelled_speech(at_speed(speech, speed), saying.excitement * _EXCITED_DB)
    with replacing(Path(request.path)) as temporary:
        soundfile.write(temporary, finished, RATE, "PCM_16")


def _raw_speech(saying: Saying) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "line.wav")
        if saying.voice.startswith(kokoro_files.PREFIX):
            kokoro.render(saying.voice, saying.text, raw)
        elif saying.voice.startswith(piper.PREFIX):
            piper.render(saying.voice, saying.text, raw)
        else:
            system.render(saying.voice, saying.text, raw, saying.language)
        if raw.is_file() and raw.stat().st_size > _EMPTY_WAV_BYTES:
            return read_mono(raw)
    return np.zeros(0, np.float32)


def _trimmed(speech: Samples) -> Samples:
    """Voices pad with silence, which would make every line late."""
    heard = np.flatnonzero(np.abs(speech) > _QUIET * np.abs(speech).max())
    return speech[max(0, heard[0] - _LEAD_IN) : heard[-1] + _TAIL]
