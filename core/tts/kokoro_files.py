"""Kokoro's voices, and where its files are: in the user's own folder, or else from the model hub."""

import os
import re
import shutil
from pathlib import Path

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.files import replacing
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.catalogue.downloads import installed_folder, model_folder
from commentary_studio.core.catalogue.models import KOKORO_VOICES, find_pretrained
from commentary_studio.core.domain.languages import base_language, language_name
from commentary_studio.core.jobs.messages import Report

PREFIX = "kokoro:"
FOLDER_VARIABLE = "COMMENTARY_STUDIO_KOKORO"
VOICE_BYTES = 510 * 256 * 4  # A style of 256 numbers for each length of text.
# By a voice's first letter. Its Japanese and Chinese voices need phonemes that eSpeak NG cannot give.
_LANGUAGES = {"a": "en-US", "b": "en-GB", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-BR"}
_VOICE_FILE = re.compile(rf"[{''.join(_LANGUAGES)}][fm]_[a-z]+\.bin")
_NETWORK = "model.onnx"
_VOCABULARY = "tokenizer.json"
_ADVICE = "If you have Kokoro's files, add them with `commentary-studio voices --add FOLDER`, or in the voice dialog."


def own_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or data_folder() / "kokoro")


def voice_names() -> list[str]:
    own = (file.stem for file in sorted(own_folder().rglob("*.bin")) if _VOICE_FILE.fullmatch(file.name))
    return [f"{PREFIX}{voice}" for voice in dict.fromkeys([*KOKORO_VOICES, *own])]


def language_of(name: str) -> str:
    return _LANGUAGES[name.removeprefix(PREFIX)[0]]


def title_of(name: str) -> str:
    kind, _, person = name.removeprefix(PREFIX).partition("_")
    return f"Kokoro: {person.title()}, {'female' if kind[1] == 'f' else 'male'}, {language_name(language_of(name))}"


def default_for(language: str) -> str | None:
    """One for the very region comes before one for the language."""
    names = [f"{PREFIX}{voice}" for voice in KOKORO_VOICES]
    fitting = [name for name in names if base_language(language_of(name)) == base_language(language)]
    return max(fitting, key=lambda name: language_of(name) == language, default=None)


def voice_file(name: str, report: Report) -> Path:
    if name not in voice_names():
        raise StudioError(f"Kokoro has no voice {name!r}; `commentary-studio voices` lists those that it has.")
    return _find("kokoro-voices", f"voices/{name.removeprefix(PREFIX)}.bin", report)


def network_file(report: Report) -> Path:
    return _find("kokoro", f"onnx/{_NETWORK}", report)


def vocabulary_file(report: Report) -> Path:
    return _find("kokoro", _VOCABULARY, report)


def missing_models() -> list[str]:
    """The catalogue names of what would have to be downloaded."""
    patterns = {"kokoro": _NETWORK, "kokoro-voices": "*.bin"}
    lacking = [name for name, pattern in patterns.items() if not any(own_folder().rglob(pattern))]
    return [name for name in lacking if not installed_folder(find_pretrained(name, "voice"))]


def add_from(folder: Path) -> int:
    """Copies the voices that are anywhere in a folder, and the model if that is there too. It counts the voices."""
    voices = [file for file in sorted(folder.rglob("*.bin")) if _VOICE_FILE.fullmatch(file.name)]
    if not voices:
        raise StudioError(f"{folder}: holds none of Kokoro's voices, which have names such as af_heart.bin")
    for file in voices:
        with naming_file(file):
            if file.stat().st_size != VOICE_BYTES:
                raise StudioError(f"{file}: is not a whole Kokoro voice, which has {VOICE_BYTES:,} bytes")
    model = [file for name in (_NETWORK, _VOCABULARY) for file in sorted(folder.rglob(name))[:1]]
    for file in (*voices, *model):
        with replacing(own_folder() / file.name) as temporary:
            shutil.copyfile(file, temporary)
    return len(voices)


def _find(model: str, hub_name: str, report: Report) -> Path:
    if own := min(own_folder().rglob(Path(hub_name).name), default=None):
        return own
    try:
        return model_folder(find_pretrained(model, "voice"), report) / hub_name
    except StudioError as error:
        raise StudioError(
            f"Kokoro could not be downloaded. {_ADVICE} The cause: {error.__cause__ or error}".partition("\n")[0]
        ) from error
