"""Text as the phonemes that Kokoro was trained on. eSpeak NG finds them; it is GPL, so it runs as a program."""

import os
import re
import shutil
import subprocess

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.processes import NO_WINDOW
from commentary_studio.core.domain.languages import is_english

_WINDOWS_FOLDER = r"C:\Program Files\eSpeak NG"
_ESPEAK_VOICES = {"fr": "fr-fr"}
# Marks that end a clause. A stop inside a word or a number, or after an initial as in "a.m.", does not.
_PAUSE = re.compile(r"((?<!\.[A-Za-z])[.!?…;:,।]+[\"”’)]*(?=\s|$)|\s[-–]+\s|—|[()])")
_OTHER_LANGUAGE = re.compile(r"\([^)]*\)")  # eSpeak notes where it takes a word for a foreign one.
# Kokoro has one letter for each of these pairs, which eSpeak ties together.
_PAIRS = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ə^ʊ": "Q", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ"}
_FOREIGN = _PAIRS | {"d^z": "ʣ", "t^s": "ʦ", "s^s": "S", "-": ""}
_ENGLISH = _PAIRS | {"ə^l": "ᵊl", "ʔn\u0329": "tᵊn", "ɚ": "əɹ", "r": "ɹ", "x": "k", "ɬ": "l", "ʲ": "", "ɐ": "ə"}
_BY_LANGUAGE = {
    "en-US": _ENGLISH | {"ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ː": "", "ɾ": "T", "o": "ɔ"},
    "en-GB": _ENGLISH | {"e^ə": "ɛː", "i^ə": "ɪə"},
}


def program() -> str:
    found = shutil.which("espeak-ng", path=os.pathsep.join([*os.get_exec_path(), _WINDOWS_FOLDER]))
    if found is None:
        raise StudioError("Kokoro needs the program eSpeak NG to read text. Install it: sudo apt install espeak-ng.")
    return found


def of(text: str, language: str) -> str:
    """The punctuation is kept, since it gives the pauses and the tune."""
    sounds = ""
    for index, part in enumerate(_PAUSE.split(text)):
        if index % 2:
            sounds += f"{_as_mark(part)} "
        elif part.strip():
            sounds += _clause(part, language)
    sounds = sounds.strip()
    return sounds if sounds.endswith(tuple(".!?…;:,—")) else f"{sounds}."


def _as_mark(punctuation: str) -> str:
    return "—" if punctuation.strip()[0] in "-–—" else punctuation[0].translate(str.maketrans("।()", ".,,"))


def _clause(text: str, language: str) -> str:
    command = [program(), "-q", "-b", "1", "--ipa", "--tie=^", "-v", _ESPEAK_VOICES.get(language, language.lower())]
    plain = text.replace("[[", "[ [")  # eSpeak would take [[...]] for phonemes.
    result = subprocess.run(
        [*command, "--stdin"],
        input=plain,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        creationflags=NO_WINDOW,
    )
    if result.returncode:
        raise StudioError(f"eSpeak NG could not read the text: {result.stderr.strip()[:200]}")
    letters = _BY_LANGUAGE[language] if is_english(language) else _FOREIGN
    pattern = "|".join(map(re.escape, sorted(letters, key=len, reverse=True)))
    sounds = " ".join(_OTHER_LANGUAGE.sub("", result.stdout).split())
    return re.sub(pattern, lambda found: letters[found[0]], sounds).replace("^", "")
