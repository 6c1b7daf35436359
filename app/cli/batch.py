"""Working through a command's inputs, shared among a group's processes. A bad input stops no other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import typer

from commentary_studio.app.cli.console import exit_for_failures, say
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.log import explain

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class _Planned(Generic[_Task]):
    path: Path
    task: _Task
    prefix: str  # It goes before the progress text, to say which input this is.


@dataclass(frozen=True)
class _Failure:
    message: str


@dataclass
class Batch(Generic[_Task, _Result]):
    """The leader calls `plan` and `keep`, and any process may call `work`. A plan of None skips its input."""

    paths: Sequence[Path]
    plan: Callable[[Path], _Task | None]
    work: Callable[[_Task, str], _Result]
    keep: Callable[[_Task, _Result], None]

    def __post_init__(self) -> None:
        self._skipped = 0
        self._failed = 0

    def run(self, group: ProcessGroup) -> None:
        # A round lasts as long as its longest input, so inputs of a similar size go together.
        paths = sorted(self.paths, key=_size) if group.size > 1 else self.paths
        waiting = self._plan_each(paths)
        while this_round := group.from_leader(lambda: list(islice(waiting, group.size))):
            self._run_round(this_round, group)
        self._summarise()

    def _plan_each(self, paths: Sequence[Path]) -> Iterator[_Planned[_Task]]:
        for number, path in enumerate(paths, 1):
            task = self._attempt(path, self.plan, path)
            if task is None:
                self._skipped += 1
            elif isinstance(task, _Failure):
                self._report(task)
            else:
                prefix = f"[{number}/{len(paths)}] {path.name}: " if len(paths) > 1 else ""
                yield _Planned(path, task, prefix)

    def _run_round(self, this_round: list[_Planned[_Task]], group: ProcessGroup) -> None:
        own_results = []
        if group.rank < len(this_round):  # The last round may have too few inputs to go round.
            own = this_round[group.rank]
            own_results.append(self._attempt(own.path, self.work, own.task, own.prefix))
        results = group.gather(own_results)
        if group.is_leader:
            for planned, result in zip(this_round, results, strict=True):
                self._keep_or_report(planned, result)

    def _keep_or_report(self, planned: _Planned[_Task], result: _Result | _Failure) -> None:
        if isinstance(result, _Failure):
            self._report(result)
        elif failure := self._attempt(planned.path, self.keep, planned.task, result):
            self._report(failure)

    def _attempt(self, path: Path, step: Callable[..., _Value], *arguments: object) -> _Value | _Failure:
        """The error of a lone input is raised, since there is no other input to go on with."""
        try:
            return step(*arguments)
        except typer.Exit:
            raise
        except Exception as error:
            if len(self.paths) == 1:
                raise
            return _Failure(str(error) if isinstance(error, StudioError) else f"{path}: {explain(error)}")

    def _report(self, failure: _Failure) -> None:
        self._failed += 1
        say(f"error: {failure.message}")

    def _summarise(self) -> None:
        total = len(self.paths)
        if self._skipped:
            say(f"Skipped {self._skipped} of {total} inputs, which were finished already; --again redoes them")
        if self._failed:
            say(f"{self._failed} of {total} inputs failed")
        exit_for_failures(self._failed, total)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
