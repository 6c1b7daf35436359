"""Progress and warnings, which go to stderr, and exit statuses."""

import sys
from typing import Self

import typer

from commentary_studio.core.jobs.messages import Event, Notice, Progress
from commentary_studio.core.jobs.time_left import TimeLeft

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130  # Shells use this status for Ctrl+C.

_LOGGED_STEPS = 10
_BAR_WIDTH = 24


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def say(text: str) -> None:
    print(text, file=sys.stderr)


def exit_for_failures(failed: int, total: int) -> None:
    """Returns only if nothing failed. When everything failed, the input as a whole counts as bad."""
    if failed:
        raise typer.Exit(EXIT_BAD_INPUT if failed == total else EXIT_FAILED)


def with_time_left(label: str, time_left: TimeLeft) -> str:
    return ", ".join(part for part in (label, time_left.describe()) if part)


class ProgressBar:
    """A job's report. In a log, where a bar cannot redraw itself, it prints a line for each tenth."""

    def __init__(self, prefix: str = "", *, quiet_in_logs: bool = False) -> None:
        from rich import console, progress  # The window starts through the command line, and need not wait for this.

        self._prefix = prefix
        self._quiet_in_logs = quiet_in_logs
        self._time_left = TimeLeft()
        self._last_logged: tuple[str, int] | None = None
        self._bar = progress.Progress(
            progress.BarColumn(_BAR_WIDTH),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console.Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task(prefix, total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def __call__(self, event: Event, /) -> None:
        if isinstance(event, Notice):
            warn(event.text)
        elif isinstance(event, Progress):
            self._show(event)

    def _show(self, progress: Progress) -> None:
        self._time_left.update(progress)
        text = with_time_left(self._prefix + progress.label, self._time_left)
        self._bar.update(self._task, description=text, completed=progress.done, total=progress.total or 1)
        is_worth_logging = progress.stage == "download" or not self._quiet_in_logs
        if self._bar.disable and is_worth_logging:
            self._log(progress, text)

    def _log(self, progress: Progress, text: str) -> None:
        """Prints a line only for a new tenth or, in the stages whose labels say something new, for a new label."""
        share = progress.done / (progress.total or 1)
        label = progress.label if progress.stage in ("download", "load", "train") else ""
        step = 0 if progress.stage == "train" else int(share * _LOGGED_STEPS)
        if (label, step) != self._last_logged:
            self._last_logged = (label, step)
            say(f"{share:4.0%} {text}" if progress.total else f"     {text}")
