"""Optical flow between two frames, and its reduction by PCA."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.runtime.weights import Tensors, load_weights

Flow = Callable[[Picture, Picture], np.ndarray]  # To (height, width, 2).

COMPONENTS = 256
_RAFT_FILE = "raft_large.safetensors"


def flow_by(method: str, device: torch.device) -> Flow:
    if method == "raft":
        return _raft(device)
    return _dense_inverse_search()


def _dense_inverse_search() -> Flow:
    search: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)

    def flow(first: Picture, second: Picture) -> np.ndarray:
        greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (first, second)]
        return np.asarray(search.calc(*greys, None))

    return flow


def _raft(device: torch.device) -> Flow:
    """torchvision publishes its weights as a pickle, which is never loaded here, so the user converts them."""
    path = data_folder() / _RAFT_FILE
    try:
        from torchvision.models.optical_flow import raft_large
    except (ImportError, RuntimeError) as error:
        raise StudioError('flow = "raft" needs torchvision; without it, use flow = "dis"') from error
    if not path.is_file():
        raise StudioError(f"{path}: is missing; save the state of torchvision's raft_large there, as safetensors")
    network = raft_large().to(device).eval()
    load_weights(network, path)

    @torch.no_grad()
    def flow(first: Picture, second: Picture) -> np.ndarray:
        pixels = torch.from_numpy(np.stack([first, second])).to(device).permute(0, 3, 1, 2) / 127.5 - 1
        pixels = torch.nn.functional.pad(pixels, (0, -first.shape[1] % 8), "replicate")
        refined = network(pixels[:1], pixels[1:])[-1]  # RAFT returns every iteration's estimate.
        return np.asarray(refined[0, :, :, : first.shape[1]].permute(1, 2, 0).cpu())

    return flow


def fit_pca(flows: np.ndarray) -> Tensors:
    """A basis for each direction, from (flows, height, width, 2). With few flows, the last components are zero."""
    rows = torch.from_numpy(flows).flatten(1, 2).permute(2, 0, 1).float()  # (2, flows, pixels)
    mean = rows.mean(1, keepdim=True)
    rows = (rows - mean).contiguous()
    values, vectors = torch.linalg.eigh((rows @ rows.mT).double())  # The smaller of the two Gram matrices.
    values = values.flip(1)[:, :COMPONENTS]
    vectors = vectors.flip(2)[..., :COMPONENTS]
    scale = torch.where(values > 1e-6 * values[:, :1], values.clamp(min=1e-12).rsqrt(), 0)
    basis = (vectors * scale[:, None]).float().mT @ rows
    return {"mean": mean, "basis": torch.nn.functional.pad(basis, (0, 0, 0, COMPONENTS - basis.shape[1])).half()}


def reduced(flows: np.ndarray, pca: Tensors) -> np.ndarray:
    """From (flows, height, width, 2) to (flows, components, 2)."""
    rows = torch.from_numpy(flows).flatten(1, 2).permute(2, 0, 1) - pca["mean"]
    return np.asarray((rows @ pca["basis"].mT).permute(1, 2, 0))
