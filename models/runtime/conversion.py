"""Converting a model once, keeping the result, and running it."""

import logging
import os
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import numpy as np
import onnxruntime
import safetensors
import torch

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import write_atomically
from commentary_studio.core.base.folders import converted_folder
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.models.runtime.loading import REMOVAL_ADVICE

VERSION = 1  # Raise it whenever a graph changes.
_MOST_KEPT = 12  # Each adapter has a decoder of its own, of up to 400 MB.


@dataclass(frozen=True)
class Change:
    """An adapter: for some matrices, two factors whose product is added."""

    key: str
    factors: dict[str, tuple[torch.Tensor, torch.Tensor]]


class Weights:
    """A model folder's tensors, read one at a time."""

    def __init__(self, folder: Path, change: Change | None = None) -> None:
        self._folder = folder
        self._changes = change.factors if change else {}
        try:
            files = [safetensors.safe_open(path, "pt") for path in sorted(folder.glob("*.safetensors"))]
        except (OSError, safetensors.SafetensorError) as error:
            raise StudioError(f"{folder}: is not a model that can be loaded ({error}). {REMOVAL_ADVICE}") from error
        self._files = {name: file for file in files for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def stored(self, name: str) -> torch.Tensor:
        if name not in self._files:
            raise StudioError(f"{self._folder}: its weights are incomplete: {name} is missing")
        tensor: torch.Tensor = self._files[name].get_tensor(name)
        return tensor

    def __getitem__(self, name: str) -> np.ndarray:
        tensor = self.stored(name).float()
        if name in self._changes:
            tensor = tensor + torch.matmul(*self._changes[name])
        return np.asarray(tensor)

    def rows(self, name: str, numbers: list[int]) -> np.ndarray:
        table = self._files[name].get_slice(name)
        return np.stack([table[number].float() for number in numbers])

    def joined(self, pattern: str, *parts: str) -> np.ndarray:
        return np.concatenate([self[pattern.format(part)] for part in parts])


def session_for(name: str, convert: Callable[[], bytes], report: Report) -> onnxruntime.InferenceSession:
    """`name` must change whenever the weights do."""
    stem = f"{name}-{VERSION}"
    if path := _converted(stem):
        return start(str(path))
    with ExitStack() as held:
        # Processes that start together would each convert the model, and each need the memory for that.
        lock = filelock.FileLock(converted_folder() / "converting.lock", timeout=1)
        with suppress(OSError):  # The cache cannot be written, which is reported below.
            while not lock.is_locked:
                report(Progress("load", "Tuning the model for this processor (once only)"))
                with suppress(filelock.Timeout):
                    held.enter_context(lock)
        path = _converted(stem)
        return start(str(path) if path else _convert(stem, convert))


def _converted(stem: str) -> Path | None:
    return next(filter(_is_whole, converted_folder().glob(f"{stem}.*.onnx")), None)


def _convert(stem: str, convert: Callable[[], bytes]) -> str | bytes:
    """The graph's file, or the graph itself if that cannot be written."""
    graph = convert()
    path = converted_folder() / f"{stem}.{zlib.crc32(graph):08x}.onnx"
    try:
        write_atomically(path, graph)
    except StudioError as error:
        logging.getLogger(__name__).warning("The conversion is not cached: %s", error)
        return graph
    _delete_the_oldest()
    return str(path)


def _is_whole(path: Path) -> bool:
    """A flipped byte among the weights would load, and talk nonsense. So the name holds a checksum."""
    checksum = 0
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                checksum = zlib.crc32(block, checksum)
        used(path)
    except OSError:
        return False
    return path.name.endswith(f".{checksum:08x}.onnx")


def _delete_the_oldest() -> None:
    with suppress(OSError):
        for path in sorted(converted_folder().glob("*.onnx"), key=os.path.getmtime)[:-_MOST_KEPT]:
            path.unlink()


def start(graph: str | bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3  # Only errors are logged.
    options.enable_mem_pattern = False  # Shapes differ at every step, and it would keep a plan for each.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Leaves the cores free between runs.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
