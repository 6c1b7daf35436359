"""What every group of commands works with."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance, Video, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow


_Result = TypeVar("_Result")


class Commands:
    """An action is enabled only while it has what it needs, so these never come up empty."""

    def __init__(self, window: "MainWindow") -> None:
        self._window, self._session, self._playback = window, window.session, window.playback

    @property
    def _contents(self) -> Contents:
        return self._session.contents

    @property
    def _video(self) -> Video:
        assert self._session.video
        return self._session.video

    @property
    def _track(self) -> Track:
        assert self._session.track
        return self._session.track

    @property
    def _line(self) -> Utterance:
        assert self._session.line
        return self._session.line

    def _in_background(
        self,
        label: str,
        work: Callable[[Report], _Result],
        then: Callable[[_Result], str],
        *,
        interrupt: Callable[[], None] = lambda: None,
        otherwise: str = "",
    ) -> None:
        """`then` runs on the window's thread, and returns what to tell the user. `otherwise` follows any error."""
        job, job_id, status = BackgroundJob(self._window, work, interrupt), new_id(), self._window.status

        def hear(event: Event) -> None:
            if isinstance(event, Progress):
                status.advance(job_id, event)
            elif isinstance(event, Notice):
                self._session.notify(event.text)

        def succeed(result: _Result) -> None:
            try:
                if not job.cancelled:
                    status.finish(job_id, then(result))
            except StudioError as error:
                fail(str(error))

        def fail(reason: str) -> None:
            self._session.notify(f"{reason.rstrip('.')}. {otherwise}" if otherwise else reason)
            status.finish(job_id, f"{label} failed.")

        def cancel() -> None:
            job.cancel()
            status.finish(job_id, f"{label} was cancelled. {otherwise}")

        job.reported.connect(hear)
        job.succeeded.connect(succeed)
        job.failed.connect(fail)
        status.begin(job_id, label, cancel)
        job.start()
