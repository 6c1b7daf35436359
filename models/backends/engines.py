"""The two ways to run SmolVLM: 8-bit in ONNX Runtime on the CPU, or as transformers has it on any device."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.decoding import PackedText
from commentary_studio.models.backends.int8 import llama, tower
from commentary_studio.models.runtime import conversion
from commentary_studio.models.runtime.devices import Batches, precision_name, upload
from commentary_studio.models.runtime.loading import load_network
from commentary_studio.models.runtime.onnx_graph import patches_of

_GPU_PICTURES = 32


class Engine(Protocol):
    number_format: str
    cache_key: str  # Names the image tokens that it makes.
    pictures_at_once: int

    def encode(self, pictures: Sequence[Picture]) -> Iterable[np.ndarray]:
        """Each frame's tokens, (64, width)."""

    def embed(self, tokens: torch.Tensor) -> torch.Tensor: ...

    def new_text(self) -> PackedText: ...


class Int8Engine:
    number_format = "int8"
    pictures_at_once = 1

    def __init__(self, folder: Path, config: Any, report: Report, change: conversion.Change | None = None) -> None:
        weights = conversion.Weights(folder, change)
        key = weights_key(folder)
        self._config = config
        self.cache_key = f"{key}-int8-{conversion.VERSION}"
        self._table = weights.stored(f"{llama.ROOT}.embed_tokens.weight")
        self._tower = conversion.session_for(f"{key}-tower", lambda: tower.convert(weights, config), report)
        name = f"{key}-decoder{change.key if change else ''}"
        self._decoder = conversion.session_for(name, lambda: llama.convert(weights, config.text_config), report)

    @staticmethod
    def suits(config: Any) -> bool:
        return tower.fits(config) and llama.fits(config.text_config)

    def encode(self, pictures: Sequence[Picture]) -> Iterable[np.ndarray]:
        for picture in pictures:
            patches = patches_of(picture / np.float32(127.5) - 1, self._config.vision_config.patch_size)
            yield self._tower.run(None, {"patches": patches})[0][0]

    def embed(self, tokens: torch.Tensor) -> torch.Tensor:
        return self._table[tokens].float()

    def new_text(self) -> PackedText:
        return llama.Text(self._decoder, self._config.text_config)


class TorchEngine:
    def __init__(
        self, folder: Path, device: torch.device, dtype: torch.dtype, change: conversion.Change | None = None
    ) -> None:
        from transformers import AutoModelForImageTextToText  # Seconds of importing that the 8-bit path is spared.

        self.network = load_network(AutoModelForImageTextToText, folder, device, dtype)
        if change:
            for name, factors in change.factors.items():
                self.network.get_parameter(name).add_(torch.matmul(*factors).to(device, dtype))
        self.number_format = precision_name(dtype)
        self.pictures_at_once = 1 if device.type == "cpu" else _GPU_PICTURES
        self.cache_key = f"{weights_key(folder)}-{self.number_format}"
        self._batches = Batches(self.pictures_at_once)

    def encode(self, pictures: Sequence[Picture]) -> Iterable[np.ndarray]:
        return self._batches.map(self._encode, pictures)

    def embed(self, tokens: torch.Tensor) -> torch.Tensor:
        embedded: torch.Tensor = self.network.get_input_embeddings()(tokens.to(self.network.device))
        return embedded

    def new_text(self) -> PackedText:
        return _TorchText(self.network.model.text_model, self.network.lm_head)

    @torch.inference_mode()
    def _encode(self, pictures: Sequence[Picture]) -> list[np.ndarray]:
        model = self.network.model
        pixels = upload(np.stack(pictures), model.device).permute(0, 3, 1, 2) / 127.5 - 1
        tokens = model.connector(model.vision_model(pixel_values=pixels.to(model.dtype)).last_hidden_state)
        return list(tokens.float().cpu().numpy())


class _TorchText:
    def __init__(self, decoder: Any, head: Any) -> None:
        self._decoder = decoder
        self._head = head
        self._cache: Any = None

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor, wanted: list[int]) -> Any:
        output = self._decoder(
            inputs_embeds=embeddings[None],
            attention_mask=torch.zeros_like(sees, dtype=embeddings.dtype).masked_fill(~sees, -torch.inf)[None, None],
            position_ids=sees.sum(1)[None] - 1,
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        return self._head(output.last_hidden_state[0, wanted])
