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


def catalogue_row(name: str) -> ModelRow | None:
    """None for a voice that is the user's own .onnx file."""
    if not is_installed():
        raise StudioError(REMEDY)
    row = next((row for row in models_of("voice") if row.name == name), None)
    if row is None and not (name.endswith(".onnx") and Path(name.removeprefix(PREFIX)).is_file()):
        known = ", ".join(row.name for row in models_of("voice"))
        raise StudioError(f"{name!r} is not a Piper voice; choose {known}, or piper:FILE.onnx")
    return row


@lru_cache(maxsize=1)
def _load(name: str) -> Any:
    row = catalogue_row(name)
    folder = row and installed_folder(row)
    from piper import PiperVoice

    return PiperVoice.load(folder / row.files[-1] if row and folder else name.removeprefix(PREFIX))


def render(name: str, text: str, path: Path) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _load(name).config.sample_rate, 0, "NONE", ""))
        for chunk in _load(name).synthesize(text.replace("[[", "[ [")):  # [[...]] would be taken for phonemes.
            file.writeframes(chunk.audio_int16_bytes)
