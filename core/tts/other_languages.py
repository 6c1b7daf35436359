"""Units, money, fractions and Roman numerals as words, in languages other than English.

The voices read plain numbers well, so digits stay as they are written. The names of units and currencies come from
the Unicode CLDR, through Babel.
"""

import re
import unicodedata
from decimal import Decimal
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_name, get_group_symbol
from babel.units import format_unit
from unicode_rbnf import RbnfEngine

from commentary_studio.core.tts.number_words import roman_value

# fmt: off
# Symbols that are also words, such as "ha" in Spanish or "s" in Czech, are left out.
_UNITS = {
    "km/h": "speed-kilometer-per-hour", "m/s": "speed-meter-per-second", "km²": "area-square-kilometer",
    "m²": "area-square-meter", "m³": "volume-cubic-meter", "km": "length-kilometer", "cm": "length-centimeter",
    "mm": "length-millimeter", "m": "length-meter", "kg": "mass-kilogram", "mg": "mass-milligram", "g": "mass-gram",
    "ml": "volume-milliliter", "cl": "volume-centiliter", "l": "volume-liter", "h": "duration-hour",
    "min": "duration-minute", "°C": "temperature-celsius", "°F": "temperature-fahrenheit",
    "kWh": "energy-kilowatt-hour", "kW": "power-kilowatt", "GB": "digital-gigabyte", "MB": "digital-megabyte",
}
_CURRENCIES = {"R$": "BRL", "US$": "USD", "$": "USD", "€": "EUR", "£": "GBP", "₹": "INR"}
_FRACTIONS = ("1/2", "1/3", "2/3", "1/4", "3/4")
_FRACTION_NAMES = {  # The CLDR has none.
    "de": ("ein halb", "ein Drittel", "zwei Drittel", "ein Viertel", "drei Viertel"),
    "es": ("medio", "un tercio", "dos tercios", "un cuarto", "tres cuartos"),
    "fr": ("un demi", "un tiers", "deux tiers", "un quart", "trois quarts"),
    "hi": ("आधा", "एक तिहाई", "दो तिहाई", "एक चौथाई", "तीन चौथाई"),
    "it": ("mezzo", "un terzo", "due terzi", "un quarto", "tre quarti"),
    "pt": ("meio", "um terço", "dois terços", "um quarto", "três quartos"),
}
_AND = {"de": "und", "es": "y", "fr": "et", "hi": "और", "it": "e", "pt": "e"}
_NOUN_FIRST = ("es", "fr", "it", "pt")
# fmt: on

_AMOUNT = r"(?P<amount>[0-9]{1,3}(?:[., ][0-9]{3}){1,4}(?:[.,][0-9]{1,6})?|[0-9]{1,12}(?:[.,][0-9]{1,6})?)"
_START = r"(?<![A-Za-z0-9.,:])"
_SIGN = f"(?P<sign>{'|'.join(map(re.escape, _CURRENCIES))})"
_UNIT = rf"(?P<unit>{'|'.join(map(re.escape, _UNITS))})(?![\w'’/-])"
_MEASURE = re.compile(rf"{_START}{_AMOUNT} ?{_UNIT}")
_SIGN_AFTER = re.compile(rf"{_START}{_AMOUNT} ?{_SIGN}(?! ?\d)")
_SIGN_BEFORE = re.compile(rf"{_START}{_SIGN} ?{_AMOUNT}(?![.,]?\w| (?i:[bm]il|m[nr]?d?\b|mio|लाख|करोड़|हज़?ार))")
_FRACTION = re.compile(
    rf"(?<![\w/.,])(?:(?P<whole>[0-9]{{1,3}}) +)?(?P<part>{'|'.join(_FRACTIONS)})(?![\w/]|[.,]\d)(?: ?{_UNIT})?"
)
_NUMERAL = r"(?=[IVX]{2}|[VX]e\b)(X{0,3}(?:I[XV]|V?I{0,3}))(?<=[IVX])"
_FRENCH_ORDINAL = "spellout-ordinal-masculine"


def signs_in_words(text: str, language: str) -> str:
    """The text is unchanged if the CLDR does not know the language."""
    locale = _locale(language)
    if locale is None:
        return text
    text = _numerals(" ".join(text.split()), locale.language)
    if locale.language in _FRACTION_NAMES:
        text = re.sub("[½⅓⅔¼¾]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("⁄", "/"), text)
        text = _FRACTION.sub(lambda found: _fraction(found, locale), text)
    text = re.sub(r"\b(\d\d?) ?h([0-5]\d)\b", r"\1 h \2", text)
    text = _MEASURE.sub(lambda found: _measure(found["amount"], found["unit"], locale) or found[0], text)
    for pattern in (_SIGN_AFTER, _SIGN_BEFORE):
        text = pattern.sub(lambda found: _money(found, locale), text)
    return text


@cache
def _locale(language: str) -> Locale | None:
    try:
        return Locale.parse(language, sep="-")
    except (ValueError, UnknownLocaleError):
        return None


def _value(written: str, locale: Locale) -> Decimal:
    """It only chooses between the singular and the plural forms."""
    grouped = re.sub(rf"[ {re.escape(get_group_symbol(locale))}](?=\d{{3}}\b)", "", written)
    whole, _, decimals = grouped.replace(",", ".").rpartition(".")
    return Decimal(f"{whole.replace('.', '')}.{decimals}" if whole else decimals)


def _measure(amount: str, symbol: str, locale: Locale) -> str:
    """It is empty if the language has no name for the unit."""
    said = format_unit(_value(amount, locale), _UNITS[symbol], "long", "0", locale)
    return "" if _UNITS[symbol] in said else re.sub(r"\d+", amount, said, count=1)


def _fraction(found: re.Match[str], locale: Locale) -> str:
    whole, part, symbol = found.groups()
    said = _FRACTION_NAMES[locale.language][_FRACTIONS.index(part)]
    if whole:
        said = f"{whole} {_AND[locale.language]} {said.replace('un demi', 'demi')}"
    return re.sub(r"\d+", said, _measure(whole or "1", symbol, locale)) if symbol else said


def _money(found: re.Match[str], locale: Locale) -> str:
    value, code = _value(found["amount"], locale), _CURRENCIES[found["sign"]]
    name = get_currency_name(code, value, locale)
    if found["sign"] == "$":  # The sign does not say whose dollars, so only what their names share is said.
        others = re.findall(r"[^ -]+", get_currency_name("CAD", value, locale).lower())
        name = " ".join(word for word in re.findall(r"[^ -]+", name) if word.lower() in others) or name
    elif code in ("BRL", "GBP") and locale.language in _NOUN_FIRST:  # "Reais", and not "reais brasileiros".
        name = name.split()[0]
    return found[0] if name == code else f"{found['amount']} {name}"


def _numerals(text: str, language: str) -> str:
    """eSpeak NG would say "Roman" beside each in French and German. It reads those of Spanish and Italian rightly."""
    if language == "fr":
        text = re.sub(r"\bI(?:er|(re|ère))\b", lambda found: "première" if found[1] else "premier", text)
        text = re.sub(rf"\b{_NUMERAL}(?:e|ème)\b", lambda found: _ordinal(found[1], "fr", _FRENCH_ORDINAL), text)
    if language == "de":
        text = re.sub(rf"\b(?!Teil|Kapitel|Band|Akt)([A-Z]\w+) {_NUMERAL}\.", _german_ruler, text)
    if language in ("de", "fr"):
        text = re.sub(rf"\b{_NUMERAL}\b", lambda found: str(roman_value(found[1])), text)
    return text


def _german_ruler(found: re.Match[str]) -> str:
    """The stop of an ordinal may end the sentence too."""
    article = "die" if re.search("(?:a|e|beth)$", found[1]) else "der"
    goes_on = re.match(r",| [a-zäöü]", found.string[found.end() :])
    return f"{found[1]} {article} {_ordinal(found[2], 'de', 'spellout-ordinal')}{'' if goes_on else '.'}"


@cache
def _ordinal(numeral: str, language: str, rules: str) -> str:
    return RbnfEngine.for_language(language).format_number(roman_value(numeral), ruleset_names=[rules]).text
