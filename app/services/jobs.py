"""The jobs that are running: their progress, and the way to cancel each. The status bar only shows this."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.model_worker import ModelWorker
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import new_id
from commentary_studio.core.jobs.messages import Event, Job, Notice, Progress, Report
from commentary_studio.core.jobs.time_left import TimeLeft

_Result = TypeVar("_Result")


@dataclass
class RunningJob:
    cancel: Callable[[], None]
    progress: Progress
    has_begun: bool = False  # The model worker takes its jobs in turn.
    time_left: TimeLeft = field(default_factory=TimeLeft)


class Jobs(QObject):
    changed = Signal()  # A job began or ended.
    advanced = Signal()
    device_chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._running: dict[str, RunningJob] = {}
        self.worker = ModelWorker(self)
        self.may_run: Callable[[Job], bool] = lambda job: True  # It may ask the user first.
        session.about_to_close.connect(self.cancel_all)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def newest(self) -> RunningJob | None:
        """Of those that have begun, if any has. One that is waiting its turn has no progress to show."""
        return max(reversed(self._running.values()), key=lambda job: job.has_begun, default=None)

    @property
    def count(self) -> int:
        return len(self._running)

    def begin(self, job_id: str, label: str, cancel: Callable[[], None]) -> None:
        self._running[job_id] = RunningJob(cancel, Progress("load", label))
        self.changed.emit()

    def advance(self, job_id: str, progress: Progress) -> None:
        if job := self._running.get(job_id):
            job.progress = progress
            job.has_begun = True
            job.time_left.update(progress)
            self.advanced.emit()

    def finish(self, job_id: str, outcome: str) -> None:
        self._running.pop(job_id, None)
        self._session.messages.say(outcome)
        self.changed.emit()

    def cancel_newest(self) -> None:
        if job := self.newest:
            job.cancel()

    def cancel_all(self) -> None:
        for job in list(self._running.values()):
            job.cancel()

    def run_in_background(
        self,
        label: str,
        work: Callable[[Report], _Result],
        then: Callable[[_Result], str],
        *,
        interrupt: Callable[[], None] = lambda: None,
        if_unfinished: str = "",
    ) -> None:
        """Runs `work` on a thread. `then` takes its result on the window's thread, and returns what to tell the user.

        `if_unfinished` is added to the message of a job that fails or is cancelled.
        """
        job = BackgroundJob(self, work, interrupt)
        job_id = new_id()

        def hear(event: Event) -> None:
            if isinstance(event, Progress):
                self.advance(job_id, event)
            elif isinstance(event, Notice):
                self._session.messages.notify(event.text)

        def succeed(result: _Result) -> None:
            try:
                if not job.cancelled:
                    self.finish(job_id, then(result))
            except StudioError as error:
                fail(str(error))

        def fail(reason: str) -> None:
            self._session.messages.notify_everywhere(
                f"{reason.rstrip('.')}. {if_unfinished}" if if_unfinished else reason
            )
            self.finish(job_id, f"{label} failed.")

        def cancel() -> None:
            job.cancel()
            self.finish(job_id, f"{label} was cancelled. {if_unfinished}")

        job.reported.connect(hear)
        job.succeeded.connect(succeed)
        job.failed.connect(fail)
        self.begin(job_id, label, cancel)
        self._running[job_id].has_begun = True
        job.start()
