"""A line in the words that a person would read it out in. Only English has its numbers and short forms written out."""

import re
import unicodedata
from functools import lru_cache

import regex

from commentary_studio.core.domain.languages import ENGLISH, is_english
from commentary_studio.core.tts.figures import figures_in_words
from commentary_studio.core.tts.number_words import cardinal, ordinal, roman_value, year
from commentary_studio.core.tts.unspoken import words_to_say

KEPT = "\ua66e"  # No rule rewrites a word that has this letter. It marks those that the user has a pronunciation for.

# fmt: off
_TITLES = {
    "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Mt": "Mount", "Ft": "Fort", "Sgt": "Sergeant",
    "Capt": "Captain", "Lt": "Lieutenant", "Cpl": "Corporal", "Pvt": "Private", "Cmdr": "Commander", "Fr": "Father",
    "Insp": "Inspector", "Supt": "Superintendent",
}
# Without their stops, these are words or names.
_STOPPED_TITLES = {
    "Gen": "General", "Col": "Colonel", "Maj": "Major", "Adm": "Admiral", "Rev": "Reverend", "Sen": "Senator",
    "Rep": "Representative", "Gov": "Governor", "Pres": "President", "Det": "Detective", "Hon": "Honourable",
}
_AFTER_NAMES = {
    "Jr": "Junior", "Sr": "Senior", "Utd": "United", "Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Ln": "Lane",
    "Hwy": "Highway", "Sq": "Square", "Ltd": "Limited", "Inc": "Incorporated", "Corp": "Corporation",
    "Bros": "Brothers", "Co": "Company",
}
_BEFORE_NUMBERS = {
    "fig": "figure", "vol": "volume", "ch": "chapter", "p": "page", "pp": "pages", "ep": "episode", "pt": "part",
    "apt": "apartment", "rm": "room", "ext": "extension", "est": "established", "c": "circa", "ca": "circa",
}
_CALENDAR = {
    "Mon": "Monday", "Tue": "Tuesday", "Tues": "Tuesday", "Wed": "Wednesday", "Thu": "Thursday", "Thurs": "Thursday",
    "Fri": "Friday", "Sat": "Saturday", "Sun": "Sunday", "Jan": "January", "Feb": "February", "Mar": "March",
    "Apr": "April", "Jun": "June", "Jul": "July", "Aug": "August", "Sep": "September", "Sept": "September",
    "Oct": "October", "Nov": "November", "Dec": "December",
}
_BEFORE_DAYS = ("on", "next", "last", "every", "until", "since")
_SHORT_FORMS = {
    "e.g": "for example", "i.e": "that is", "etc": "et cetera", "approx": "approximately", "vs": "versus",
    "dept": "department", "govt": "government", "misc": "miscellaneous", "incl": "including", "a.k.a": "also known as",
    "w/o": "without", "w/": "with", "and/or": "and or",
}
# fmt: on
# An English voice would spell these letters out. It does know é.
_LETTERS = {"ć": "ch", "č": "ch", "š": "sh", "ş": "sh", "ș": "sh", "ž": "zh", "ñ": "ny", "ł": "w", "ø": "o", "ß": "ss"}
_LETTERS |= {"đ": "j", "ð": "th", "þ": "th", "æ": "ae", "ı": "i", "ğ": "", "é": "é"}

# These have a capital only because they start a sentence.
_COMMON_WORD = re.compile(
    "A|An|The|This|That|These|Those|There|Here|I|He|She|It|We|You|They|His|Her|Its|Our|Their|My|Your|And|But|Or|So|"
    "Then|Now|When|While|As|If|At|In|On|To|From|For|Of|By|With|Near|Inside|Outside|After|Before|What|Who|How|Why|No|"
    "Visit|See|Ask|Meet|Call|Tell|Later|Today|Start|Give"
)
_SAINT = re.compile(
    "(?:Paul|Peter|John|James|Mary|Andrew|George|Patrick|Louis|Helen|Germain|Pauli|Petersburg|Mark|Luke|Michael|Thomas|"
    "Edmund|Alban|Ives|Lucia|Kitts|Moritz|Tropez|Laurent|Lawrence|Mirren|Johnstone|Pancras|Francis|Nicholas|[EÉ]tienne)s?"
)
_RULER = re.compile(
    "(?i)Henry|Henri|Edward|George|William|Charles|James|Richard|Elizabeth|Mary|Anne|Louis|Philip|Felipe|John|Paul|"
    "Pius|Leo|Benedict|Gregory|Clement|Innocent|Urban|Alexander|Nicholas|Peter|Catherine|Ivan|Frederick|Wilhelm|Otto|"
    "Napoleon|Francis|Ferdinand|Alfonso|Carlos|Isabella|Gustav|Gustaf|Christian|Harald|Harold|Robert|David|Albert|"
    "Leopold|Ludwig|Joseph|Rame?s+es|Thutmose|Amenhotep|Ptolemy|Cleopatra|Darius|Xerxes|Constantine|Mehmed|Margrethe"
)
_RANK = r"(?i)\b(?:king|queen|pope|emperor|empress|tsar|czar|kaiser|sultan|pharaoh|prince|duke) (?:\w+ )?$"
_NUMBERED = re.compile(
    "(?i)chapter|part|act|scene|book|volume|episode|section|article|phase|stage|level|class|type|grade|division|"
    "title|appendix|round|mark|war|bowl|wrestlemania|rocky|fantasy|saturn|apollo|vatican"
)
_NUMERAL = re.compile(r"\b(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])\b")
_SMALL_NUMERAL = re.compile(r"\b(?=[ivx]{2})x{0,3}(?:i[xv]|v?i{0,3})\b(?<=[ivx])")
_SHORT_WORD = re.compile(
    rf"(?<![\w./'’-])({'|'.join(map(re.escape, _SHORT_FORMS))}|[A-Za-z]{{1,5}})(?![\w'’])(\.?)", re.I
)
_KNOWN = {"st", "dr", "v", *_SHORT_FORMS, *_BEFORE_NUMBERS}
_KNOWN |= {own.lower() for own in _TITLES | _STOPPED_TITLES | _AFTER_NAMES | _CALENDAR}
_CLUES = _KNOWN | {own[0] for own in _SHORT_FORMS if not own.isalpha()} - {"a", "i"} | {"e", "k"}
_OTHER_LETTER = regex.compile(rf"[^\P{{L}}\p{{Latin}}{KEPT}\U00020000-\U0002ffff]")
_CONTEXT = 40  # Characters.


@lru_cache(maxsize=65_536)  # Each edit has its whole track read again.
def read_out(text: str, language: str = ENGLISH) -> str:
    """The words that a voice is given for a written line. They are empty if it has nothing to say."""
    text = words_to_say(text)
    if not is_english(language):
        from commentary_studio.core.tts.other_languages import signs_in_words  # English need not wait for Babel.

        return " ".join(signs_in_words(text, language).replace("#", " ").split())
    if _is_in_another_script(text):
        return " ".join(text.replace("#", " ").split())
    if not text.isascii():
        text = re.sub(r"[^\W\d_]+", lambda word: _as_english_letters(word[0]), text)
    if not _CLUES.isdisjoint(re.findall("[a-z]+", text.lower())) or "and/or" in text:
        text = _SHORT_WORD.sub(_short_form, text)
    text = _SMALL_NUMERAL.sub(lambda found: found[0].upper(), text)
    if re.search(r"[A-Z](?![a-z])", text):
        text = re.sub(r"\bWW ?(II?|[12])\b", r"World War \1", text)
        text = _NUMERAL.sub(_numeral, text)
        text = re.sub(r"\b([A-G])([#♯♭])", lambda note: f"{note[1]} {'flat' if note[2] == '♭' else 'sharp'}", text)
        text = re.sub(r"(?<![\w.°])([A-HJ-Z])\. (?=([A-Z]\w*))", _initial, text)
    if re.search(r"[\d¼-¾⅐-⅞]", text):
        text = figures_in_words(text)
    text = re.sub(r"\b(?=[A-Z]*[AEIOU])[A-Z]{5,}\b", lambda found: found[0].title(), text)
    return " ".join(text.replace(" & ", " and ").replace("#", " ").split())


def _is_in_another_script(text: str) -> bool:
    """A track that states no language is taken to be English, which such a line cannot be."""
    return not text.isascii() and len(_OTHER_LETTER.findall(text)) > len(re.findall("[A-Za-z]", text))


def _initial(found: re.Match[str]) -> str:
    """An initial is no place for a pause, but the end of a sentence is."""
    return found[0] if _COMMON_WORD.fullmatch(found[2]) and len(found[2]) > 1 else f"{found[1]} "


def _as_english_letters(word: str) -> str:
    if word.isascii() or not all("LATIN" in unicodedata.name(letter, "") for letter in word):
        return word
    plain = "".join(_LETTERS.get(letter, unicodedata.normalize("NFD", letter)[0]) for letter in word.lower())
    return plain.capitalize() if word[0].isupper() else plain


def _around(found: re.Match[str]) -> tuple[str, str, str]:
    """What comes before the previous word, that word, and what follows the match."""
    before = found.string[max(0, found.start() - _CONTEXT) : found.start()]
    previous = re.search(r"\b(\w+) $", before)
    after = found.string[found.end() : found.end() + _CONTEXT]
    return (before[: previous.start()], previous[1], after) if previous else (before, "", after)


def _is_name(word: str) -> bool:
    return word[:1].isupper() and not _COMMON_WORD.fullmatch(word.title())


def _short_form(found: re.Match[str]) -> str:
    word, stop = found.groups()
    if word.lower() not in _KNOWN:
        return found[0]
    earlier, previous, after = _around(found)
    following = own[1] if (own := re.match(r" ?(\w+)", after)) else ""
    if word.isupper() and (stop or word in ("MR", "MRS", "VS")) and len(word) > 1 and word not in ("MS", "CA", "EST"):
        word = word.title()
    # The stop of a short form ends the sentence too if no word follows, or one that can only start another.
    ending = stop if not after.strip("\"”’') ") or (following[:1].isupper() and not _is_name(following)) else ""
    if word in ("St", "Dr"):
        return _street_or_title(word, earlier, previous, following) + ending
    if following[:1].isupper() and (word in _TITLES or (stop and word in _STOPPED_TITLES and not ending)):
        return (_TITLES | _STOPPED_TITLES)[word] + " " * after[0].isalpha()
    if word in _AFTER_NAMES and (previous or earlier.endswith(", ")) and (stop or word != "Co"):
        return _AFTER_NAMES[word] + ending
    if (
        word.lower() in _BEFORE_NUMBERS
        and stop
        and re.fullmatch(r"\d.*|[IVX]{2,}", following)
        and not previous.isdigit()
    ):
        is_initial = len(word) == 1 and word.isupper()
        return found[0] if is_initial else _BEFORE_NUMBERS[word.lower()] + " " * after[0].isdigit()
    if word in _CALENDAR:
        is_dated = re.match(r",? (?:\d{4}\b|(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\w*\.? \d)", after)
        is_cut_short = stop and previous != "the" and re.match(r",? \d|,| [a-z]", after)
        is_cut_short = is_cut_short or (previous.lower() in _BEFORE_DAYS and not _is_name(following) and word != "Jan")
        return (
            _CALENDAR[word] + ending if (is_dated or is_cut_short) and (previous, word) != ("the", "Sun") else found[0]
        )
    if word == "v" and previous and following:
        return "versus"
    if word.lower() in _SHORT_FORMS:
        is_final = word.lower() == "etc" and following[:1].isupper()
        return _SHORT_FORMS[word.lower()] + (stop if is_final or not after else "")
    return found[0]


def _street_or_title(word: str, earlier: str, previous: str, following: str) -> str:
    """Before a name, "St" is a saint and "Dr" a doctor. After one, they are a street and a drive."""
    street, title = ("Street", "Saint") if word == "St" else ("Drive", "Doctor")
    follows_a_name = _is_name(previous) or re.fullmatch(r"\d+(?:st|nd|rd|th)", previous)
    if not _is_name(following):
        return street if follows_a_name or (word == "St" and not following[:1].isupper()) else title
    if not follows_a_name or _SAINT.fullmatch(following.partition(KEPT)[0]):
        return title
    is_address = re.search(r"(?:\d|\b(?:on|onto|down|along|up)) (?:[A-Z]\w+ )?$", earlier) and not previous.endswith(
        "day"
    )
    return street if word == "St" or is_address else title


def _numeral(found: re.Match[str]) -> str:
    """Most Roman numerals are words or initials too, so each needs a reason to be taken for a number."""
    letters = found[0]
    earlier, previous, after = _around(found)
    if re.match(r"['’](?!s\b)|-[a-z]|\.\w|&", after) or found.string[: found.start()].endswith(("-", "'", "’", "°")):
        return letters
    number = roman_value(letters)
    is_small = number < 40
    if len(letters) == 1 and re.match(r"\. [A-Z]", after) and not re.search(_RANK, earlier):
        name = re.match(r"\. (\w+)", after)
        if name and _is_name(name[1]) and not _NUMBERED.fullmatch(previous):  # A middle initial.
            return letters
    is_ruler = _is_name(previous) and (_RULER.fullmatch(previous.partition(KEPT)[0]) or re.search(_RANK, earlier))
    if letters == "I":
        is_third_person = re.match(
            r"$|[.,;:!?)]|['’]s| (?:of|is|has|and|in|(?!always|sometimes)[a-z]+[^\Wsu]s)\b", after
        )
        is_subject = re.search(rf"{_RANK}|(?:^|[.!?,] |\b(?:under|by|when|of) )$", earlier.lower())
        is_ruler = is_ruler and (is_third_person or is_subject)
        is_headed = previous.istitle() and (is_third_person or previous in ("Part", "Act", "Chapter", "Volume"))
        is_numbered = is_headed or (previous.lower() == "war" and earlier.lower().endswith("world "))
    else:
        is_numbered = (is_small and (len(letters) > 1 or previous[:1].isupper())) or previous.lower() == "bowl"
    if is_small and is_ruler:
        return f"the {ordinal(number)}"
    if is_numbered and _NUMBERED.fullmatch(previous):
        return cardinal(str(number))
    if letters in ("XX", "XXX"):
        return " ".join(letters)
    if len(letters) == 1 or not (is_small or len(letters) > 4 or letters[:3] in ("MMX", "XLI", "XLV")):
        return letters
    if re.match(r"(?i) (?:century|dynasty|olympi|winter|corps)", after) or previous.lower() in ("first", "starting"):
        return cardinal(str(number)) if previous.lower() in ("first", "starting") else ordinal(number)
    if _is_name(previous):
        is_heir = number <= 4 and (first := re.search(r"(\w+) (?:[A-Z]\.? )?$", earlier)) and _RULER.fullmatch(first[1])
        return f"the {ordinal(number)}" if is_heir else cardinal(str(number))
    if (letters in ("IV", "VI") and previous) or (letters == "XI" and after[1:2].isupper()):
        return " ".join(letters) if letters == "IV" else letters.title()  # eSpeak would say "Roman four".
    return year(str(number)) if number > 1000 else cardinal(str(number))
