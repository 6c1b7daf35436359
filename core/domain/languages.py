"""Languages' codes and names."""

from functools import cache

from commentary_studio.core.base.errors import StudioError

ENGLISH = "en"
# Each has its code in ISO 639-2, by which a video file names a track's language.
# fmt: off
_COMMON_LANGUAGES = {
    "ar": "ara", "bg": "bul", "ca": "cat", "cs": "ces", "da": "dan", "de": "deu", "el": "ell", "en": "eng",
    "es": "spa", "fa": "fas", "fi": "fin", "fr": "fra", "he": "heb", "hi": "hin", "hr": "hrv", "hu": "hun",
    "id": "ind", "it": "ita", "ja": "jpn", "ko": "kor", "ms": "msa", "nl": "nld", "no": "nor", "pl": "pol",
    "pt": "por", "ro": "ron", "ru": "rus", "sk": "slk", "sl": "slv", "sv": "swe", "ta": "tam", "th": "tha",
    "tr": "tur", "uk": "ukr", "ur": "urd", "vi": "vie", "zh": "zho",
}
# fmt: on


def base_language(code: str) -> str:
    """Such as "pt" for "pt-BR"."""
    return code.partition("-")[0]


def is_english(code: str) -> bool:
    return base_language(code) == ENGLISH


def three_letter_code(code: str) -> str:
    return _COMMON_LANGUAGES.get(base_language(code), "und")


def language_code(text: str) -> str:
    """Takes a code such as "pt_br", or a name such as "German"."""
    if text == ENGLISH:
        return text
    import babel  # Only other languages need its tables.

    wanted = text.strip().replace("_", "-")
    codes_by_name = {name.lower(): code for code, name in babel.Locale(ENGLISH).languages.items()}
    try:
        parts = babel.parse_locale(codes_by_name.get(wanted.lower(), wanted).replace("_", "-"), "-")
    except ValueError:
        parts = ("", None, None, None)
    language, territory, script = parts[:3]
    if language not in codes_by_name.values():
        raise StudioError(f"{text!r} is not a language; give a code such as de or pt-BR, or a name such as German")
    return "-".join(filter(None, (language, script, territory)))


@cache
def language_name(code: str) -> str:
    """In English, such as "Portuguese (Brazil)"."""
    import babel

    english = babel.Locale(ENGLISH)
    language, *others = code.split("-")
    qualifiers = [english.scripts.get(part) or english.territories.get(part) or part for part in others]
    name = english.languages.get(language, language)
    return f"{name} ({', '.join(qualifiers)})" if qualifiers else str(name)


def common_languages() -> dict[str, str]:
    """The names of those that small models do well enough in, by code, in the order of the names."""
    return {code: language_name(code) for code in sorted(_COMMON_LANGUAGES, key=language_name)}
