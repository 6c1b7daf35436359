"""The window's end of the model worker."""

import logging
from collections.abc import Callable

from PySide6.QtCore import QObject, QProcess

from commentary_studio.core.base.log import explain
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.jobs.messages import Cancel, Ended, Event, Job
from commentary_studio.core.live.jobs import PlayheadMoved, StopCapture
from commentary_studio.core.servers.keys import KeysEntered, entered_keys
from commentary_studio.core.worker_protocol import decode_event, encode, job_id_in

_NOT_UNICODE = "The job cannot start, because the name of one of its files or folders is not valid Unicode. Rename it."
_STOPPED = "The model worker stopped unexpectedly, perhaps for lack of memory. The lines made so far are kept."


class ModelWorker(QObject):
    """Starts the worker when it is needed, and again if it dies. Every job that is not cancelled hears `Ended`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._listeners: dict[str, Callable[[Event], None]] = {}
        self.process = QProcess(self)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.readyReadStandardError.connect(self._log)
        self.process.finished.connect(lambda: self._fail_all(_STOPPED))
        self.process.errorOccurred.connect(self._on_error)

    @property
    def is_running(self) -> bool:
        return self.process.state() != QProcess.ProcessState.NotRunning

    def submit(self, job: Job, listener: Callable[[Event], None]) -> None:
        try:
            request = encode(KeysEntered(entered_keys)) + encode(job)
        except UnicodeEncodeError:
            listener(Ended(_NOT_UNICODE, job_id=job.job_id))
            return
        self._listeners[job.job_id] = listener
        if not self.is_running:
            program, *arguments = own_command("_model-worker")
            self.process.start(program, arguments)
        self.process.write(request)

    def tell(self, message: PlayheadMoved | StopCapture) -> None:
        if message.job_id in self._listeners:
            self.process.write(encode(message))

    def cancel(self, job_id: str) -> None:
        if self._listeners.pop(job_id, None):
            self.process.write(encode(Cancel(job_id=job_id)))

    def stop(self) -> None:
        self._listeners.clear()
        self.process.kill()  # It holds nothing of the user's.
        self.process.waitForFinished()

    def _read(self) -> None:
        while self.process.canReadLine():
            event = self._decoded(bytes(self.process.readLine().data()))
            listener = self._listeners.get(event.job_id)
            if isinstance(event, Ended):
                self._listeners.pop(event.job_id, None)
            if listener:
                listener(event)

    def _decoded(self, line: bytes) -> Event:
        """What cannot be understood ends its job, which might otherwise wait for ever."""
        try:
            return decode_event(line)
        except Exception as error:
            if job_id := job_id_in(line):
                self.process.write(encode(Cancel(job_id=job_id)))
            else:
                self.process.kill()
            return Ended(explain(error), job_id=job_id or "")

    def _log(self) -> None:
        text = bytes(self.process.readAllStandardError().data()).decode(errors="replace")
        logging.getLogger(__name__).warning("Model worker: %s", text.rstrip())

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._fail_all(f"The model worker cannot be started: {self.process.errorString()}")

    def _fail_all(self, message: str) -> None:
        listeners = self._listeners
        self._listeners = {}
        for job_id, listener in listeners.items():
            listener(Ended(message, job_id=job_id))
