"""Keeping the cache within its size. A file's time of change says when it was last used."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.folders import cache_folder, converted_folder

SECONDS_BETWEEN_TRIMS = 600
_IN_USE_SECONDS = 600  # A job may still be counting on a file that was used so lately.


class _Entry(NamedTuple):
    used_at: float
    size: int
    path: Path


def used(path: Path) -> Path:
    """Marks the file, if it is there, as among the last to be dropped."""
    with suppress(OSError):
        os.utime(path)
    return path


def size_bytes() -> int:
    return sum(entry.size for entry in _entries())


def clear() -> None:
    for folder in _folders():
        shutil.rmtree(folder, ignore_errors=True)


def is_trim_due() -> bool:
    try:
        return abs(time.time() - _trimmed_mark().stat().st_mtime) >= SECONDS_BETWEEN_TRIMS
    except OSError:
        return True


def trim(most_bytes: int) -> None:
    """Drops the least recently used files, until the rest fit."""
    entries = sorted(_entries())
    excess = sum(entry.size for entry in entries) - most_bytes
    for entry in entries:
        if excess <= 0 or abs(time.time() - entry.used_at) < _IN_USE_SECONDS:
            break
        with suppress(OSError):
            entry.path.unlink()
            excess -= entry.size
            entry.path.parent.rmdir()  # Only an empty folder goes.
    with suppress(OSError):
        _trimmed_mark().touch()


def _trimmed_mark() -> Path:
    return cache_folder() / "trimmed"


def _folders() -> list[Path]:
    """Converted models have a limit of their own."""
    return [folder for folder in cache_folder().glob("*/") if folder != converted_folder() and not folder.is_symlink()]


def _entries() -> Iterator[_Entry]:
    for folder in _folders():
        for parent, _, names in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                with suppress(OSError):
                    facts = path.lstat()
                    yield _Entry(facts.st_mtime, facts.st_size, path)
