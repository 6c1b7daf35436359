"""Spoken lines, from the cache or else from the voice worker, a process of its own since a system voice can hang."""

import hashlib
import math
import queue
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import msgspec
import numpy as np
import psutil
import soundfile

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError, Unspeakable
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.base.processes import NO_WINDOW, own_command
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.domain.commentary import SECOND_VOICE, Track, Utterance
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.line_takes import chosen_take
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.media.loudness import as_gain, limited
from commentary_studio.core.media.samples import PER_MS, Samples, at_speed
from commentary_studio.core.tts import kokoro, kokoro_files, piper
from commentary_studio.core.tts.pronunciation import respelling_reader
from commentary_studio.core.tts.voice_choice import (
    SECOND_SYSTEM,
    SYSTEM,
    Saying,
    VoiceInfo,
    default_voice,
    reading_language,
)
from commentary_studio.core.tts.worker import ListVoices, Render, Reply

_CACHE_VERSION = 3  # Raise it whenever the worker's processing changes.
_SECOND_NATURAL = "kokoro:bm_george"
_TRIES = 2
_POLL_SECONDS = 1.0
_LEAST_WORK_SECONDS = 0.005  # In one poll.
_WORK_PER_PATIENCE = 4  # A voice that goes round in circles is given up after so many times its patience, in work.
_SLOWEST_CHARACTERS_PER_SECOND = 4  # A long text gets more time before its voice counts as hung.


@dataclass(frozen=True)
class Clip:
    path: Path
    length_ms: int

    def samples(self) -> Samples:
        try:
            return cast(Samples, soundfile.read(self.path, dtype="float32")[0])
        except soundfile.SoundFileError as error:
            self.path.unlink(missing_ok=True)
            raise StudioError(f"{self.path}: this cached speech was damaged or removed; try again") from error

    def played(self, speed: float, level_db: float) -> Samples:
        speech = at_speed(self.samples(), speed)
        return limited(speech * np.float32(as_gain(level_db))) if level_db else speech


def spoken_lines(track: Track, pronunciations: Mapping[str, str] | None = None) -> list[Utterance]:
    """Those that are heard: they are not rejected, and have a take or something to say."""
    read = respelling_reader(pronunciations or {}, reading_language(track))
    return [line for line in track.utterances if line.review != "rejected" and (read(line.text) or chosen_take(line))]


class Speaker:
    """Calls block, and come from one thread; `close` may come from another, and ends them."""

    def __init__(self, patience_seconds: float = 45) -> None:
        self._patience_seconds = patience_seconds
        self.process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._process_lock = threading.Lock()
        self._closed = False
        self._ready_voices: dict[tuple[str, str], str] = {}  # By the name that was asked for, and the language.

    def warm_up(self, voice: str, report: Report) -> str:
        """Returns the name of the voice that it came to."""
        saying = self._resolved(Saying("Ready.", voice), report)
        with suppress(Unspeakable):
            self._ask(Render(saying, str(cache_folder() / "speech" / "ready.flac")))
        return saying.voice

    def voices(self) -> tuple[list[VoiceInfo], list[str]]:
        """The most natural first, and what to install to have more."""
        voices = [
            VoiceInfo(name, kokoro_files.title_of(name), kokoro_files.language_of(name))
            for name in kokoro_files.voice_names()
        ]
        advice = []
        if piper.is_installed():
            voices += [VoiceInfo(row.name, row.title, ENGLISH) for row in piper.catalogue_rows()]
        else:
            advice.append("For more voices, add Piper: pip install piper-tts")
        try:
            usual = VoiceInfo(SYSTEM, "The system's voice for the track's language", "")
            second = VoiceInfo(SECOND_VOICE, "A second voice, unlike the default", ENGLISH)
            return [*voices, usual, second, *self._ask(ListVoices()).voices], advice
        except StudioError as error:
            return voices, [str(error)]

    def clip(self, saying: Saying, report: Report) -> Clip:
        saying = self._resolved(saying, report)
        key = hashlib.sha256(msgspec.json.encode([_CACHE_VERSION, *saying])).hexdigest()
        path = cache_folder() / "speech" / f"{key[:32]}.flac"
        with suppress(soundfile.SoundFileError):
            return _measured(used(path))
        self._ask(Render(saying, str(path)), extra_seconds=len(saying.text) / _SLOWEST_CHARACTERS_PER_SECOND)
        return _measured(path)

    def close(self) -> None:
        with self._process_lock:
            self._closed = True
            self._stop()

    def _resolved(self, saying: Saying, report: Report) -> Saying:
        """With the name of a voice that is ready to speak."""
        key = saying.voice, saying.language
        if key not in self._ready_voices and saying.voice == SECOND_VOICE:
            is_natural = self._resolved(saying._replace(voice=""), report).voice.startswith(kokoro_files.PREFIX)
            self._ready_voices[key] = _prepare(_SECOND_NATURAL, report) if is_natural else SECOND_SYSTEM
        elif key not in self._ready_voices:
            self._ready_voices[key] = (
                _prepare(saying.voice, report) if saying.voice else _prepare_default(saying.language, report)
            )
        return saying._replace(voice=self._ready_voices[key])

    def _ask(self, request: Render | ListVoices, extra_seconds: float = 0) -> Reply:
        """A voice that hangs or dies gets one more try, in a new process."""
        for _ in range(_TRIES):
            reply = self._exchange(request, self._patience_seconds + extra_seconds)
            if reply is None:
                with self._process_lock:
                    self._stop()
            elif not reply.error:
                return reply
            elif reply.only_this_text:
                raise Unspeakable(reply.error)
            else:
                raise StudioError(reply.error)
        raise StudioError("The voice stopped answering. Choose another voice.")

    def _exchange(self, request: Render | ListVoices, timeout_seconds: float) -> Reply | None:
        """Returns None if the worker hangs or dies."""
        requests = self._request_pipe()
        try:
            requests.write(msgspec.json.encode(request) + b"\n")
            line = self._await_reply(timeout_seconds)
            return msgspec.json.decode(line, type=Reply) if line else None
        except (OSError, ValueError, psutil.Error):
            return None

    def _await_reply(self, patience_seconds: float) -> bytes:
        """Empty if the worker hangs. It is judged by the processor's time, since a busy machine gives it little."""
        process = self.process
        if process is None:
            return b""
        worker = psutil.Process(process.pid)
        first = latest = _work_done(worker)
        idle_seconds = 0.0
        while idle_seconds < patience_seconds and latest - first < _WORK_PER_PATIENCE * patience_seconds:
            with suppress(queue.Empty):
                return self._replies.get(timeout=_POLL_SECONDS)
            before, latest = latest, _work_done(worker)
            is_working = latest - before > _LEAST_WORK_SECONDS or _is_held_up(worker)
            idle_seconds = 0 if is_working else idle_seconds + _POLL_SECONDS
        return b""

    def _request_pipe(self) -> IO[bytes]:
        with self._process_lock:
            if self._closed:
                raise StudioError("Speaking was stopped.")
            if self.process is None:
                self.process = self._start()
            return cast(IO[bytes], self.process.stdin)

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            own_command("_voice-worker"),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=NO_WINDOW,
        )
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(process.stdout, self._replies), daemon=True).start()
        return process

    def _stop(self) -> None:
        process = self.process
        self.process = None
        if process and process.stdin:
            process.kill()
            process.wait()
            process.stdin.close()


def _family(worker: psutil.Process) -> list[psutil.Process]:
    """A voice may be a program of its own, and on Windows an environment's Python starts the real one as its child."""
    return [worker, *worker.children(recursive=True)]


def _work_done(worker: psutil.Process) -> float:
    """In seconds of the processor's time."""
    seconds = 0.0
    for process in _family(worker):
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _is_held_up(worker: psutil.Process) -> bool:
    """Whether it is waiting for a processor or the disk. Only Linux tells that from waiting for nothing."""
    with suppress(psutil.Error):
        waits = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return psutil.LINUX and any(process.status() in waits for process in _family(worker))
    return False


def _prepare(name: str, report: Report) -> str:
    """Downloads the voice if it needs that."""
    if name.startswith(kokoro_files.PREFIX):
        kokoro.prepare(name, report)
    elif name.startswith(piper.PREFIX) and (row := piper.catalogue_row(name)):
        model_folder(row, report)
    return name


def _prepare_default(language: str, report: Report) -> str:
    """Speech has always worked with no download, so it still does, and says with which voice."""
    try:
        return _prepare(default_voice(language), report)
    except StudioError as error:
        report(Notice(f"The system's voice speaks, because the natural one is not ready. {error}"))
        return SYSTEM


def _measured(path: Path) -> Clip:
    return Clip(path, length_ms=math.ceil(soundfile.info(str(path)).frames / PER_MS))


def _relay(output: IO[bytes], replies: queue.SimpleQueue[bytes]) -> None:
    """A queue can be read with a timeout, which a pipe cannot. An empty line says that the worker has ended."""
    with output:
        for line in output:
            replies.put(line)
    replies.put(b"")
