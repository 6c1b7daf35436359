"""The one executable."""

import sys

from commentary_studio.app.cli import run
from commentary_studio.core.errors import StudioError


def main() -> None:
    try:
        run(sys.argv[1:])
    except StudioError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
