"""English as a commentator reads it out: scores, times, years, short forms and names. The voice reads the numbers."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_UNITS = {
    "km/h": "kilometres an hour",
    "kph": "kilometres an hour",
    "mph": "miles an hour",
    "km": "kilometres",
    "cm": "centimetres",
    "m": "metres",
    "kg": "kilos",
    "lbs": "pounds",
    "lb": "pounds",
    "ft": "feet",
    "yds": "yards",
    "mins": "minutes",
    "min": "minutes",
    "secs": "seconds",
    "sec": "seconds",
    "°C": "degrees Celsius",
    "°F": "degrees Fahrenheit",
}
_TITLES = {"Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Dr": "Doctor", "Prof": "Professor", "St": "Saint"}
_SHORT_FORMS = {"vs": "versus", "v": "versus", "Jr": "Junior", "Sr": "Senior", "Utd": "United"}
_MONEY = {"$": "dollars", "£": "pounds", "€": "euros"}
# An English voice would spell these letters out. It does know é.
_LETTERS = {"ć": "ch", "č": "ch", "š": "sh", "ş": "sh", "ș": "sh", "ž": "zh", "ñ": "ny", "ł": "w", "ø": "o", "ß": "ss"}
_LETTERS |= {"đ": "j", "ð": "th", "þ": "th", "æ": "ae", "ı": "i", "ğ": "", "é": "é"}
_QUANTITY = r"\s*(?:%|(?:per ?cent|people|feet|men|women|years?|[a-z]+[^\Wsuia]s)\b)"  # After a range or an amount.
_START = r"(?<![\w.,:$£€#/+–-])"
_END = r"(?![\w%]|[.,:/–-]\d)"
_LEAST_HIGH_SCORE = 10

_Rule = tuple[str, str | Callable[[re.Match[str]], str]]


@lru_cache(maxsize=8192)  # Each edit has its whole track read again.
def read_out(text: str) -> str:
    text = re.sub(r"[^\W\d_]+", lambda word: _as_english_letters(word[0]), unicodedata.normalize("NFC", text))
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text


def _as_english_letters(word: str) -> str:
    if word.isascii() or not all("LATIN" in unicodedata.name(letter, "") for letter in word):
        return word
    plain = "".join(_LETTERS.get(letter, unicodedata.normalize("NFD", letter)[0]) for letter in word.lower())
    return plain.capitalize() if word[0].isupper() else plain


def _score(found: re.Match[str]) -> str:
    goals = [int(found[1]), int(found[2])]
    if max(goals) >= _LEAST_HIGH_SCORE:
        return f"{goals[0]} to {goals[1]}"
    return " ".join(str(count or "nil") for count in goals)


def _counted(number: str, unit: str) -> str:
    amount = re.sub(r"^0(?=\d)", "", number)
    return f"{amount} {unit}{'' if amount == '1' else 's'}"


def _duration(found: re.Match[str]) -> str:
    parts = zip(found.groups(), ("hour", "minute", "second"), strict=True)
    return " ".join(_counted(number, unit) for number, unit in parts if number and float(number)) or "zero"


def _in_pairs(first: str, second: str, if_round: str) -> str:
    """As clock times and years are said."""
    if second == "00":
        return f"{int(first)} {if_round}".strip()
    return f"{int(first)} oh {second[1]}" if second[0] == "0" else f"{int(first)} {second}"


def _clock(found: re.Match[str]) -> str:
    hour = int(found[1])
    if found[3]:
        return f"{_in_pairs(found[1], found[2], '')} {found[3].lower()}.m."
    return _in_pairs(found[1], found[2], "o'clock" if 0 < hour <= 12 else "hundred" if hour <= 24 else "minutes")


def _unit(found: re.Match[str]) -> str:
    name = _UNITS[found[2]]
    return f"{found[1]} {re.sub(r's(?= |$)', '', name, count=1).replace('feet', 'foot') if found[1] == '1' else name}"


def _any_of(words: dict[str, str]) -> str:
    return "|".join(map(re.escape, words))


_RULES: tuple[_Rule, ...] = (
    (rf"\b({_any_of(_TITLES)})\.? (?=[A-Z])", lambda found: f"{_TITLES[found[1]]} "),
    (rf"(?<=\w )({_any_of(_SHORT_FORMS)})\b(?:\.(?= ))?", lambda found: _SHORT_FORMS[found[1]]),
    (r"(?:\bNo\. ?|#)(?=\d)", "number "),
    (r"(?<![\w.])([A-HJ-Z])\. (?=[A-Z])", r"\1 "),  # An initial is no place for a pause.
    (r"\b(?=[A-Z]*[AEIOU])[A-Z]{5,}\b", lambda found: found[0].title()),
    (r"([$£€])(\d[\d,]*(?:\.\d+)?)(?:m\b| million)", lambda found: f"{found[2]} million {_MONEY[found[1]]}"),
    (r"([$£€])(\d(?:[\d,]*\d)?(?:\.\d+)?)\b(?! billion)", lambda found: f"{found[2]} {_MONEY[found[1]]}"),
    (rf"\b(\d+(?:\.\d+)?) ?({_any_of(_UNITS)})\b(?!\.m\b)", _unit),
    (r"\b(\d{2,3})['′]? ?\+ ?(\d{1,2})['′]?(?!\w)", r"\1 plus \2"),
    (r"(?<![\w'‘])(\d{1,3})['′](?![\w\"″])", lambda found: _counted(found[1], "minute")),
    (rf"{_START}(\d{{1,2}}):(\d\d):(\d\d(?:\.\d+)?){_END}", _duration),
    (rf"{_START}()(\d{{1,3}}):(\d\d\.\d+){_END}", _duration),
    (rf"{_START}(\d{{1,2}}):([0-5]\d)(?: ?([apAP])\.?[mM]\b\.?|{_END})", _clock),
    (r"\b(\d{1,2}) ?([ap])m\b", r"\1 \2.m."),
    (rf"{_START}\d(?:-\d){{2,4}}{_END}", lambda found: found[0].replace("-", " ")),  # A formation.
    (rf"{_START}([1-9]\d*) ?[-–] ?([1-9]\d*)(?={_QUANTITY})", r"\1 to \2"),
    (rf"{_START}(\d{{1,3}}) ?[-–:] ?(\d{{1,3}}){_END}", _score),
    (rf"{_START}(\d{{4}})[-–](\d{{2}}|\d{{4}}){_END}", r"\1 to \2"),
    (
        rf"{_START}(1[1-9]|20(?=[1-9]))(\d\d){_END}(?!{_QUANTITY})",
        lambda found: _in_pairs(found[1], found[2], "hundred"),
    ),
)
