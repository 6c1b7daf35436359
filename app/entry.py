"""The one executable."""

import gc
import io
import multiprocessing
import sys
import threading
import time

from commentary_studio.app.cli.application import run
from commentary_studio.app.cli.console import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERRUPTED, say, warn
from commentary_studio.core.base import cache
from commentary_studio.core.base.errors import StudioError, show_warnings_with
from commentary_studio.core.base.log import explain
from commentary_studio.core.base.processes import undo_bundle_environment

# Importing torch makes a million objects that last. At Python's own 700, collecting takes a fifth of that time.
_NEW_OBJECTS_PER_COLLECTION = 50_000
_START_UP_SECONDS = 2  # The cache is left alone for so long, so that the start is quick.


def main() -> None:
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    multiprocessing.freeze_support()
    undo_bundle_environment()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Printed subtitles are UTF-8 in any locale.
    show_warnings_with(warn)
    if not sys.argv[1:] or not sys.argv[1].startswith("_"):  # The program's own children leave this to it.
        threading.Thread(target=_keep_cache_in_bounds, name="cache trimmer", daemon=True).start()
    try:
        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except Exception as error:
        say(f"error: {explain(error)}")
        sys.exit(EXIT_BAD_INPUT if isinstance(error, StudioError) else EXIT_FAILED)
    finally:
        gc.freeze()  # Python would search them all again as it exits.


def _keep_cache_in_bounds() -> None:
    time.sleep(_START_UP_SECONDS)
    from commentary_studio.core.preferences import Preferences

    while True:
        if cache.is_trim_due():
            cache.trim(Preferences.load().cache_bytes)
        time.sleep(cache.SECONDS_BETWEEN_TRIMS)
