"""Whether this build of PyTorch can use this computer's NVIDIA GPU, and what to do if it cannot."""

import re
import shutil
import sys

import torch


def cuda_problem() -> str:
    """Why this computer's NVIDIA GPU cannot be used. It is empty if it can, or if there is none."""
    if torch.cuda.is_available():
        return card_problem(0)
    if not shutil.which("nvidia-smi"):
        return ""
    if torch.version.cuda is None:
        return f"There is an NVIDIA GPU, but this PyTorch is built for the CPU alone. {_install_advice()}"
    problem = f"This PyTorch is built for CUDA {torch.version.cuda}, and cannot use NVIDIA's driver"
    return f"{problem}. Update the driver. If that is not possible: {_install_advice()}"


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
    return f"Install a CUDA build of torch for this card with {sys.executable} -m pip, as pytorch.org describes."
