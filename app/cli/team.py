"""Sharing a command's inputs among processes. Only the first, the leader, writes results."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import typer

from commentary_studio.app.cli.console import say
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.log import explain

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class ProcessGroup:
    def __init__(self, device: str = "cpu", *, alone: bool = False) -> None:
        self.size, self.rank = 1 if alone else int(os.environ.get("WORLD_SIZE", "1")), 0
        self._processes = None
        if self.size > 1:
            from commentary_studio.models.runtime.processes import Processes

            self.rank, self._processes = int(os.environ.get("RANK", "0")), Processes(device)
        self.leads = self.rank == 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._processes:
            self._processes.leave()

    def from_leader(self, make: Callable[[], _Result]) -> _Result:
        return self._processes.broadcast(make() if self.leads else None) if self._processes else make()

    def share_out(
        self,
        paths: Sequence[Path],
        plan: Callable[[Path], _Task | None],
        work: Callable[[_Task, str], _Result],
        keep: Callable[[_Task, _Result], None],
    ) -> None:
        """The leader plans each input, or gives None to skip it, and keeps its result. A bad one stops no other."""
        failures: list[str] = []
        skipped: list[Path] = []

        def attempt(path: Path, step: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return step(*arguments)
            except typer.Exit:
                raise
            except Exception as error:
                if len(paths) == 1:
                    raise
                return _Failed(str(error) if isinstance(error, StudioError) else f"{path}: {explain(error)}")

        def has_failed(outcome: object) -> bool:
            if isinstance(outcome, _Failed):
                failures.append(outcome)
                say(f"error: {outcome}")
            return isinstance(outcome, _Failed)

        def planned() -> Iterator[tuple[Path, _Task, str]]:
            # A round lasts as long as its longest input, so those of a size go together.
            for number, path in enumerate(sorted(paths, key=_size) if self.size > 1 else paths, 1):
                if (task := attempt(path, plan, path)) is None:
                    skipped.append(path)
                elif not has_failed(task):
                    yield path, task, f"[{number}/{len(paths)}] {path.name}: " if len(paths) > 1 else ""

        tasks = planned()
        while turn := self.from_leader(lambda: list(islice(tasks, self.size))):
            own = [attempt(path, work, task, prefix) for path, task, prefix in turn[self.rank : self.rank + 1]]
            results = [result for each in self._processes.gather(own) for result in each] if self._processes else own
            for (path, task, _), result in zip(turn, results, strict=True):
                if self.leads and not has_failed(result):
                    has_failed(attempt(path, keep, task, result))
        if skipped:
            say(f"Skipped {len(skipped)} of {len(paths)} inputs, which were finished already; --again redoes them")
        if failures:
            say(f"{len(failures)} of {len(paths)} inputs failed")
            raise typer.Exit(2 if len(failures) == len(paths) else 1)


class _Failed(str):
    pass


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
