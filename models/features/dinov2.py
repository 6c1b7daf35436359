"""DINOv2 as the image encoder."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import Dinov2Model

from commentary_studio.core.catalogue.downloads import revision_of
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.base import Floats
from commentary_studio.models.runtime.devices import Batches, precision_name, upload
from commentary_studio.models.runtime.loading import load_network

_PATCH = 14
_PATCHES = 192  # A 224 by 168 picture. Other shapes get as many patches, uncropped: things happen at the edges too.
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Dinov2:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._network = load_network(Dinov2Model, folder, device)
        self._batches = Batches(32)
        self.cache_key = f"dinov2-{revision_of(folder)[:12]}-{precision_name(self._network.dtype)}"

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        aspect = min(max(width / height, 0.25), 4)
        columns = round(math.sqrt(_PATCHES * aspect))
        rows = round(math.sqrt(_PATCHES / aspect))
        return columns * _PATCH, rows * _PATCH

    def embed(self, pictures: Sequence[Picture]) -> Floats:
        return np.stack(self._batches.map(self._embed, pictures))

    @torch.inference_mode()
    def _embed(self, pictures: Sequence[Picture]) -> list[Floats]:
        pixels = upload(np.stack(pictures), self._network.device) / 255  # (pictures, height, width, 3)
        pixels = (pixels - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_DEVIATION)
        pooled = self._network(pixel_values=pixels.permute(0, 3, 1, 2).to(self._network.dtype)).pooler_output
        return list(torch.nn.functional.normalize(pooled.float(), dim=-1).cpu().numpy())
