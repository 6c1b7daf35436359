"""Writing a file whole or not at all, and knowing a file by its content."""

import hashlib
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from commentary_studio.core.base.errors import StudioError, naming_file

_BLOCK_BYTES = 1 << 20
_MOST_BLOCKS = 32
_IN_USE_ON_WINDOWS = (5, 32)  # Access denied, and a sharing violation.
_PATIENCE_SECONDS = 5
_ABANDONED_SECONDS = 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path with the same suffix, which takes the place of `path` only if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    with naming_file(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            _copy_permissions(path, temporary)
            move_into_place(temporary, path)
        finally:
            temporary.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """There may be no old file, and some disks keep no permissions."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
        with suppress(OSError):
            shutil.copymode(old, new)


def remove_abandoned_drafts(folder: Path) -> None:
    """A program that is killed inside `replacing` leaves a hidden file, which may be as large as a film."""
    for draft in folder.glob(f".{'[0-9a-f]' * 12}.part.*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def move_into_place(source: Path, target: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner or a reader does for a moment."""
    import tenacity  # The window can start without it.

    tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS),
        wait=tenacity.wait_exponential(0.01, max=0.5),
        stop=tenacity.stop_after_delay(_PATIENCE_SECONDS),
        reraise=True,
    )(source.replace, target)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def check_writable(path: Path) -> None:
    """Fails before long work, rather than after it, if its result could not be stored."""
    with naming_file(path, "written"), suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # It fails for a name that is too long, or for links that lead in a circle.
    if path.is_dir():
        raise StudioError(f"{path}: is a folder; name a file")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise StudioError(f"{path}: cannot be written: {folder} is not a folder that you may write in")


def can_write_beside(path: Path) -> bool:
    """Whether both the file and its folder can be written. A project keeps its lock and journal in the folder."""
    return not path.exists() or (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


def as_file_name(text: str) -> str:
    """Replaces each character that Windows, macOS or Linux forbids in a name."""
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", text)


def change_stamp(path: Path) -> tuple[int, int] | None:
    """A cheap value that changes when the file does, or None if the file is gone."""
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns


def fingerprint(path: Path) -> str:
    """A hash of the size and content. Beyond 32 MiB it reads evenly spread blocks, so that a film opens at once."""
    with naming_file(path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(str(size).encode())
        if size <= _BLOCK_BYTES * _MOST_BLOCKS:
            digest.update(file.read())
        else:
            for block in range(_MOST_BLOCKS):
                file.seek((size - _BLOCK_BYTES) * block // (_MOST_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]


def relative_to_file(target: Path, file: Path) -> str:
    """How `file` should refer to `target`, so that the two can move together."""
    try:
        return Path(os.path.relpath(target.resolve(), file.resolve().parent)).as_posix()
    except ValueError:  # On another Windows drive.
        return target.resolve().as_posix()
