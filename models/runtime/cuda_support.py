"""Whether this build of PyTorch can use this computer's NVIDIA GPU, and what to do if it cannot."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import torch

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA = "0x10de"
_DISPLAY_CLASS = "0x03"


def cuda_problem() -> str:
    """Why this computer's NVIDIA GPU cannot be used. It is empty if it can, or if there is none."""
    if torch.cuda.is_available():
        return card_problem(0)
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # The user has hidden it.
        return ""
    if not shutil.which("nvidia-smi"):
        return "There is an NVIDIA GPU, but NVIDIA's driver is not installed." if _has_card_without_driver() else ""
    if torch.version.cuda is None:
        return f"There is an NVIDIA GPU, but this PyTorch is built for the CPU alone. {_install_advice()}"
    problem = f"There is an NVIDIA GPU, but its driver does not work with this PyTorch's CUDA {torch.version.cuda}"
    return f"{problem}. Update the driver. If that is not possible: {_install_advice()}"


def _has_card_without_driver() -> bool:
    """Whether Linux lists one that lacks NVIDIA's driver. A container also lists cards that it was not given."""
    for device in _PCI_DEVICES.glob("*"):
        with suppress(OSError):
            is_display = (device / "class").read_text().startswith(_DISPLAY_CLASS)
            if is_display and (device / "vendor").read_text().strip() == _NVIDIA:
                return (device / "driver").resolve().name != "nvidia"
    return False


def card_problem(index: int) -> str:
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
    wanted = f"torch=={torch.__version__.partition('+')[0]}"
    return f"Install a CUDA build of {wanted} for this card with {sys.executable} -m pip, as pytorch.org describes."
