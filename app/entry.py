"""The one executable."""

import io
import sys

from commentary_studio.app.cli import run
from commentary_studio.core.errors import StudioError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Printed subtitles are UTF-8 in any locale.
    try:
        run(sys.argv[1:])
    except StudioError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
