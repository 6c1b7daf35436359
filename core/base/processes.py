"""Starting this same program as a child."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

# For `creationflags`. On Windows, a child would otherwise open a console window.
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_STD_INPUT_HANDLE = -10


def own_command(*arguments: str) -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, *arguments]
    # -P keeps the current folder, which may hold anyone's modules, off the import path.
    return [sys.executable, "-P", "-m", "commentary_studio.app", *arguments]


def typed_command(*arguments: str) -> str:
    """As a user can paste it into a shell, which may not have this program on its path."""
    script = Path(sys.executable).with_name("commentary-studio")
    return as_shell_line([str(script), *arguments] if script.is_file() else own_command(*arguments))


def as_shell_line(command: list[str]) -> str:
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)


def undo_bundle_environment() -> None:
    """Undoes what PyInstaller does to a process that its children and its printing would trip over."""
    if not getattr(sys, "frozen", False):
        return
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # Each child sets itself up afresh, so it can outlive this one.
    if sys.platform == "linux":  # The system's programs need the system's libraries.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # In a windowed build on Windows.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def claim_stdout() -> BinaryIO:
    """Gives a child the pipe to its parent. Whatever a library prints goes to stderr from here on."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


def claim_stdin() -> BinaryIO:
    """Gives a child the pipe from its parent, and leaves its stdin empty.

    On Windows, a library such as SciPy looks at stdin as it loads, and waits for ever if another thread is reading it.
    """
    pipe = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), 0)
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # Only in a console program does dup2 see to this.
        ctypes.windll.kernel32.SetStdHandle(_STD_INPUT_HANDLE, ctypes.c_void_p(msvcrt.get_osfhandle(0)))
    return pipe
