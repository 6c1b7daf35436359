"""Numbers and units as English words. They come from the Unicode CLDR, through unicode-rbnf and Babel."""

import re
from functools import cache, lru_cache

from unicode_rbnf import RbnfEngine

_MOST_DIGITS = 15  # A longer number is read digit by digit.
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


@cache
def _engine() -> RbnfEngine:
    return RbnfEngine.for_language("en")


@lru_cache(maxsize=8192)
def _spelt(number: int, rules: str) -> str:
    return _engine().format_number(number, ruleset_names=[f"spellout-{rules}"]).text


def digits(written: str) -> str:
    """Each digit by itself, as in a telephone number."""
    return " ".join(_spelt(int(digit), "numbering") for digit in written if digit.isdecimal())


def cardinal(written: str) -> str:
    """Takes digits with or without commas and a point, such as "3,497.5"."""
    whole, _, decimals = written.replace(",", "").partition(".")
    is_a_code = not whole or whole[0] == "0" or len(whole) > _MOST_DIGITS
    words = digits(whole) if is_a_code else _spelt(int(whole), "numbering")
    return f"{words} point {digits(decimals)}".lstrip() if decimals else words


def ordinal(number: int) -> str:
    """Such as "twenty-first"."""
    return _spelt(number, "ordinal")


def roman_value(letters: str) -> int:
    """Takes a well-formed numeral in capitals."""
    values = [_ROMAN[letter] for letter in letters]
    return sum(-own if own < later else own for own, later in zip(values, [*values[1:], 0], strict=True))


def year(written: str) -> str:
    """Such as "nineteen oh five". It takes two digits too."""
    if len(written) == 2:
        return in_pairs("", written, "two thousand")
    return _spelt(int(written), "numbering-year").replace("oh-", "oh ")


def in_pairs(first: str, second: str, if_round: str) -> str:
    """As a clock's time is said. `if_round` stands for a second pair of "00"."""
    last = if_round if second == "00" else f"oh {digits(second[1])}" if second[0] == "0" else cardinal(second)
    return f"{cardinal(str(int(first))) if first else ''} {last}".strip()


def plural(words: str) -> str:
    """Of a number's words, as in "the nineties"."""
    return re.sub(r"y$", "ie", words).replace("six", "sixe", words.endswith("six")) + "s"


def fraction(above: int, below: int) -> str:
    """Such as "three quarters"."""
    if below == 2:
        part = "half" if above == 1 else "halves"
    else:
        part = ("quarter" if below == 4 else ordinal(below).removeprefix("one ")) + "s" * (above != 1)
    return f"{cardinal(str(above))} {part}"


@cache
def unit_name(unit: str, is_one: bool) -> str:
    """Takes the CLDR's name for a unit, such as "length-foot"."""
    from babel.units import format_unit  # Few lines need its tables.

    return format_unit(1 if is_one else 2, unit, locale="en_GB")[2:]
