"""Says what a file is, when it is not the text that a reader needs."""

import codecs
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import filetype

from commentary_studio.core.base.errors import ParseError

HEAD_BYTES = 8192  # Enough to tell a file's kind.
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_COPY_TEXT = "save its text as a plain text file, or its table as CSV"
_SAVE_SHEET = "save its sheet as .xlsx or CSV"
_NO_WORKBOOK = "which cannot be used here; save its sheet as CSV"
_UNPACK = "unpack it, and choose a file from it"
_TO_SRT = "convert it to SRT in a subtitle editor"
_AS_VTT = "download the subtitles as WebVTT or SRT"
_NO_TIMES = "a transcript with no times; ask Whisper for verbose_json, srt or vtt"
_BY_DAY = "timed by the time of day and not by a video; use the recording's transcript (.vtt)"
_TO_CSV = "export its table as CSV"
_SIGNATURES = {  # What `filetype` does not know, or does not name as users would.
    rb"\s*%PDF-\d": f"a PDF document; {_COPY_TEXT}",
    rb"\{\\rtf\d": f"an RTF document; {_COPY_TEXT}",
    rb"SQLite format 3\0": f"an SQLite database; open it as a project if it is one, or else {_TO_CSV}",
    rb"\0\x01\0\0Standard (?:Jet|ACE) DB": f"an Access database; {_TO_CSV}",
    rb"PAR1[\x15\0]": f"a Parquet table; {_TO_CSV}",
    rb"ARROW1\0": f"an Arrow table; {_TO_CSV}",
    rb"\x89HDF\r\n": "an HDF5 file of arrays, and not text",
    rb"\x93NUMPY": "a NumPy array, and not text",
    rb"\x80(?:[\x04\x05]\x95|[\x02\x03][\]}(cX])": "a Python pickle, which the studio never opens; save it as JSON",
    rb"\d{3}STL\d\d\.01": f"EBU STL subtitles, which the studio cannot read; {_TO_SRT}",
    rb"PG.{8}\x16\0": "Blu-ray subtitles, which are pictures and not text",
    rb"(?:.{4})?(?:G[\0-\x1f\x40-\x5f].{186}(?:.{4})?){4}G": "a video (MPEG-TS), and not text",
    rb"\x06\x0e\x2b\x34\x02\x05": "a video (MXF), and not text",
}
_ZIPPED = {  # By a part that each has.
    "word/document.xml": f"a Word document, which the studio writes but cannot read; {_COPY_TEXT}",
    "xl/workbook.xml": f"an Excel workbook, {_NO_WORKBOOK}",
    "xl/workbook.bin": f"a binary Excel workbook (.xlsb); {_SAVE_SHEET}",
    "ppt/presentation.xml": f"a PowerPoint presentation; {_COPY_TEXT}",
    "Index/Document.iwa": f"a Pages, Numbers or Keynote document; {_COPY_TEXT}",
}
_BY_EXTENSION = {
    "odt": f"an OpenDocument text; {_COPY_TEXT}",
    "ods": f"an OpenDocument spreadsheet, {_NO_WORKBOOK}",
    "odp": f"an OpenDocument presentation; {_COPY_TEXT}",
    "epub": f"an EPUB book; {_COPY_TEXT}",
    **dict.fromkeys(("exe", "elf", "wasm"), "a program, and not text"),
    **dict.fromkeys(("ttf", "otf", "woff", "woff2"), "a font, and not text"),
    **{name: f"an archive (.{name}); {_UNPACK}" for name in ("gz", "bz2", "xz", "7z", "rar", "tar", "zst", "lz4")},
}
_MEDIA = {
    "image": "a picture ({}), and not text",
    "video": "a video ({}), and not text",
    "audio": "a sound recording ({}), and not text; the studio can transcribe it",
}
_TEXTS = {
    r"<(?:!doctype\s+html|html|head|body)\b": "a web page (HTML); download the file itself, and not its page",
    r"<svg\b": "a picture (SVG)",
    r"<sami\b": f"SAMI subtitles, which the studio cannot read; {_TO_SRT}",
    r"Scenarist_SCC": f"Scenarist captions (SCC), which the studio cannot read; {_TO_SRT}",
    r"\{\d+\}\{\d*\}": f"MicroDVD subtitles, which the studio cannot read; {_TO_SRT}",
    r'\{\s*"wireMagic"|<transcript>\s*<text |<timedtext\b': f"YouTube's own captions (json3 or srv); {_AS_VTT}",
    r'\{\s*"text"\s*:\s*"(?:[^"\\]|\\.)*+"\s*(?:\}\s*$|,\s*"usage")': _NO_TIMES,
    r"\d\d:\d\d:\d\d\s+From .{1,160}:\s": f"a Zoom chat, {_BY_DAY}",
    r"\[[^\]\n]{1,80}\] (?!00)\d\d:\d\d:\d\d *\n": f"Zoom's saved captions, {_BY_DAY}",
    r"# VobSub index": "the index of DVD subtitles, which are pictures and not text",
    r"#EXTM3U": f"a playlist (M3U), which only names other files; {_AS_VTT}",
    r"version https://git-lfs": "a Git LFS pointer, and not the file itself; fetch that with `git lfs pull`",
}
_XML_PROLOGUE = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE (?!html)[^>]*>)*+", re.DOTALL | re.IGNORECASE)


def refuse_other_kind(path: Path, head: bytes) -> None:
    """Raises a `ParseError` that names the file's kind, if its first `HEAD_BYTES` show that it is not text."""
    if what := _binary_kind(path, head[:HEAD_BYTES]):
        raise ParseError(f"is {what}")


def _binary_kind(path: Path, head: bytes) -> str:
    for signature, what in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return what
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not _CONTROL.search(head):
        return ""  # Text may begin with another kind's letters, as "BMX" does with a bitmap's.
    if head.startswith(OLD_OFFICE):
        return _old_office_kind(path, head)
    kind = filetype.guess(head)
    if kind and kind.extension in _BY_EXTENSION:
        return _BY_EXTENSION[kind.extension]
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped_kind(path)
    if kind and (medium := _MEDIA.get(kind.mime.partition("/")[0])):
        return medium.format(kind.extension.upper())
    return "a video (MP4), and not text" if head[4:8] == b"ftyp" else ""


def _old_office_kind(path: Path, head: bytes) -> str:
    """They share one container, whose list of parts may lie anywhere in it."""
    names = {filetype.guess_extension(head), path.suffix.lower().removeprefix(".")}
    if names & {"xlsx", "docx"}:
        return "an Office document that has a password or an old format; save a copy without one, as .xlsx or CSV"
    if "xls" in names or "Workbook".encode("utf-16-le") in head:
        return f"an old Excel workbook (.xls), {_NO_WORKBOOK}"
    if "doc" in names or "WordDocument".encode("utf-16-le") in head:
        return f"an old Word document (.doc); {_COPY_TEXT}"
    return f"an old Office document, such as .doc or .xls; {_COPY_TEXT}"


def _zipped_kind(path: Path) -> str:
    if path.is_file():  # A pipe cannot be read again.
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as archive:
            parts = set(archive.namelist())
            return next((what for part, what in _ZIPPED.items() if part in parts), f"a zip archive; {_UNPACK}")
    return "a zip archive or an Office document that is damaged or cut short"


def other_text_kind(text: str) -> str:
    """What a text that no reader knows is, as in "is a web page (HTML)". It is empty if that cannot be told."""
    head = text[:HEAD_BYTES]
    head = head[_XML_PROLOGUE.match(head).end() :]  # type: ignore[union-attr]
    for opening, what in _TEXTS.items():
        if re.match(opening, head, re.IGNORECASE):
            return f"is {what}"
    root = re.match(r"<([A-Za-z_][\w:.-]{0,60})[\s/>]", head)
    return f"is XML that begins with <{root[1]}>, and is neither TTML nor ELAN's" if root else ""
