"""Piper's natural voices. Piper is GPL, so it is an optional extra."""

import importlib.util
import wave
from functools import lru_cache
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import installed_folder
from commentary_studio.core.catalogue.models import ModelRow, models_of

PREFIX = "piper:"
REMEDY = "Piper is not installed. Install it with: pip install piper-tts"


def is_installed() -> bool:
    return importlib.util.find_spec("piper") is not None


def catalogue_rows() -> list[ModelRow]:
    return [row for row in models_of("voice") if row.name.startswith(PREFIX)]


def catalogue_row(name: str) -> ModelRow | None:
    """None for a voice that is the user's own .onnx file."""
    if not is_installed():
        raise StudioError(REMEDY)
    row = next((row for row in catalogue_rows() if row.name == name), None)
    if row is None and not (name.endswith(".onnx") and Path(name.removeprefix(PREFIX)).is_file()):
        known = ", ".join(row.name for row in catalogue_rows())
        raise StudioError(f"{name!r} is not a Piper voice; choose {known}, or piper:FILE.onnx")
    return row


@lru_cache(maxsize=1)
def _load(name: str) -> Any:
    model_file = _model_file(name)
    from piper import PiperVoice

    return PiperVoice.load(model_file)


def _model_file(name: str) -> Path:
    row = catalogue_row(name)
    folder = installed_folder(row) if row else None
    if row and folder:
        return folder / row.files[-1]
    return Path(name.removeprefix(PREFIX))


def render(name: str, text: str, path: Path) -> None:
    voice = _load(name)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(voice.config.sample_rate)
        for chunk in voice.synthesize(text.replace("[[", "[ [")):  # Piper would take [[...]] for phonemes.
            file.writeframes(chunk.audio_int16_bytes)
