"""Text from a user's file."""

import codecs
import json
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, StudioWarning
from commentary_studio.core.formats import workbook
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.limits import LARGEST_BYTES
from commentary_studio.core.formats.options import ReadOptions, check_encoding
from commentary_studio.core.formats.other_kinds import HEAD_BYTES, refuse_other_kind

WESTERN = "cp1252"
# What the window offers, and what is detected. The command line takes any name that Python knows.
TITLES = {
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "iso8859-5": "Cyrillic (ISO 8859-5)",
    "iso8859-7": "Greek (ISO 8859-7)",
    "koi8-r": "Russian (KOI8-R)",
    "koi8-u": "Ukrainian (KOI8-U)",
    "cp866": "Cyrillic (DOS 866)",
    "cp850": "Western European (DOS 850)",
    "mac-roman": "Western European (Mac Roman)",
}
ENCODINGS = {"": "Detect"} | TITLES
_LATIN = [name for name, title in TITLES.items() if title.startswith(("Western", "Central", "Turkish", "Baltic"))]
# These weigh chardet's confidences. `python -m benchmarks.legacy_text --half dev` chose them.
_NOISE = 0.01  # All that a letter or two can give.
_WESTERN_ODDS = 1.25  # Windows-1252 is by far the commonest.
_CLEAR_LEAD = 0.05
_TIE = 1.02
# A byte that Windows-1252 lacks, a symbol inside a word, or a word of nothing but accents.
_NOT_WESTERN = re.compile("\ufffd|[A-Za-zÀ-ÿ][¡-¬®-³µ¶¸-¿]+[a-zà-ÿ]|(?<![A-Za-z¡-ÿ])[¡-ÿ]{2,}+(?![A-Za-z])")
_OTHER_SCRIPT = re.compile(rb"[\x80-\x84\x86-\x90\x98-\xff]{2}")  # Two high bytes together, but for punctuation.
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,50}encoding=["']([\w-]+)""")
_LIKELY_UTF8 = re.compile("[^\0-\x7f\u0180-\u036f\u0700-\u07ff\ufffd]")  # Those ranges are Windows-1252's É” and ß“.
_SAMPLE_LINES = 2000
_MOST_NAMED = 3


class EncodingNeeded(ParseError):
    """The file cannot be read until the user names its encoding. `doubt` says so, and names the likeliest."""

    def __init__(self, likely: Sequence[str]) -> None:
        names = " or ".join(TITLES[name] for name in likely[:_MOST_NAMED])
        doubt = f"is not Unicode, and its encoding is ambiguous: it may be {names}"
        super().__init__(f"{doubt}. Save it as UTF-8, {_advice(' or '.join(likely[:_MOST_NAMED]))}")
        self.doubt = doubt


def _advice(example: str) -> str:
    return f"choose its Encoding in the Import Commentary dialog, or give --encoding {example}"


def read_source(path: Path, encoding: str = "") -> Source:
    """A file's text, or a workbook's as a table. `encoding` is that of a file that is not Unicode.

    Without it the encoding is detected, with a warning that names it, and `EncodingNeeded` is raised if it is in doubt.
    """
    content = _content_of(path)
    if workbook.is_workbook(content):
        return workbook.workbook_source(path, content)
    return _text_source(path, content, encoding)


def _text_source(path: Path, content: bytes, named: str) -> Source:
    refuse_other_kind(path, content)
    if (text := _unicode_text(content, check_encoding(named))) is not None:
        return Source(path, text)
    if stated := named or _declared_by_xml(content):
        return Source(path, _decoded(content, stated, is_named=True))
    detected = _detect(content)
    source = Source(path, _decoded(content, detected, is_named=False))
    source.warn(f"is not Unicode, and was read as {TITLES[detected]}; if its letters look wrong, {_advice('NAME')}")
    return source


def open_source(path: Path, options: ReadOptions | None = None) -> Source:
    """As `read_source`, with the unit and the timing that the user gave."""
    options = options or ReadOptions()
    source = read_source(path, options.encoding)
    source.unit, source.timing = options.unit, options.timing
    return source


def read_text(path: Path, encoding: str = "") -> str:
    """For a short file that is read in passing. A detected encoding is a Python warning."""
    source = _text_source(path, _content_of(path), encoding)
    for text in source.warnings:
        warnings.warn(text, StudioWarning, stacklevel=2)
    return source.text


def skim_source(path: Path) -> Source:
    """For telling what kind of file it is, which its ASCII shows. Its other letters may be wrong, so keep none."""
    content = _content_of(path)
    return Source(path, _plain(content.decode(json.detect_encoding(content), "replace")))


def _content_of(path: Path) -> bytes:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # A pipe has none.
        content = file.read(LARGEST_BYTES + 1 if size <= LARGEST_BYTES else HEAD_BYTES)
    if max(size, len(content)) > LARGEST_BYTES:
        if path.suffix.lower() not in workbook.SUFFIXES:
            refuse_other_kind(path, content)
        raise ParseError(f"is over {LARGEST_BYTES // 10**6} MB, too large to be commentary")
    return content


def _unicode_text(content: bytes, named: str) -> str | None:
    """None if the file is not Unicode. One that is stays so whatever is `named`, since one name serves many files."""
    kind = json.detect_encoding(content)  # JSON's rule for telling the kinds apart suits any text.
    if kind != "utf-8":
        return _decoded(content, kind, is_named=False)
    if named and content.isascii():
        return None
    text = content.decode(errors="replace")
    stray = text.count("\ufffd") - content.count("\ufffd".encode())
    if not stray:
        return _checked(text)
    is_damaged = not named and stray <= len(_LIKELY_UTF8.findall(text))  # Decoding it then names the byte.
    return _decoded(content, kind, is_named=False) if is_damaged else None


def _declared_by_xml(content: bytes) -> str | None:
    """Latin-1 and UTF-8 are not believed, since programs declare those and then write Windows-1252."""
    with suppress(LookupError):
        if (found := _XML_DECLARATION.match(content)) and (name := codecs.lookup(found[1].decode()).name) in TITLES:
            return name
    return None


def _detect(content: bytes) -> str:
    """chardet's best guess if it is clear, or Windows-1252 if nothing speaks against it. Else `EncodingNeeded`."""
    import chardet  # Most files are UTF-8, and never need it.

    lines = (line for line in content.splitlines() if not line.isascii())  # Times only dilute the evidence.
    sample = b"\n".join(islice(lines, _SAMPLE_LINES))
    candidates = list(TITLES) if _OTHER_SCRIPT.search(sample) else _LATIN
    guesses = chardet.detect_all(sample, True, include_encodings=candidates, compat_names=False)
    # Encodings that give the same text are no rivals, and the commonest stands for them.
    commonest = {sample.decode(name, "replace"): name for name in reversed(candidates)}
    scores: dict[str, float] = {}
    for guess in guesses:
        name = commonest.get(sample.decode(guess["encoding"] or WESTERN, "replace"), WESTERN)
        scores.setdefault(name, guess["confidence"])
    first, second, *_ = *scores.values(), 0
    western = scores.get(WESTERN, 0)
    may_be_western = not _NOT_WESTERN.search(sample.decode(WESTERN, "replace"))
    if may_be_western and first < western * _WESTERN_ODDS + _NOISE:
        return WESTERN
    if first > max(western + (_CLEAR_LEAD if may_be_western else _NOISE), second * _TIE) or first == western > _NOISE:
        return next(iter(scores))
    raise EncodingNeeded(list(scores))


def _decoded(content: bytes, encoding: str, *, is_named: bool) -> str:
    try:
        return _checked(content.decode(encoding))
    except UnicodeDecodeError as error:
        before = _plain(content[: error.start].decode(encoding, "replace"))
        place = f"after {before[-30:].rpartition(chr(10))[2]!r}" if before[-1:].strip("\n") else "at its start"
        stray = f"a stray byte (0x{content[error.start]:02X}) {place}"
        problem = f"is {encoding.upper()}, but this line has {stray}; retype it there, and save the file again"
        if is_named:
            problem = f"is not in the encoding {encoding}: this line has {stray}"
        raise ParseError(problem, before.count("\n") + 1) from error
    except UnicodeError as error:
        raise ParseError(f"is not in the encoding {encoding}") from error


def _checked(decoded: str) -> str:
    text = _plain(decoded)
    if "\0" in text:
        raise ParseError("is not a text file")
    return text


def _plain(text: str) -> str:
    text = text.rstrip("\0\x1a")
    if "\r" in text:
        text = re.sub(r"(?<!\r)\r++\n", "\n", text).replace("\r", "\n")
    # Files joined end to end have a byte order mark at each seam.
    return re.sub(r"(?m)^\ufeff+", "", text) if "\ufeff" in text else text
