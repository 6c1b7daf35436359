"""DINOv2 as the image encoder."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from commentary_studio.core.catalogue.downloads import revision_of
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.base import Floats
from commentary_studio.models.features.dinov2_graph import PATCH, RoughDinov2
from commentary_studio.models.runtime.devices import Batches, precision_for, precision_name, upload
from commentary_studio.models.runtime.loading import load_network

_PATCHES = 192  # A 224 by 168 picture. Other shapes get as many patches, uncropped: things happen at the edges too.
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Dinov2:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder = folder
        self._device = device
        self._rough = RoughDinov2(folder) if device.type == "cpu" else None
        self._batches = Batches(32)
        self.cache_key = f"dinov2-{revision_of(folder)[:12]}-{precision_name(precision_for(device))}"

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        aspect = min(max(width / height, 0.25), 4)
        columns = round(math.sqrt(_PATCHES * aspect))
        rows = round(math.sqrt(_PATCHES / aspect))
        return columns * PATCH, rows * PATCH

    def embed(self, pictures: Sequence[Picture]) -> Floats:
        return np.stack(self._batches.map(self._embed, pictures))

    def embed_roughly(self, picture: Picture) -> Floats:
        if self._rough is None:
            return np.asarray(self.embed([picture])[0])
        return self._rough.embed((picture / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)

    @cached_property
    def _network(self) -> Any:
        from transformers import Dinov2Model  # Seconds of importing, which only trained models need on a CPU.

        return load_network(Dinov2Model, self._folder, self._device)

    @torch.inference_mode()
    def _embed(self, pictures: Sequence[Picture]) -> list[Floats]:
        pixels = upload(np.stack(pictures), self._network.device) / 255  # (pictures, height, width, 3)
        pixels = (pixels - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_DEVIATION)
        pooled = self._network(pixel_values=pixels.permute(0, 3, 1, 2).to(self._network.dtype)).pooler_output
        return list(torch.nn.functional.normalize(pooled.float(), dim=-1).cpu().numpy())
