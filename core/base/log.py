"""The log, where the details of unexpected errors go."""

import logging
import logging.handlers
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.folders import data_folder


def log_file() -> Path:
    return data_folder() / "studio.log"


def start_log() -> bool:
    """False if it cannot be written, which stops nothing else."""
    root = logging.getLogger()
    if all(getattr(handler, "baseFilename", "") != str(log_file().absolute()) for handler in root.handlers):
        try:
            log_file().parent.mkdir(parents=True, exist_ok=True)
            handler = logging.handlers.RotatingFileHandler(
                log_file(), maxBytes=1_000_000, backupCount=1, encoding="utf-8"
            )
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
    cause = str(error).strip().partition("\n")[0][:160]
    return f"Something went wrong ({type(error).__name__}{f': {cause}' if cause else ''}).{where}"
