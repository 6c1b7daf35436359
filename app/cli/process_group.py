"""The processes that torchrun or `accelerate launch` started for one command. Usually there is only one."""

import os
from collections.abc import Callable
from typing import Self, TypeVar

_Value = TypeVar("_Value")


class ProcessGroup:
    """Only the first process, which is called the leader, writes results."""

    def __init__(self, device: str = "cpu", *, alone: bool = False) -> None:
        self.size = 1 if alone else int(os.environ.get("WORLD_SIZE", "1"))
        self.rank = 0
        self._processes = None
        if self.size > 1:
            from commentary_studio.models.runtime.processes import Processes

            self.rank = int(os.environ.get("RANK", "0"))
            self._processes = Processes(device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._processes:
            self._processes.leave()

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def from_leader(self, make: Callable[[], _Value]) -> _Value:
        """Only the leader calls `make`, and every process gets its result."""
        if not self._processes:
            return make()
        value: _Value = self._processes.broadcast(make() if self.is_leader else None)
        return value

    def gather(self, own: list[_Value]) -> list[_Value]:
        """Joins every process's values, in the order of their ranks."""
        if not self._processes:
            return own
        return [value for values in self._processes.gather(own) for value in values]
