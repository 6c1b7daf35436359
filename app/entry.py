"""The one executable."""

import gc
import io
import multiprocessing
import sys

from commentary_studio.app.cli.application import run
from commentary_studio.app.cli.console import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERRUPTED, say
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.log import explain
from commentary_studio.core.base.processes import undo_bundle_environment

# Importing torch makes a million objects that last. At Python's own 700, collecting takes a fifth of that time.
_NEW_OBJECTS_PER_COLLECTION = 50_000


def main() -> None:
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    multiprocessing.freeze_support()
    undo_bundle_environment()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Printed subtitles are UTF-8 in any locale.
    try:
        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except Exception as error:
        say(f"error: {explain(error)}")
        sys.exit(EXIT_BAD_INPUT if isinstance(error, StudioError) else EXIT_FAILED)
    finally:
        gc.freeze()  # Python would search them all again as it exits.
