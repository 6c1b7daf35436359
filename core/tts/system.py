"""The operating system's voices, through pyttsx3."""

import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.languages import ENGLISH, base_language, language_name
from commentary_studio.core.tts.voice_choice import SYSTEM, VoiceInfo

_WORDS_PER_MINUTE = 175
_TRIES = 4
_RETRY_SECONDS = 0.05
_POLL_SECONDS = 0.002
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
    if name and all(name != voice.name for voice in list_voices()):
        raise StudioError(f"This system has no voice {name!r}; `commentary-studio voices` lists those that it has.")
    # On a busy machine pyttsx3 takes eSpeak to be still on the last line, and cancels this one.
    for _ in range(_TRIES):
        if _save(engine, name.removeprefix("system:") or default_voice, text, path) and path.is_file():
            return
        time.sleep(_RETRY_SECONDS)
        path.unlink(missing_ok=True)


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


def _save(engine: Any, voice: str, text: str, path: Path) -> bool:
    """Returns whether the voice got to the end of the text."""
    finished: list[bool] = []
    listener = engine.connect("finished-utterance", lambda completed=True, **_: finished.append(completed))
    engine.setProperty("voice", voice)
    engine.setProperty("rate", _WORDS_PER_MINUTE)
    engine.save_to_file(_as_plain_text(text), str(path))
    engine.runAndWait()
    while not finished:  # eSpeak can return before its file is written. If it never is, the parent ends this process.
        time.sleep(_POLL_SECONDS)
    engine.disconnect(listener)
    return all(finished)


def _as_plain_text(text: str) -> str:
    """Windows reads <...> and macOS [[...]] as commands."""
    return text.replace("[[", "[ [").replace("<", "< ")
