"""Running any network of transformers': exported with 8-bit matrices on the CPU, and in batches on a GPU."""

import gc
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.core.jobs.messages import Report
from commentary_studio.models.runtime.conversion import session_for
from commentary_studio.models.runtime.devices import Batches, precision_for, precision_name, upload
from commentary_studio.models.runtime.loading import load_network
from commentary_studio.models.runtime.onnx_graph import OPSET, with_8_bit_matrices

Forward = Callable[..., torch.Tensor]  # Takes the network and a batch of each input.


class Network:
    """`kind` names a class of transformers. `example` has one item of each input, which fixes all but its length."""

    def __init__(
        self, folder: Path, device: torch.device, kind: str, forward: Forward, example: Sequence[np.ndarray]
    ) -> None:
        self._folder = folder
        self._device = device
        self._kind = kind
        self._forward = forward
        self._example = example
        self._batches = Batches(32)
        self._session: Any = None
        number_format = "int8" if device.type == "cpu" else precision_name(precision_for(device))
        self.cache_key = f"{weights_key(folder)}-{forward.__name__.strip('_')}-{number_format}"

    def prepare(self, report: Report) -> None:
        if self._device.type == "cpu" and self._session is None:
            self._session = session_for(self.cache_key, self._export, report)

    def run(self, items: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
        """One output for each item's inputs."""
        if self._device.type != "cpu":
            return self._batches.map(self._run_on_gpu, items)
        self.prepare(lambda event: None)
        # On the CPU a batch is no quicker than its items, and takes more memory.
        feeds = ({f"input{index}": own[None] for index, own in enumerate(item)} for item in items)
        return [self._session.run(None, feed)[0][0] for feed in feeds]

    @cached_property
    def _on_gpu(self) -> Any:
        return self._load()

    def _load(self) -> Any:
        import transformers  # It takes seconds, and a network that has been exported does without it.

        return load_network(getattr(transformers, self._kind), self._folder, self._device)

    @torch.inference_mode()
    def _run_on_gpu(self, items: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
        batches = (upload(np.stack(own), self._device) for own in zip(*items, strict=True))
        inputs = (own.to(self._on_gpu.dtype) if own.is_floating_point() else own for own in batches)
        return list(self._forward(self._on_gpu, *inputs).float().cpu().numpy())

    def _export(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            # By way of a file, so that the network and its graph are never in memory together.
            _export(_Wrapper(self._load(), self._forward), self._example, path := Path(folder, "network.onnx"))
            gc.collect()
            return with_8_bit_matrices(path)


class _Wrapper(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, forward: Forward) -> None:
        super().__init__()
        self.network = network
        self._forward = forward

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self._forward(self.network, *inputs)


def _export(module: torch.nn.Module, example: Sequence[np.ndarray], path: Path) -> None:
    names = [f"input{index}" for index in range(len(example))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer remarks on every check of a shape.
        torch.onnx.export(
            module.eval(),
            tuple(torch.from_numpy(own[None]) for own in example),
            path,
            input_names=names,
            dynamic_axes={
                name: {1: f"{name}_length"} for name, own in zip(names, example, strict=True) if own.ndim == 2
            },
            opset_version=OPSET,
            dynamo=False,  # The newer exporter needs another library.
        )
