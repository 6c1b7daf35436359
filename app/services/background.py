"""Work that needs no model, on a thread, so that the window never waits for it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, Signal

from commentary_studio.core.base.log import explain
from commentary_studio.core.jobs.messages import Cancelled, Event, Report


class BackgroundJob(QObject):
    """`interrupt` is called on cancelling, to end whatever the work may be blocked on."""

    reported = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    _ended = Signal()

    def __init__(self, parent: QObject, work: Callable[[Report], Any], interrupt: Callable[[], None]) -> None:
        super().__init__(parent)
        self._work = work
        self._interrupt = interrupt
        self.cancelled = False
        self._thread = threading.Thread(target=self._run, name="background job", daemon=True)
        self._ended.connect(self.deleteLater)  # Or its parent would keep it, and all that it worked on.

    def start(self) -> None:
        self._thread.start()

    def cancel(self, *, wait: bool = True) -> None:
        self.cancelled = True
        self._interrupt()
        self._thread.join(3 if wait else 0)  # Long enough to remove a half-written file.

    def _report(self, event: Event) -> None:
        if self.cancelled:
            raise Cancelled
        self.reported.emit(event)

    def _run(self) -> None:
        with suppress(RuntimeError):  # Its parent has gone, and taken it along.
            try:
                self._work_and_tell()
            finally:
                self._interrupt()
                self._ended.emit()

    def _work_and_tell(self) -> None:
        try:
            result = self._work(self._report)
        except Cancelled:
            return
        except Exception as error:
            if not self.cancelled:
                self.failed.emit(explain(error))
            return
        if not self.cancelled:
            self.succeeded.emit(result)
