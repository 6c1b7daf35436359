"""Talking among the processes that torchrun or `accelerate launch` started."""

from datetime import timedelta
from typing import Any

from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object

from commentary_studio.models.runtime.devices import choose_device

_TIMEOUT = timedelta(days=1)  # One process may have a film to get through while the rest have finished.


class Processes:
    def __init__(self, device_name: str) -> None:
        self._state = PartialState(cpu=choose_device(device_name).type != "cuda", timeout=_TIMEOUT)

    def broadcast(self, value: Any) -> Any:
        return broadcast_object_list([value])[0]

    def gather(self, value: Any) -> list[Any]:
        return list(gather_object([value]))

    def leave(self) -> None:
        self._state.destroy_process_group()
