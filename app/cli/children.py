"""The hidden commands that the program starts as its own children. Each imports only what it needs."""

import os
import sys

from commentary_studio.core.base.processes import claim_stdin, claim_stdout

_WORKER_NICENESS = 5  # The player and the window come before the models.


def probe_window() -> None:
    """Starts Qt and its player, and says which Qt it is."""
    from PySide6.QtCore import qVersion
    from PySide6.QtMultimedia import QMediaPlayer
    from PySide6.QtWidgets import QApplication

    application = QApplication([])
    if not QMediaPlayer().isAvailable():
        sys.exit("Its media plugin is missing.")
    print(f"Qt {qVersion()} on {application.platformName()}, with its player")


def voice_worker() -> None:
    from commentary_studio.core.tts import worker

    worker.serve(claim_stdin(), claim_stdout())


def model_worker() -> None:
    events = claim_stdout()
    if hasattr(os, "nice"):
        os.nice(_WORKER_NICENESS)
    from commentary_studio.models.runtime.worker import Worker

    Worker(claim_stdin(), events).serve()
