"""Giving freed memory back to the system."""

import ctypes
import sys

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 5000


def release_memory_regularly(owner: QObject) -> None:
    """glibc keeps what each decoding thread has freed, so that without this a window grows with every video shown."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
    if trim:
        timer = QTimer(owner, interval=_EVERY_MS)
        timer.timeout.connect(lambda: trim(0))
        timer.start()
