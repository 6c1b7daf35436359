"""The figures in an English line, as words: dates, times, money, measures, fractions, ranges and scores.

The rules go from the most particular shape to a bare number, and each takes its digits from those that follow.
"""

import re
import unicodedata
from collections.abc import Callable

from commentary_studio.core.tts.number_words import (
    cardinal,
    digits,
    fraction,
    in_pairs,
    ordinal,
    plural,
    unit_name,
    year,
)

# fmt: off
_UNITS = {
    "km/h": "kilometer-per-hour", "kmh": "kilometer-per-hour", "kph": "kilometer-per-hour", "mph": "mile-per-hour",
    "MPH": "mile-per-hour", "m/s": "speed-meter-per-second", "kts": "speed-knot", "mpg": "mile-per-gallon",
    "km²": "square-kilometer", "m²": "square-meter", "cm²": "square-centimeter", "ft²": "square-foot",
    "sq km": "square-kilometer", "sq m": "square-meter", "sq ft": "square-foot", "sq. ft": "square-foot",
    "sq mi": "square-mile", "ha": "hectare", "m³": "cubic-meter", "cm³": "cubic-centimeter",
    "km": "length-kilometer", "m": "length-meter", "cm": "length-centimeter", "mm": "length-millimeter",
    "µm": "micrometer", "nm": "nanometer", "mi": "length-mile", "yd": "length-yard", "yds": "length-yard",
    "ft": "length-foot", "kg": "mass-kilogram", "kgs": "mass-kilogram", "g": "mass-gram", "mg": "mass-milligram",
    "lb": "mass-pound", "lbs": "mass-pound", "oz": "mass-ounce", "l": "volume-liter",
    "L": "volume-liter", "ml": "milliliter", "mL": "milliliter", "cl": "centiliter",
    "tsp": "teaspoon", "tbsp": "tablespoon", "Tbsp": "tablespoon", "h": "duration-hour", "hr": "duration-hour",
    "hrs": "duration-hour", "min": "duration-minute", "mins": "duration-minute", "s": "duration-second",
    "sec": "duration-second", "secs": "duration-second", "ms": "millisecond", "yr": "duration-year",
    "yrs": "duration-year", "°C": "celsius", "° C": "celsius", "℃": "celsius", "°F": "fahrenheit", "° F": "fahrenheit",
    "℉": "fahrenheit", "°": "angle-degree", "KB": "kilobyte", "kB": "kilobyte", "MB": "megabyte", "GB": "gigabyte",
    "TB": "terabyte", "Hz": "frequency-hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz",
    "W": "power-watt", "kW": "power-kilowatt", "MW": "megawatt", "GW": "gigawatt", "kWh": "energy-kilowatt-hour",
    "V": "electric-volt", "hp": "horsepower", "kcal": "kilocalorie", "kJ": "kilojoule", "px": "graphics-pixel",
}
_PLAIN_UNITS = {
    "%": "percent", "‰": "per mille", "¢": "cents", "pts": "points", "fps": "frames per second", "dB": "decibels",
    "bpm": "beats per minute", "rpm": "R P M", "Mbps": "megabits per second", "gal": "gallons", "fl oz": "fluid ounces",
}
# One, many, and the same for a hundredth part.
_DOLLAR = "dollar", "dollars", "cent", "cents"
_POUND = "pound", "pounds", "penny", "pence"
_EURO = "euro", "euros", "cent", "cents"
_CURRENCIES: dict[str, tuple[str, ...]] = {
    "US$": _DOLLAR, "A$": _DOLLAR, "C$": _DOLLAR, "NZ$": _DOLLAR, "HK$": _DOLLAR, "R$": ("real", "reais"),
    "$": _DOLLAR, "USD": _DOLLAR, "£": _POUND, "GBP": _POUND, "€": _EURO, "EUR": _EURO, "¥": ("yen", "yen"),
    "JPY": ("yen", "yen"), "₹": ("rupee", "rupees"), "INR": ("rupee", "rupees"), "₩": ("won", "won"),
    "₽": ("rouble", "roubles"), "CHF": ("Swiss franc", "Swiss francs"),
}
_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "tn": "trillion"}
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)
_SIGNS = {"+": "plus", "=": "equals", "*": "times", "×": "times", "÷": "divided by", "<": "less than",
          ">": "more than", "≤": "at most", "≥": "at least", "±": "plus or minus", "≈": "about", "~": "about"}
# fmt: on

_N = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,6}(?!\d)|\d+)(?:\.\d+)?"
_START = r"(?<![\w.:/])(?<!\d[,–-])"
_END = r"(?![\w%]|[.,:/–-]\d)"
_DASH = r" ?[-–] ?"
_UNIT = "(?:" + "|".join(map(re.escape, sorted(_UNITS | _PLAIN_UNITS, key=len, reverse=True))) + r")(?![\w'’]|\.m\b)"
_SPEED = r"(?:km/h|m/s)\b"
_CURRENCY = "|".join(map(re.escape, _CURRENCIES))
_SCALE = r"(?: (?:thousand|million|billion|trillion|bn)|[kKmMbB]|[mbt]n)\b"
_MONTH = rf"({'|'.join(_MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b(?:\.(?= [\da-z]))?)"
_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|20)\d\d"
_CLOCK = r"\d{1,2}(?:[:.][0-5]\d)? ?[apAP]\.?[mM]\b\.?|\d{1,2}:[0-5]\d"
_COUNTED = r"\s*(?:%|(?:per ?cent|people|feet|men|women|children|million|(?!was|has|is)[a-z]+[^\Wsuia]s)\b)"
_INCH_MARK = '["″”]'
_MEASURED = r" (?:metres|meters|miles|yards|feet|years|days|hours|minutes|games|matches|people|words|pieces)\b"
_NUMBERED = r"(?:pages?|ages?|aged|chapters?|steps?|laps?|rounds?|rows?|days?|weeks?|lines?|grades?|levels?|verses?) "
_NO_NOUN = r"(?:an?|and|or|at|in|on|of|to|for|from|per|is|was|the|with|each|away|ago|long|tall|high|wide)\b"
_IN_PAIRS = r"(?:room|suite|apartment|flight|route|highway|bus|boeing|airbus|porsche|peugeot) "
_STREET = r"(?: [A-Z]\w+){1,2} (?:Street|Road|Avenue|Drive|Lane|Boulevard)\b"
_PICTURE_SIZES = "360|480|576|640|720|768|1024|1080|1280|1440|1920|2160|2560|3840"
_PER = r"(?:second|minute|hour|day|night|week|month|year|person|head|game|litre|liter|gallon|kilo|mile)\b"
_ODDS = r"(?:odds|priced?|ratio|scale|outnumbered)(?: \w+){0,2} "
_LEAST_HIGH_SCORE = 10
_MOST_WICKETS = 9
_CONTEXT = 40  # Characters.

_Found = re.Match[str]


def figures_in_words(text: str) -> str:
    """Digits that are part of a name, such as "MP3", are left for the voice."""
    text = re.sub(r"(\d?)([¼-¾⅐-⅞])", _typed_fraction, text).replace("⁄", "/").replace("−", "-")
    present = set(text)
    for needed, pattern, replacement in _RULES:
        if not needed or not present.isdisjoint(needed):
            text = pattern.sub(replacement, text)
    return text


def _typed_fraction(found: _Found) -> str:
    return f"{found[1]} {unicodedata.normalize('NFKC', found[2])}".lstrip()


def _follows(found: _Found, pattern: str) -> bool:
    return (
        re.search(rf"(?i)\b(?:{pattern})$", found.string[max(0, found.start() - _CONTEXT) : found.start()]) is not None
    )


def _precedes(found: _Found, pattern: str) -> bool:
    return re.match(pattern, found.string[found.end() : found.end() + _CONTEXT]) is not None


def _describes_a_noun(found: _Found) -> bool:
    """As in "a $20 bill", where the unit is singular."""
    return _precedes(found, rf" (?!{_NO_NOUN})[a-z]") and _follows(found, "an? ")


def _date(day: str, month: str, in_year: str | None, *, is_day_first: bool) -> str:
    name = _MONTHS[int(month) - 1] if month.isdecimal() else next(own for own in _MONTHS if own[:3] == month[:3])
    said = f"the {ordinal(int(day))} of {name}" if is_day_first else f"{name} {ordinal(int(day))}"
    return f"{said}, {year(in_year)}" if in_year else said


def _numeric_date(found: _Found) -> str:
    """Where either part could be the month, the two are said as numbers, which is right in both countries."""
    first, second = int(found[1]), int(found[3])
    if not (0 < min(first, second) <= 12 and max(first, second) <= 31):
        return found[0]
    if first > 12 or (found[2] == "." and second <= 12):
        return _date(found[1], found[3], found[4], is_day_first=True)
    if second > 12 or first == second:
        return _date(found[3], found[1], found[4], is_day_first=False)
    return f"{cardinal(str(first))}, {cardinal(str(second))}, {year(found[4])}"


def _day_and_month(found: _Found) -> str:
    said = _date(found[1], found[2], found[3], is_day_first=True)
    return said.removeprefix("the ") if _follows(found, "the ") else said


def _years(found: _Found) -> str:
    if _precedes(found, rf" ?{_UNIT}|{_MEASURED}") or (found[2] == "/" and found[3] == "00" and found[1][2:] != "99"):
        return found[0]
    return f"{year(found[1])} to {year(found[3])}"


def _year(found: _Found) -> str:
    if _follows(found, f"(?:in|since|until|during|year|circa|{'|'.join(_MONTHS)}),? ") or _precedes(found, " (AD|BC)"):
        is_year = not _precedes(found, _MEASURED)
    else:
        is_year = found[0] >= "1100" and not _precedes(found, _COUNTED)
    return year(found[0]) if is_year else found[0]


def _decade(found: _Found) -> str:
    if len(found[2]) == 4:
        return plural(year(found[2]))
    is_decade = found[1] or _follows(found, "(?:the|his|her|their|my|your|our|early|late|mid|low|high|ies and)[ -]")
    return plural(cardinal(found[2])) if is_decade or not found[0][-2].isdecimal() else found[0]


def _telephone(found: _Found) -> str:
    groups = re.findall(r"\d+", found[0])
    is_range = len(groups) == 2 and groups[1][0] != "0" and (groups[1].endswith("0") or _precedes(found, _COUNTED))
    if is_range and not _follows(found, r"(?:call|dial|ring|phone|number)\b\D*"):
        return found[0]
    return "plus " * found[0].startswith("+") + ", ".join(map(digits, groups))


def _label(found: _Found) -> str:
    """A room, a flight or a house is "one oh one", and never "one hundred one"."""
    number = found[1]
    said = cardinal(number) if number.endswith("000") else in_pairs(number[:-2], number[-2:], "hundred")
    return f"{said} {found[2]}".rstrip()


def _label_if_named(found: _Found) -> str:
    is_named = _follows(found, _IN_PAIRS) and not _precedes(found, rf"{_MEASURED}| ?{_UNIT}| times")
    return _label(found) if is_named or (_precedes(found, _STREET) and not _follows(found, "in ")) else found[0]


def _picture_size(found: _Found) -> str:
    return re.sub(r"(\d+)()", _label, re.sub(" ?[x×] ?", " by ", found[1])) + f" {found[2].upper()}".rstrip()


def _duration(found: _Found) -> str:
    amounts = [re.sub(r"^0(?=\d)", "", amount or "0") for amount in found.groups()]
    parts = zip(amounts, ("hour", "minute", "second"), strict=True)
    return " ".join(f"{cardinal(own)} {unit}{'s' * (own != '1')}" for own, unit in parts if float(own)) or "zero"


def _time_of_day(found: _Found) -> str:
    return f"{in_pairs(found[1], found[2] or '00', '')} {found[3].lower()}.m."


def _clock(found: _Found) -> str:
    hour = int(found[1])
    if found[1] == "0" and found[2] != "00":
        return f"{cardinal(str(int(found[2])))} second{'s' * (found[2] != '01')}"
    return in_pairs(found[1], found[2], "o'clock" if 0 < hour <= 12 else "hundred" if hour <= 24 else "minutes")


def _money(found: _Found) -> str:
    one, many, *small = _CURRENCIES[found["sign"]]
    parts = found.groupdict()
    amount, scale = parts["amount"], (parts["scale"] or "").strip().lower()
    name = one if (amount in ("1", "1.00") and not scale) or _describes_a_noun(found) else many
    whole, _, cents = amount.partition(".")
    if scale or parts.get("upper") or len(cents) != 2 or not small:
        upper = f"to {cardinal(parts['upper'])}" if parts.get("upper") else ""
        return " ".join(filter(None, (cardinal(amount), upper, _SCALES.get(scale, scale), name)))
    large = f"{cardinal(whole)} {one if whole == '1' else name}"
    if cents == "00":
        return large
    change = cardinal(cents.lstrip("0"))
    if whole == "0":
        return f"{change} {small[cents != '01']}"
    return f"{large} and {change} {small[cents != '01']}" if cents[0] == "0" or one == "dollar" else f"{large} {change}"


def _unit(symbol: str, is_one: bool) -> str:
    if symbol in _PLAIN_UNITS:
        return re.sub(r"s\b", "", _PLAIN_UNITS[symbol], count=1) if is_one else _PLAIN_UNITS[symbol]
    return unit_name(_UNITS[symbol], is_one)


def _measure(found: _Found) -> str:
    amount, gap, symbol = found.groups()
    if gap and symbol in ("V", "W", "L") and _precedes(found, r"\.? [A-Z\d]"):  # An address, or a fixture.
        return found[0]
    is_a_model = _follows(found, r"(?-i:[A-Z])\w*[ -]") and not _follows(found, "(?:in|just|only|after|about) ")
    if symbol == "s" and not gap and amount.isdecimal() and (is_a_model or _precedes(found, " of ")):
        return plural(cardinal(amount).removeprefix("one " if amount.rstrip("0") == "1" else "_"))
    is_one = amount == "1" or (gap == "-" and symbol != "%") or _describes_a_noun(found)
    return f"{cardinal(amount)} {_unit(symbol, is_one)}"


def _fraction(found: _Found) -> str:
    whole, above, below, symbol = found[1], int(found[2]), int(found[3]), found[4]
    unit = f" {_unit(symbol, not whole)}" if symbol else ""
    if not (whole or symbol) and above > below:
        if _follows(found, _ODDS) or _precedes(found, " (?:odds|favou?rite|outsider|shot)"):
            return f"{cardinal(found[2])} to {cardinal(found[3])}"
        if above > 31 and below <= _MOST_WICKETS:  # A score in cricket, since no month is that long.
            return f"{cardinal(found[2])} for {cardinal(found[3]) if below else 'no wicket'}"
    is_part = whole or symbol or below in (2, 3, 4, 8) or _precedes(found, r" (?:of|inch|mile)\b")
    if not (0 < above < below and (is_part or (above == 1 and below != 10) or (below in (16, 32, 64) and above % 2))):
        is_rating = above <= below and (above, below) not in ((9, 11), (50, 50), (20, 20)) and above + below != 100
        said = f"{cardinal(found[2])} {'out of ' * is_rating}{cardinal(found[3])}"
        return f"{whole} {said}{unit}" if whole else said + unit
    said = fraction(above, below)
    if whole:
        return f"{cardinal(whole)} and {re.sub('^one (?=half|quarter|third)', 'a ', said)}{unit}"
    is_of_a_unit = symbol or _precedes(found, r" (?:cup|inch|mile|teaspoon|tablespoon|pound|pint|ounce)\b")
    if _follows(found, "(?:an?|the) "):
        return said.removeprefix("one ") + unit
    said = said.replace("one half", "half") if is_of_a_unit or _precedes(found, " [a-z]") else said
    if is_of_a_unit:
        article = "an" if re.match(" (?:inch|ounce|hour)", unit or found.string[found.end() :]) else "a"
        said += f" {article}" if below == 2 else f" of {article}"
    return said + unit


def _range_or_score(found: _Found) -> str:
    first, second = found[1], found[3]
    if not (first + second).isdecimal() or max(len(first), len(second)) > 3:
        return f"{first} to {second}"
    is_range = found[2] != ":" and 0 < int(first) < int(second)
    if is_range and (_precedes(found, rf"{_COUNTED}| ?{_UNIT}| year") or _follows(found, _NUMBERED)):
        return f"{first} to {second}"
    if first == second == "50":
        return "fifty fifty"
    is_ratio = _precedes(found, " (?:ratio|scale|odds)") or _follows(found, _ODDS)
    if is_ratio or max(int(first), int(second)) >= _LEAST_HIGH_SCORE:
        return f"{int(first)} to {int(second)}"
    return f"{int(first) or 'nil'} {int(second) or 'nil'}"


def _feet_or_minutes(found: _Found) -> str:
    unit = "length-foot" if _precedes(found, " (?:tall|high|long|wide|deep)") else "duration-minute"
    return f"{cardinal(found[1])} {unit_name(unit, found[1] == '1')}"


def _inches(found: _Found) -> str:
    before = found.string[: found.start()]
    if found[0][-1] in '"”' and (before.count('"') + before.count("“") + before.count("”")) % 2:  # It ends a quotation.
        return found[0]
    return f"{cardinal(found[1])} {unit_name('length-inch', found[1] == '1' or _describes_a_noun(found))}"


def _per(found: _Found) -> str:
    return f"{found[1]} per {_unit(found[2], True) if found[2] else ''}"


def _by(found: _Found) -> str:
    return f"{found[1]} {'times' if _precedes(found, r'[0-9.]+ ?(?:=|is |equals)') else 'by'} "


# Each has the characters of which a line needs one for the rule to be tried, a pattern, and what replaces it.
_WRITTEN_RULES: tuple[tuple[str, str, str | Callable[[_Found], str]], ...] = (
    (
        "#№Nn",
        r"(?:\b(?<!say )(?<!says )(?<!said )[Nn]o(s?)\. ?|\bNo (?=\d+\b(?! [a-z]))|(?<=\w )No |[#№] ?)(?=\d)",
        r"number\1 ",
    ),
    (
        "-/",
        rf"{_START}({_YEAR})[-/](0[1-9]|1[0-2])[-/]{_DAY}{_END}",
        lambda found: _date(found[3], found[2], found[1], is_day_first=False),
    ),
    ("/.-", rf"{_START}(\d\d?)([/.-])(\d\d?)\2({_YEAR}|(?<=/)\d\d){_END}", _numeric_date),
    ("JFMASOND", rf"\b(\d\d?){_DASH}(?={_DAY} {_MONTH}\b)", lambda found: f"the {ordinal(int(found[1]))} to "),
    ("JFMASOND", rf"{_START}{_DAY} (?:of )?{_MONTH}(?!\w)(?:,? ({_YEAR}){_END})?", _day_and_month),
    (
        "JFMASOND",
        rf"\b{_MONTH} {_DAY}{_DASH}{_DAY}{_END}",
        lambda found: f"{_date(found[2], found[1], None, is_day_first=False)} to {ordinal(int(found[3]))}",
    ),
    (
        "JFMASOND",
        rf"\b{_MONTH} {_DAY}(?:, ?({_YEAR})| ({_YEAR}))?{_END}(?!{_MEASURED})",
        lambda found: _date(found[2], found[1], found[3] or found[4], is_day_first=False),
    ),
    (
        "-+(0",
        rf"{_START}(?:(?:\+?1[- ])?(?:\(\d{{3}}\) ?|\d{{3}}[-. ](?=\d{{3}}[-.]))?\d{{3}}(?:-|(?<=\.\d{{3}})\.)\d{{4}}"
        rf"|(?:\+\d{{1,3}}|0\d{{2,4}})(?:[ -]\d{{2,6}}){{2,4}}|0\d{{3,4}} \d{{6}}){_END}",
        _telephone,
    ),
    ("19", r"(?i)\b((?:call|dial|ring)(?:s|ed|ing)? )(911|999|112)\b", lambda found: found[1] + digits(found[2])),
    ("-–", rf"{_START}({_CLOCK}|\d\d?(?=[-–][\d:]+ ?[ap]\.?m\b)){_DASH}(?=(?:{_CLOCK}))", r"\1 to "),
    ("mM", rf"{_START}([01]?\d)(?:[:.]([0-5]\d))? ?([apAP])\.?[mM]\b\.?", _time_of_day),
    (":", rf"{_START}(\d{{1,2}}):(\d\d):(\d\d(?:\.\d+)?){_END}", _duration),
    (":", rf"{_START}()(\d{{1,3}}):(\d\d\.\d+){_END}", _duration),
    (":", rf"{_START}(\d{{1,2}}):([0-5]\d){_END}", _clock),
    ("h", rf"{_START}(\d+) ?h ?(\d\d?) ?m(?:in)?(?: ?(\d\d?) ?s)?\b", _duration),
    ("h", rf"{_START}(\d\d?)h([0-5]\d)()\b", _duration),
    ("/", rf"(\d[ -]\d\d?/\d\d?){_INCH_MARK}", r"\1 inches"),
    ("/", rf"(\d/(?:[248]|16|32|64)){_INCH_MARK}", r"\1 inch"),
    ("x×pi", rf"{_START}((?:{_PICTURE_SIZES})(?: ?[x×] ?(?:{_PICTURE_SIZES})|(?=[pi]\b)))([pi]?)\b", _picture_size),
    ("", rf"{_START}([1-9]\d\d\d?)([A-Z]?){_END}", _label_if_named),
    ("/", r"(?<![\d/])(\d/[2348])[-–](?=\d(?:/[2348])? [a-z])", r"\1 to "),
    ("€", r"(€\d+|\b\d+(?=,\d\d ?€)),(\d\d)\b", r"\1.\2"),
    ("+", r"\b(\d{2,3})['′’]? ?\+ ?(\d{1,2})['′’]?(?!\w)", r"\1 plus \2"),
    ("-–", rf"(?<![^\s(])(?<!\d )[-–](?=(?:{_CURRENCY})?\.?\d)", "minus "),
    ("x×", rf"{_START}({_N}(?: ?[cm]?m| ?ft)?) ?[x×] ?(?=\d)", _by),
    ("x×", rf"{_START}({_N})[x×](?!\w)", r"\1 times"),
    (
        "".join(_SIGNS),
        r" ?([+=*×÷<>≤≥±≈~]) ?(?=[\d$£€]|minus)|(?<=\d)(\+)",
        lambda found: f" {_SIGNS[found[1] or found[2]]} ",
    ),
    ("$£€", rf"([$£€])({_N}(?:{_SCALE})?){_DASH}\1(?=\d)", r"\1\2 to \1"),
    ("/", r"(\d ?m/s)[²2](?!\w)", r"\1 squared"),
    ("/", rf"(\d ?{_UNIT})/(?=100 ?[a-z])", r"\1 per "),
    ("/", rf"(\d(?:[kK€]| ?(?!{_SPEED}){_UNIT}| [a-z]{{3,}})?)/(?:({_UNIT})|(?={_PER}))", _per),
    (
        "$£€¥₹₩₽UPYRF",
        rf"(?<![A-Za-z])(?P<sign>{_CURRENCY}) ?(?P<amount>{_N})(?:[-–](?P<upper>{_N}))?(?P<scale>{_SCALE})?"
        r"(?: (?:dollars|pounds|euros)\b)?",
        _money,
    ),
    ("$£€¥₹₩₽UPYRF", rf"{_START}(?P<amount>{_N})(?P<scale>{_SCALE})? ?(?P<sign>{_CURRENCY})(?!\w)", _money),
    ("p", rf"{_START}(\d\d?)p\b", r"\1 pence"),
    (
        "'′’f",
        rf"{_START}(\d) ?(?:['′’]|ft\.?) ?(1[01]|\d)(?: ?(?:[\"″”]|''|ins?\b(?! (?:the|an?|his|her) ))|{_END})",
        r"\1 foot \2",
    ),
    ("s", r"(?<![\w.])(['‘’]?)([1-9]0|(?:1\d|20)\d0)['’]?s\b", _decade),
    ("'‘’", r"(?<!\w)['‘’](\d\d)(?![\w'’])", lambda found: year(found[1])),
    ("'′’", r"(?<![\w'‘.])(\d{1,3})['′’](?![\w\"″])", _feet_or_minutes),
    ('"″”i', rf"{_START}({_N})(?:[\"″”]|-?in\b(?!-)| in\.(?= [a-z]))", _inches),
    ("-–/", rf"{_START}({_YEAR})( ?[-–/] ?)(\d\d|{_YEAR}){_END}", _years),
    (
        "/",
        rf"(?<![\w./])(?:(\d{{1,3}})[ -](?=\d\d?/(?:[2348]|16)\b))?(\d{{1,4}})/(\d{{1,4}})(?:(?:rd|th)s?)?"
        rf"(?: ?({_UNIT})(?:\.(?= [a-z]))?|(?![\w/]|[.,]\d))",
        _fraction,
    ),
    ("-", rf"{_START}\d(?:-\d){{2,4}}{_END}", lambda found: digits(found[0])),  # A formation.
    ("-–", r"(?<=\d)(%|°|st|nd|rd|th|s)[-–](?=\d)", r"\1 to "),
    ("-–:", rf"{_START}({_N}) ?([-–:]) ?({_N})(?={_UNIT}|{_END}|-[a-z])", _range_or_score),
    (
        "mMb",
        rf"{_START}({_N})(bn\b|M\b|m(?= (?:people|viewers|views|fans|followers|users|copies|pounds|dollars|euros)\b))",
        lambda found: f"{cardinal(found[1])} {_SCALES[found[2].lower()]}",
    ),
    ("k", rf"{_START}({_N})k\b", r"\1 K"),
    ("b", r"\b(\d{1,2})st(?= \d\d? ?lbs?\b)", r"\1 stone"),
    ("", rf"(?<![\w.])({_N})([ -]?)({_UNIT})(?:\.(?= [a-z]))?", _measure),
    (
        "tdTD",
        r"(?i)(?<![\w.])(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:st|nd|rd|th)\b",
        lambda found: ordinal(int(found[1].replace(",", ""))),
    ),
    (".", r"\bv?(\d+(?:\.\d+){2,})\b", lambda found: " point ".join(map(cardinal, found[1].split(".")))),
    ("12", rf"{_START}{_YEAR}{_END}", _year),
    ("", rf"(?<![\w.])(?>{_N}|\.\d+)(?!\w)", lambda found: cardinal(found[0])),
    (",", r"(?<=[a-z]),(?=[a-z])", ", "),
)
_RULES = tuple((needed, re.compile(pattern), replacement) for needed, pattern, replacement in _WRITTEN_RULES)
