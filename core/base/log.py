"""The log, where the details of unexpected errors go."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.folders import data_folder

_LARGEST_LOG_BYTES = 1_000_000
_LONGEST_CAUSE = 160  # It must fit a status bar, and the log has the rest.


def log_file() -> Path:
    return data_folder() / "studio.log"


def start_log() -> bool:
    """Returns False if the log cannot be written, which stops nothing else."""
    root = logging.getLogger()
    path = log_file().absolute()
    if any(getattr(handler, "baseFilename", "") == str(path) for handler in root.handlers):
        return True
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=_LARGEST_LOG_BYTES, backupCount=1, encoding="utf-8")
    except OSError:
        return False
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    root.addHandler(handler)
    logging.raiseExceptions = False  # A full disk must not bring a traceback for each entry.
    return True


def explain(error: BaseException) -> str:
    """What to tell the user. An error that is not meant for them is logged whole."""
    if isinstance(error, StudioError):
        return str(error)
    where = f" The details are in {log_file()}" if start_log() else ""
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    cause = str(error).strip().partition("\n")[0][:_LONGEST_CAUSE]
    kind = type(error).__name__
    summary = f"{kind}: {cause}" if cause else kind
    return f"Something went wrong ({summary}).{where}"
