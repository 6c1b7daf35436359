"""Carrying out a training run, and keeping up the status file from which the window shows it."""

import os
import time
from contextlib import ExitStack, suppress

import typer

from commentary_studio.app.cli.console import EXIT_INTERRUPTED, ProgressBar, say, with_time_left
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.core.base.processes import typed_command
from commentary_studio.core.jobs.messages import Cancelled, Event, Progress, Report
from commentary_studio.core.jobs.time_left import TimeLeft
from commentary_studio.core.runs.run import Run, its_turn

_STATUS_SECONDS = 0.5
_QUEUED_NICENESS = 10  # The window queues its runs, and must stay responsive beside them.


def carry_out(run: Run, group: ProcessGroup, *, queue: bool) -> None:
    if group.from_leader(lambda: run.status().state == "finished"):
        say(f"{run.folder}: it has finished already: {run.card().describe()}")
    elif group.is_leader:
        say(f"{run.folder}: {run.plan.data}")
        _lead(run, queue=queue)
        say(f"Finished: {run.card().describe()}")
    else:
        with suppress(Cancelled):
            _train(run, lambda event: None)


def _lead(run: Run, *, queue: bool) -> None:
    with run.held(keep_stop=queue), ExitStack() as resources:
        try:
            if queue:
                resources.enter_context(its_turn(run))
                if hasattr(os, "nice"):
                    os.nice(_QUEUED_NICENESS)
            report = _StatusReport(run, resources.enter_context(ProgressBar()))
            with run.keeping_status():
                report(Progress("load", "Starting"))
                _train(run, report)
        except (Cancelled, KeyboardInterrupt) as error:
            run.set_status("stopped", "It can be resumed.")
            say(f"Stopped. Go on with: {typed_command('train', '--resume', str(run.folder))}")
            raise typer.Exit(EXIT_INTERRUPTED if isinstance(error, KeyboardInterrupt) else 0) from None


def _train(run: Run, report: Report) -> None:
    from commentary_studio.models.training.runner import train

    train(run, report)


class _StatusReport:
    """Passes events on to the bar, writes them to the run's status, and stops the run when that is asked for."""

    def __init__(self, run: Run, bar: ProgressBar) -> None:
        self._run = run
        self._bar = bar
        self._time_left = TimeLeft()
        self._share_done = 0.0
        self._written_at = 0.0

    def __call__(self, event: Event, /) -> None:
        if self._run.is_asked_to_stop:
            raise Cancelled
        if not isinstance(event, Progress):
            self._bar(event)
            return
        if event.stage != "score":  # Scoring counts on a scale of its own, which would make the bar jump.
            self._bar(event)
            self._time_left.update(event)
            self._share_done = event.done / (event.total or 1)
        self._write_status(event.label)

    def _write_status(self, label: str) -> None:
        if time.monotonic() - self._written_at > _STATUS_SECONDS:
            self._written_at = time.monotonic()
            self._run.set_status("running", with_time_left(label, self._time_left), self._share_done)
