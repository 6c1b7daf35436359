"""Languages' codes and names."""

from functools import cache

from commentary_studio.core.base.errors import StudioError

ENGLISH = "en"
_COMMON_LANGUAGES = (
    "ar bg ca cs da de el en es fa fi fr he hi hr hu id it ja ko ms nl no pl pt ro ru sk sl sv ta th tr uk ur vi zh"
)


def base_language(code: str) -> str:
    """Such as "pt" for "pt-BR"."""
    return code.partition("-")[0]


def is_english(code: str) -> bool:
    return base_language(code) == ENGLISH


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
    return {code: language_name(code) for code in sorted(_COMMON_LANGUAGES.split(), key=language_name)}
