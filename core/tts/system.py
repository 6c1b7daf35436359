"""The operating system's voices, through pyttsx3."""

import importlib
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.languages import ENGLISH, base_language, language_name
from commentary_studio.core.tts.voice_choice import SECOND_SYSTEM, SYSTEM, VoiceInfo

_WORDS_PER_MINUTE = 175
_SAPI_CREATE_FILE = 3
_SAPI_IS_NOT_XML = 16
_ESPEAK_CODES = {"zh": "cmn", "no": "nb"}
_REMEDY = (
    "Install eSpeak NG (sudo apt install espeak-ng)"
    if sys.platform == "linux"
    else "Add a voice in the system's speech settings"
)


class _Driver(NamedTuple):
    engine: Any
    default_voice: str


@cache
def _driver() -> _Driver:
    if sys.platform == "linux":
        _espeak_program()
    try:
        import pyttsx3

        engine = pyttsx3.init()
        return _Driver(engine, engine.getProperty("voice"))
    except Exception as error:  # Each system's driver fails in its own way.
        raise StudioError(f"This system has no voice ({error}). {_REMEDY}.") from error


@cache
def list_voices() -> list[VoiceInfo]:
    return [
        VoiceInfo(f"{SYSTEM}:{voice.id}", str(voice.name), str(next(iter(voice.languages), "")).replace("_", "-"))
        for voice in _driver().engine.getProperty("voices")
    ]


def render(name: str, text: str, path: Path, language: str = ENGLISH) -> None:
    engine, default_voice = _driver()
    if name == SYSTEM:
        name = "" if language == ENGLISH else _voice_for(language)
    if name == SECOND_SYSTEM:
        name = _second_voice(default_voice)
    elif name and all(name != voice.name for voice in list_voices()):
        raise StudioError(f"This system has no voice {name!r}; `commentary-studio voices` lists those that it has.")
    voice = name.removeprefix("system:") or default_voice
    if sys.platform == "linux":
        _run_espeak(voice, _as_plain_text(text), path)
    elif sys.platform == "win32":
        _run_sapi(voice, text, path)
    else:
        engine.setProperty("voice", voice)
        engine.setProperty("rate", _WORDS_PER_MINUTE)
        engine.save_to_file(_as_plain_text(text), str(path))
        engine.runAndWait()


def _second_voice(default_voice: str) -> str:
    """eSpeak can give any voice a woman's pitch. Elsewhere it is another of the system's English voices."""
    if sys.platform == "linux":
        return f"{SYSTEM}:{default_voice}+f3"
    others = [own for own in list_voices() if own.name != f"{SYSTEM}:{default_voice}"]
    english = [own.name for own in others if base_language(own.language or ENGLISH) == ENGLISH]
    if not english:
        raise StudioError(f"This system has no second English voice. {_REMEDY}.")
    return english[0]


@cache
def _voice_for(language: str) -> str:
    """One for the very region comes before one for the language."""
    voices = _driver().engine.getProperty("voices")
    codes = {str(code).lower().replace("_", "-"): voice.id for voice in reversed(voices) for code in voice.languages}
    base = base_language(language)
    for wanted in (language.lower(), base, f"{base}-{base}", _ESPEAK_CODES.get(base)):
        if wanted in codes:
            return f"system:{codes[wanted]}"
    for code, voice_id in codes.items():
        if base_language(code) == base:
            return f"system:{voice_id}"
    raise StudioError(f"This system has no voice for {language_name(language)}. Add one, or choose the track's voice.")


def _espeak_program() -> str:
    program = shutil.which("espeak-ng") or shutil.which("espeak")
    if program is None:
        raise StudioError(f"This system has no voice. {_REMEDY}.")
    return program


def _run_espeak(voice: str, text: str, path: Path) -> None:
    """On a busy machine, pyttsx3's driver for eSpeak now and then cancels a line that it has just begun."""
    command = [_espeak_program(), "-v", voice, "-s", str(_WORDS_PER_MINUTE), "-b", "1", "-w", str(path), "--stdin"]
    result = subprocess.run(command, input=text, encoding="utf-8", capture_output=True, check=False)
    if result.returncode:
        raise StudioError(f"eSpeak failed: {result.stderr.strip()}")


def _run_sapi(voice: str, text: str, path: Path) -> None:
    """From the second line on, pyttsx3's loop waits for an end that has passed already. This call needs no loop."""
    create = importlib.import_module("comtypes.client").CreateObject
    speaker = create("SAPI.SpVoice")
    speaker.Voice = next(token for token in speaker.GetVoices() if token.Id == voice)
    stream = create("SAPI.SpFileStream")
    stream.Open(str(path), _SAPI_CREATE_FILE)
    try:
        speaker.AudioOutputStream = stream
        speaker.Speak(text, _SAPI_IS_NOT_XML)
    finally:
        stream.Close()


def _as_plain_text(text: str) -> str:
    """macOS and eSpeak would read [[...]] and <...> as commands."""
    return text.replace("[[", "[ [").replace("<", "< ")
