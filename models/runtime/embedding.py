"""Sentences as vectors, near one another when they mean the same."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from commentary_studio.models.runtime.loading import load_network, load_part


class SentenceEmbedder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._tokenizer = load_part(AutoTokenizer, folder)
        self._network = load_network(AutoModel, folder, device)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> torch.Tensor:
        """Unit vectors, (texts, width)."""
        batch = self._tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt").to(
            self._network.device
        )
        states = self._network(**batch).last_hidden_state.float()
        return torch.nn.functional.normalize((states * batch.attention_mask[..., None]).sum(1), dim=-1).cpu()
