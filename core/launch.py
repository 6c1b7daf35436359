"""Starting this same program as a child."""

import os
import sys
from typing import BinaryIO


def own_command(*arguments: str) -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, *arguments]
    # -P keeps the current folder, which may hold anyone's modules, off the import path.
    return [sys.executable, "-P", "-m", "commentary_studio.app", *arguments]


def claim_stdout() -> BinaryIO:
    """For a child: the pipe to its parent. Whatever a library prints goes to stderr from here on."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe
