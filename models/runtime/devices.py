"""Where models run, in what precision, and how much at a time."""

import gc
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError, StudioWarning
from commentary_studio.core.generation.settings import Precision
from commentary_studio.models.runtime.cuda_support import card_problem, cuda_problem

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def choose_device(name: str) -> torch.device:
    if name in ("auto", "cuda") and "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        return torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())  # Under torchrun.
    if name == "auto":
        device = best_device()
        if device.type == "cpu" and (problem := cuda_problem()):
            _warn_once(f"Models run on the CPU. {problem}")
        return device
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise StudioError(f"{name!r} is not a device; choose auto, cpu, cuda, cuda:N or mps") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        why = cuda_problem() if device.type == "cuda" else ""
        raise StudioError(
            f"the device {name!r} is not available to PyTorch here; choose auto or cpu. {why}".strip(" .")
        )
    if device.type == "cuda" and (problem := card_problem(device.index or 0)):
        raise StudioError(problem)
    return device


def best_device() -> torch.device:
    if torch.cuda.is_available() and not card_problem(0):
        return torch.device("cuda")
    return torch.device("mps" if torch.mps.is_available() else "cpu")


@cache
def _warn_once(text: str) -> None:
    warnings.warn(text, StudioWarning, stacklevel=1)


def precision_for(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """A GPU gets half precision: bfloat16 where it has that, since it cannot overflow. On a CPU, half is slower."""
    if device.type not in ("cuda", "mps") or precision == "full":
        return torch.float32
    if device.type == "mps":
        return torch.bfloat16  # Metal has it from macOS 14, which is the oldest that the studio runs on.
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def precision_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def upload(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, the copy to a GPU overlaps with its work."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def is_out_of_memory(error: BaseException) -> bool:
    """On Apple's GPUs it is a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or "MPS backend out of memory" in str(error)


@contextmanager
def unless_out_of_memory() -> Iterator[None]:
    """Leaves the block quietly if a GPU's memory runs out."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise


def free_gpu_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    if torch.mps.is_available():
        torch.mps.empty_cache()


class Batches:
    """Works in batches whose size halves, for good, whenever the device's memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[Sequence[_Item]], Sequence[_Result]], items: Sequence[_Item]) -> list[_Result]:
        results: list[_Result] = []
        while batch := items[len(results) : len(results) + self.size]:
            with unless_out_of_memory():
                results += work(batch)
                continue
            free_gpu_memory()  # Only now that the error is gone are its tensors free.
            if len(batch) == 1:
                raise StudioError("The GPU's memory ran out. Choose a smaller model or the fast preset, or the CPU.")
            self.size = len(batch) // 2
        return results


def describe_devices() -> str:
    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    kind = torch.backends.cpu.get_cpu_capability()
    return ", ".join([f"PyTorch {torch.__version__} with {torch.get_num_threads()} threads ({kind})", *gpus])
