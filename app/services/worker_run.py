"""One of the model worker's jobs, from its start to its last line."""

from typing import TYPE_CHECKING

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Ended, Event, Job, Notice, Progress

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow


class WorkerRun:
    _success = "Generated"

    def __init__(self, window: "MainWindow", job: Job) -> None:
        self._window, self._session, self._job = window, window.session, job
        self._count = 0

    def start(self) -> None:
        self._window.status.begin(self._job.job_id, "Starting the models", self.cancel)
        self._window.worker.submit(self._job, self._hear)

    def _begin(self, event: Started) -> None:
        pass

    def _take(self, line: Utterance) -> None:
        raise NotImplementedError

    def _hear(self, event: Event) -> None:
        match event:
            case Progress():
                self._window.status.advance(event.job_id, event)
            case Started():
                self._window.status.device.setText(event.origin["device"].upper())
                self._begin(event)
            case LineMade():
                self._keep(event.line)
            case Notice():
                self._session.notify(event.text)
            case Ended():
                if event.error:
                    self._session.notify(event.error)
                self._finish("Stopped after" if event.error else self._success)

    def _keep(self, line: Utterance) -> None:
        try:
            self._take(line)
            self._count += 1
        except StudioError as error:
            self._session.notify(str(error))
            self.cancel()

    def cancel(self) -> None:
        self._window.worker.cancel(self._job.job_id)
        self._finish("Cancelled, keeping")

    def _finish(self, outcome: str) -> None:
        self._window.status.finish(self._job.job_id, f"{outcome} {counted(self._count, 'line')}.")
