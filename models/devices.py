"""Choosing where models run."""

import torch

from commentary_studio.core.errors import StudioError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise StudioError(f"{name!r} is not a device; choose auto, cpu, cuda, cuda:N or mps") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise StudioError(f"the device {name!r} is not available to PyTorch here; choose auto or cpu")
    return device


def precision_for(device: torch.device) -> torch.dtype:
    """bfloat16 has float32's range, so it needs no care about overflow; on a CPU it is slower than float32."""
    native_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native_bfloat16 else torch.float32


def precision_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
