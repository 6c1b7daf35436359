"""Which back end runs the model in a folder."""

from pathlib import Path

import torch

from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.smolvlm import SmolVlm
from commentary_studio.models.backends.smolvlm_files import FAMILY, model_type_in


def load(folder: Path, device: torch.device) -> Backend:
    if model_type_in(folder) in FAMILY:
        return SmolVlm(folder, device)
    from commentary_studio.models.backends import any_vlm  # It imports transformers, which takes seconds.

    return any_vlm.load(folder, device)
