"""Text from files as people really save them."""

import codecs
import os
import re
from pathlib import Path

import charset_normalizer

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.limits import LARGEST_BYTES

_BYTE_ORDER_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's, so it goes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def read_source(path: Path) -> Source:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # A pipe has none.
        content = file.read(LARGEST_BYTES + 1) if size <= LARGEST_BYTES else b""
    if max(size, len(content)) > LARGEST_BYTES:
        raise ParseError(f"is over {LARGEST_BYTES // 10**6} MB, too large to be commentary")
    text, guess = _decode(content)
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise ParseError("is not a text file")
    text = re.sub(r"\r+\n|\r", "\n", text)
    text = re.sub(r"(?m)^\ufeff+", "", text)  # Files joined end to end have a byte order mark at each seam.
    source = Source(path, text)
    if guess:
        source.warn(f"is not UTF-8, and was read as {guess}; if its letters look wrong, save it as UTF-8")
    return source


def _decode(content: bytes) -> tuple[str, str | None]:
    """The text, and the encoding if that is a guess."""
    stated = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None) or _unmarked_utf16(
        content
    )
    try:
        return content.decode(stated or "utf-8"), None
    except UnicodeDecodeError as error:
        if stated or _is_mostly_utf8(content):
            line = content[: error.start].decode(stated or "utf-8", "replace").count("\n") + 1
            raise ParseError(f"the text is {stated or 'utf-8'}, but damaged here", line) from error
    if _looks_western(content):
        return content.decode("cp1252"), None
    best = charset_normalizer.from_bytes(content).best()
    if best is None:
        raise ParseError("is not a text file")
    return str(best), best.encoding


def _unmarked_utf16(content: bytes) -> str | None:
    """In UTF-16, each digit and Latin letter has a zero byte, always on the same side."""
    head = content[:4000].rstrip(b"\0")
    even = head[0::2].count(0)
    odd = head[1::2].count(0)
    if max(even, odd) < max(len(head) // 10, 1) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_mostly_utf8(content: bytes) -> bool:
    text = content.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return b"\0" not in content and len(re.findall(r"[^\x00-\x7f]", text)) - broken > 2 * broken


def _looks_western(content: bytes) -> bool:
    """Western text has its accents among plain letters; other scripts are unbroken runs of high bytes."""
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]|[a-z][\xa3\xa5\xb1\xb3\xb9\xbf][a-z]", content):
        return False
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", content)]
    return sum(length for length in runs if length > 3) * 2 <= sum(runs)
