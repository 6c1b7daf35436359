"""Progress and warnings, on stderr."""

import sys
from types import TracebackType
from typing import Self

from commentary_studio.core.jobs.messages import Event, Notice, Progress
from commentary_studio.core.jobs.time_left import TimeLeft

_PLAIN_STEPS = 10


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def say(text: str) -> None:
    print(text, file=sys.stderr)


class ProgressBar:
    """A job's report. In a log, where a bar cannot redraw itself, it prints a line for each tenth."""

    def __init__(self, prefix: str = "", *, quiet_in_logs: bool = False) -> None:
        from rich import console, progress  # The window starts through the command line, and need not wait for this.

        self._prefix, self._time_left = prefix, TimeLeft()
        self._quiet_in_logs = quiet_in_logs
        self._printed: tuple[str, int] | None = None
        columns = (
            progress.BarColumn(24),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}", markup=False),
        )
        self._bar = progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        self._task = self._bar.add_task(prefix, total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._bar.stop()

    def __call__(self, event: Event, /) -> None:
        if isinstance(event, Notice):
            warn(event.text)
        elif isinstance(event, Progress):
            self._time_left.update(event)
            text = ", ".join(filter(None, (self._prefix + event.label, self._time_left.describe())))
            self._bar.update(self._task, description=text, completed=event.done, total=event.total or 1)
            share = event.done / (event.total or 1)
            step = (
                event.label if event.stage in ("download", "load", "train") else "",
                0 if event.stage == "train" else int(share * _PLAIN_STEPS),
            )
            if self._bar.disable and step != self._printed and (event.stage == "download" or not self._quiet_in_logs):
                self._printed = step
                say(f"{share:4.0%} {text}" if event.total else f"     {text}")
