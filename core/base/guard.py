"""The guard on every file that is written for a user. The studio's own caches and settings do without it."""

import codecs
import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Literal

import filetype
import msgspec

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.files import check_writable, fingerprint, replacing, write_atomically
from commentary_studio.core.base.folders import data_folder

PROJECT_SUFFIX = ".commentary"
_SQLITE_HEADER = b"SQLite format 3\0"
_SNIFFED_BYTES = 8192
_MEDIA_TITLES = {"video": "a video", "audio": "a sound file", "image": "a picture"}
_DOCUMENT_TITLES = {"docx": "a Word document", "xlsx": "an Excel workbook"}


@dataclass(frozen=True)
class OutputKind:
    """What is being written."""

    title: str  # For messages, as in "a video".
    suffixes: tuple[str, ...]
    medium: Literal["text", "video", "audio", "document", "project"] = "text"
    # Given a text file, it says what else that is, such as "a CSV table". It is empty only for a file of this kind.
    other_text: Callable[[Path], str] = lambda path: "a text file"


SOUND = OutputKind("a sound file", (".wav", ".flac"), "audio")
VIDEO = OutputKind("a video", (".mp4", ".mkv", ".mov", ".webm"), "video")


class Receipt(msgspec.Struct, frozen=True):
    """Says that the studio wrote a file. It is void once the file's content changes."""

    fingerprint: str
    main: str = ""  # The name of the output that this file was written beside.
    recipe: str = ""  # A hash of what it was made from, by which finished work is known.
    kind: str = ""  # The title of what was written.


@dataclass(frozen=True)
class Guard:
    """Knows one run's inputs, and refuses to write over them or over anything else that the user would miss.

    Call `check` before slow work, and write with `replacing` or `write`, which check again. Where the user did not
    name the file itself, `main` is the output that they did name.
    """

    inputs: tuple[Path, ...] = ()  # Files and folders.

    def reading(self, *inputs: str | PathLike[str] | None) -> "Guard":
        return Guard((*self.inputs, *(Path(own) for own in inputs if own)))

    def check(self, path: Path, kind: OutputKind, main: Path | None = None) -> None:
        check_writable(path)
        if (target := _through_link(path)) != path:
            check_writable(target)
            if target.suffix.lower() != path.suffix.lower():
                raise StudioError(f"{path}: is a link to {target}, which has another suffix; choose another name")
        if path.suffix.lower() == PROJECT_SUFFIX and kind.medium != "project":
            raise StudioError(f"{path}: is a project's name, and {kind.title} is being written; choose another name")
        with naming_file(path, "written"):
            reason = self._reason_to_keep(path, kind, main) if path.exists() else ""
        if reason:
            raise StudioError(f"{path}: {reason}")

    @contextmanager
    def replacing(self, path: Path, kind: OutputKind, main: Path | None = None) -> Iterator[Path]:
        """Yields a temporary path, which takes the place of `path` only if the block succeeds."""
        self.check(path, kind, main)
        with replacing(_through_link(path)) as temporary:
            if path.exists():
                temporary.touch(0o600)  # The old file may be private, and its mode is copied only at the end.
            yield temporary
            self.check(path, kind, main)  # A long export leaves time for a file to appear.
        if kind.medium != "project":
            with suppress(StudioError):  # Without a receipt, the file is only guarded more closely.
                _store(path, Receipt(fingerprint(path), main.name if main else "", kind=kind.title))

    def write(self, path: Path, kind: OutputKind, content: bytes, main: Path | None = None) -> None:
        with self.replacing(path, kind, main) as temporary:
            temporary.write_bytes(content)

    def remove_leftovers(self, paths: Iterable[Path], main: Path) -> None:
        """Deletes those of `paths` that an earlier run wrote beside `main`, and that nobody has changed since."""
        for path in paths:
            if is_written_beside(path, main) and not self._is_input(path):
                with naming_file(path, "removed"):
                    path.unlink()

    def _reason_to_keep(self, path: Path, kind: OutputKind, main: Path | None) -> str:
        if not path.is_file():
            return "is not an ordinary file; choose another name"
        with path.open("rb") as file:
            head = file.read(_SNIFFED_BYTES)
        if head.startswith(_SQLITE_HEADER) or kind.medium == "project":
            return "exists already, and a project is never replaced; choose another name"
        if self._is_input(path):
            return "is read by this same run, and is never overwritten; choose another name"
        receipt = receipt_of(path)
        is_ours = receipt is not None
        if not is_ours and (folder := self._input_folder_of(path)):
            return f"is in {folder}, which this same run reads, and is never overwritten; choose another name"
        if not is_ours and main:
            return (
                f"would be replaced by writing to {main}, but the studio did not make it or it has been changed. "
                "Move it, or choose another name"
            )
        if receipt and receipt.kind == kind.title:
            return ""
        if head and kind.medium == "document" and not is_ours and f".{filetype.guess_extension(head)}" in kind.suffixes:
            # The studio cannot read a document back, so whatever somebody wrote in it would be lost.
            return (
                "is a document that the studio did not make or that has been changed; move it, or choose another name"
            )
        if head and (other := _other_kind(path, head, kind, is_ours=is_ours)):
            return f"is {other}, and is never replaced by {kind.title}; delete it first, or choose another name"
        return ""

    def _is_input(self, path: Path) -> bool:
        return _identity(path) in self._identities

    def _input_folder_of(self, path: Path) -> Path | None:
        """Either the name or what it links to may lie in the folder."""
        folders = (*path.absolute().parent.resolve().joinpath(path.name).parents, *path.resolve().parents)
        return next((self._identities[key] for key in map(_identity, folders) if key in self._identities), None)

    @cached_property
    def _identities(self) -> dict[object, Path]:
        return {key: path for path in self.inputs if (key := _identity(path))}


def _through_link(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def _identity(path: Path) -> object:
    """It is the same for a file under any name or link, and None if there is no such file."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return None
    return (facts.st_dev, facts.st_ino) if facts.st_ino else path.resolve()  # Some network drives number no file.


def _other_kind(path: Path, head: bytes, kind: OutputKind, *, is_ours: bool) -> str:
    """What the file is, if it is not of this kind."""
    mime = filetype.guess_mime(head) or ""
    is_text = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (b"\0" not in head and "pdf" not in mime)
    medium = "text" if is_text else mime.partition("/")[0]
    if medium != kind.medium and not (is_ours and not medium):
        document = _DOCUMENT_TITLES.get(filetype.guess_extension(head), "a file of another kind")
        return "a text file" if is_text else _MEDIA_TITLES.get(medium, document)
    if path.suffix.lower() not in kind.suffixes and not is_ours:
        return f"a {path.suffix} file" if path.suffix else "a file of another kind"
    return kind.other_text(path) if is_text else ""


def free_name(path: Path) -> Path:
    """`path`, or else the first of `name (2)`, `name (3)` and so on that no file has."""
    names = (path.with_stem(f"{path.stem} ({number})") if number > 1 else path for number in count(1))
    return next(own for own in names if not (own.exists() or own.is_symlink()))


def receipt_of(path: Path) -> Receipt | None:
    """None unless the file is as the studio wrote it."""
    with suppress(OSError, StudioError, msgspec.DecodeError):
        receipt = msgspec.json.decode(_receipt_file(path).read_bytes(), type=Receipt)
        return receipt if receipt.fingerprint == fingerprint(path) else None
    return None


def is_written_beside(path: Path, main: Path) -> bool:
    return (receipt := receipt_of(path)) is not None and receipt.main == main.name


def note_recipe(path: Path, recipe: str) -> None:
    if receipt := receipt_of(path):
        with suppress(StudioError):  # The file is then only made again.
            _store(path, msgspec.structs.replace(receipt, recipe=recipe))


def _store(path: Path, receipt: Receipt) -> None:
    with suppress(UnicodeEncodeError):  # A file's name need not be Unicode.
        write_atomically(_receipt_file(path), msgspec.json.encode(receipt))


def _receipt_file(path: Path) -> Path:
    return data_folder() / "receipts" / hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
