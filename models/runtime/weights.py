"""Tensors to and from safetensors files, whole or not at all."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import replacing

Tensors = dict[str, torch.Tensor]


def save_tensors(path: Path, tensors: Mapping[str, torch.Tensor], facts: Mapping[str, Any] | None = None) -> None:
    with replacing(path) as temporary:
        try:
            plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
            safetensors.torch.save_file(plain, temporary, {"facts": json.dumps(facts or {})})
        except safetensors.SafetensorError as error:
            raise StudioError(f"{path}: cannot be written: {error}") from error


def load_tensors(path: Path) -> tuple[Tensors, dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            names = file.keys()
            # Without copies the file would stay mapped, and Windows could not replace it.
            tensors = {name: file.get_tensor(name).clone() for name in names}
            metadata = file.metadata() or {}
            return tensors, json.loads(metadata.get("facts", "{}"))
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise StudioError(f"{path}: is missing or damaged ({error})") from error


def weights_of(network: torch.nn.Module, containing: str = "") -> Tensors:
    """The stored tensors whose names hold `containing`. Tied weights appear only once."""
    named = (*network.named_parameters(), *network.named_buffers())
    stored = network.state_dict().keys()
    return {name: tensor for name, tensor in named if containing in name and name in stored}


@torch.no_grad()
def put_weights(targets: Tensors, tensors: Tensors, source: Path) -> None:
    for name, target in targets.items():
        if name not in tensors or tensors[name].shape != target.shape:
            found = tuple(tensors[name].shape) if name in tensors else "missing"
            raise StudioError(
                f"{source}: does not fit these settings and features: {name} is {found}, not {tuple(target.shape)}"
            )
        target.copy_(tensors[name])


def load_weights(network: torch.nn.Module, path: Path, containing: str = "") -> None:
    put_weights(weights_of(network, containing), load_tensors(path)[0], path)
