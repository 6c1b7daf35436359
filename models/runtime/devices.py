"""Where models run, in what precision, and how much at a time."""

import gc
import os
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError, StudioWarning
from commentary_studio.core.generation.settings import Precision

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def choose_device(name: str) -> torch.device:
    if name in ("auto", "cuda") and "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        return torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())  # Under torchrun.
    if name == "auto":
        return _best_device()
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise StudioError(f"{name!r} is not a device; choose auto, cpu, cuda, cuda:N or mps") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise StudioError(f"the device {name!r} is not available to PyTorch here; choose auto or cpu")
    if device.type == "cuda" and (problem := _card_problem(device.index or 0)):
        raise StudioError(problem)
    return device


def _best_device() -> torch.device:
    if torch.cuda.is_available():
        if not (problem := _card_problem(0)):
            return torch.device("cuda")
        warnings.warn(f"{problem} Until then, models run on the CPU.", StudioWarning, stacklevel=1)
    return torch.device("mps" if torch.mps.is_available() else "cpu")


def cuda_problem() -> str:
    """Why this computer's NVIDIA GPU cannot be used. It is empty if it can, or if there is none."""
    if torch.cuda.is_available():
        return _card_problem(0)
    if not shutil.which("nvidia-smi"):
        return ""
    if torch.version.cuda is None:
        return f"There is an NVIDIA GPU, but this PyTorch is built for the CPU alone. {_install_advice()}"
    problem = f"This PyTorch is built for CUDA {torch.version.cuda}, and cannot use NVIDIA's driver"
    return f"{problem}. Update the driver. If that is not possible: {_install_advice()}"


def _card_problem(index: int) -> str:
    """A build has kernels for some generations of card, and may have code that later ones can compile."""
    listed = (re.fullmatch(r"(sm|compute)_(\d+)[a-z]?", name) for name in torch.cuda.get_arch_list())
    builds = [(found[1], int(found[2])) for found in listed if found]
    if not builds:  # As in a build for AMD's cards.
        return ""
    major, minor = torch.cuda.get_device_capability(index)
    older = [(kind, level) for kind, level in builds if level <= 10 * major + minor]
    if any(kind == "compute" or level // 10 == major for kind, level in older):
        return ""
    card = f"{torch.cuda.get_device_name(index)} (compute capability {major}.{minor})"
    return f"{card} is too {'new' if older else 'old'} for this build of PyTorch. {_install_advice()}"


def _install_advice() -> str:
    if getattr(sys, "frozen", False):
        return "Use a bundle that was built with a CUDA build of torch for this card, or install the studio with pip."
    return f"Install a CUDA build of torch for this card with {sys.executable} -m pip, as pytorch.org describes."


def precision_for(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """CUDA gets half precision: bfloat16 where it is native, since it cannot overflow. On a CPU, half is slower."""
    if device.type != "cuda" or precision == "full":
        return torch.float32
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
