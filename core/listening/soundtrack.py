"""The shape of a video's sound, and where in it someone speaks."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Notes, Span
from commentary_studio.core.domain.quiet import Quiet, joined_spans
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.listening.detector import FRAME_MS, RATE, judged
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.samples import Samples
from commentary_studio.core.media.sound_reader import Sound

_PEAKS_IN_A_FRAME = 4
MS_PER_PEAK = FRAME_MS // _PEAKS_IN_A_FRAME
_CACHE_VERSION = 1  # Raise it whenever the result changes.
_LIKELY = 0.3  # Below the detector's usual 0.5, since talking over someone is worse than losing a gap.
_SHORTEST_MS = 96
_MARGIN_MS = 150  # The detector is late for a word's first sound, and early for its last.
_SHORTEST_PAUSE_MS = 300
_SECONDS_PER_REPORT = 20


class Soundtrack(msgspec.Struct, frozen=True):
    peaks: bytes = b""  # Square roots, from 0 to 255.
    speech: tuple[Span, ...] = ()


def listen(path: Path, stream: int | None, report: Report) -> Soundtrack:
    """Times count from the first frame of the picture."""
    with VideoReader(path) as reader:
        if not reader.info.has_audio and stream is None:
            return Soundtrack()
        sound = Sound(path, stream or reader.info.usual_sound_stream, reader.origin_seconds)
    cached = cache_folder() / "soundtracks" / f"{fingerprint(path)}-{sound.stream}-{_CACHE_VERSION}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(used(cached).read_bytes(), type=Soundtrack)
    found = _analyse(_with_progress(sound, reader.info.duration_ms, report))
    with suppress(StudioError):
        write_atomically(cached, msgspec.msgpack.encode(found))
    return found


def find_quiet(reader: VideoReader | None, notes: Notes, dialogue: str | None, report: Report) -> Quiet:
    """Where commentary on this video must keep quiet. It says so when `auto` is to talk over the speech."""
    if reader is None or dialogue == "ignore":
        return Quiet(chosen=joined_spans(notes.quiet_ms))
    speech = listen(reader.path, notes.sound_stream, report).speech
    quiet = Quiet.of(dialogue, speech, notes.quiet_ms, reader.info.duration_ms)
    if speech and not quiet.speech:
        where = ", except where it was told to keep quiet" if quiet.chosen else ""
        report(Notice(f"{reader.path.name} has speech with hardly a gap, so the commentary talks over it{where}."))
    return quiet


def _with_progress(sound: Sound, duration_ms: int, report: Report) -> Iterator[Samples]:
    for second, block in zip(range(duration_ms // 1000 + 1), sound.mono_blocks(RATE), strict=False):
        if second % _SECONDS_PER_REPORT == 0:
            label = f"Listening to {short_clock(1000 * second, 0)} of {short_clock(duration_ms, 0)}"
            report(Progress("listen", label, second, duration_ms / 1000))
        yield block


def _analyse(blocks: Iterator[Samples]) -> Soundtrack:
    peaks = bytearray()
    is_speech = bytearray()
    for frame in judged(blocks):
        highest = np.abs(frame.samples).reshape(_PEAKS_IN_A_FRAME, -1).max(1)
        peaks += (255 * np.sqrt(np.fmin(highest, 1))).astype(np.uint8).tobytes()
        is_speech.append(frame.likelihood >= _LIKELY)
    edges_ms = np.flatnonzero(np.diff([0, *is_speech, 0])) * FRAME_MS
    heard = [(start, end) for start, end in edges_ms.reshape(-1, 2).tolist() if end - start >= _SHORTEST_MS]
    padded = ((max(0, start - _MARGIN_MS), end + _MARGIN_MS) for start, end in heard)
    return Soundtrack(bytes(peaks), joined_spans(padded, _SHORTEST_PAUSE_MS))
