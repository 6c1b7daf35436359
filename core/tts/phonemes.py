"""Text as the phonemes that Kokoro was trained on. eSpeak NG finds them, in the build that espeakng-loader brings."""

import ctypes
import re
import sys
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path

import espeakng_loader

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.languages import is_english

# From eSpeak's speak_lib.h.
_SYNCHRONOUS = 2
_DO_NOT_EXIT = 0x8000
_UTF_8 = 1
_TIED_IPA = 0x02 | 0x80 | ord("^") << 8

_ESPEAK_VOICES = {"en-GB": "en"}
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
    letters = _BY_LANGUAGE[language] if is_english(language) else _FOREIGN
    pattern = "|".join(map(re.escape, sorted(letters, key=len, reverse=True)))
    sounds = " ".join(_OTHER_LANGUAGE.sub("", _as_ipa(text, language)).split())
    return re.sub(pattern, lambda found: letters[found[0]], sounds).replace("^", "")


def _as_ipa(text: str, language: str) -> str:
    # eSpeak has room for only 160 bytes of path, and on Windows only for ASCII. So it reads its data from ".".
    with chdir(Path(espeakng_loader.get_library_path()).parent):
        library = _library()
        if library.espeak_SetVoiceByName(_ESPEAK_VOICES.get(language, language.lower()).encode()):
            raise StudioError(f"eSpeak NG cannot read the language {language}. Install the studio again.")
        encoded = text.replace("\0", " ").encode(errors="replace")
        rest = ctypes.c_char_p(encoded)  # Each call reads one clause, and moves this on.
        clauses = []
        while rest.value is not None:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF_8, _TIED_IPA) or b"")
    return b" ".join(clauses).decode(errors="replace")


@cache
def _library() -> ctypes.CDLL:
    if sys.platform == "linux":
        with suppress(OSError):  # The first library to load takes the name, and pyttsx3 must get the system's by it.
            ctypes.CDLL("libespeak-ng.so.1")
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    if library.espeak_Initialize(_SYNCHRONOUS, 0, b".", _DO_NOT_EXIT) <= 0:
        raise StudioError("eSpeak NG, which reads text for Kokoro, has lost its data. Install the studio again.")
    return library
