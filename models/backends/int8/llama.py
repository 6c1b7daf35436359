"""SmolVLM's Llama decoder. Its cache stays outside the graph, so that no step copies it."""

from typing import Any

import numpy as np
import torch

from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.onnx_graph import BLOCK, Graph

ROOT = "model.text_model"
_SPARE_PLACES = 96  # The cache grows by this much at a time; attention pays for the empty places too.


def fits(config: Any) -> bool:
    """A graph is one file, of at most 2 GB."""
    size = config.hidden_size * (
        config.vocab_size + config.num_hidden_layers * (4 * config.hidden_size + 3 * config.intermediate_size)
    )
    is_plain = (
        config.model_type == "llama" and config.rope_parameters["rope_type"] == "default" and not config.attention_bias
    )
    return is_plain and size < 1.9e9 and not (config.hidden_size % BLOCK or config.intermediate_size % BLOCK)


def convert(weights: Weights, config: Any) -> bytes:
    """Gives the logits of the `wanted` tokens, then each layer's new keys and values. `Text` makes its inputs."""
    graph, size, shared = Graph(), config.head_dim, config.num_key_value_heads
    states, cosines, sines, mask = map(graph.input, ("embeddings", "cosines", "sines", "mask"))
    order, lengths, wanted = (graph.input(name, whole_numbers=True) for name in ("order", "lengths", "wanted"))
    query_width, key_width, group = (
        config.num_attention_heads * size,
        shared * size,
        config.num_attention_heads // shared,
    )

    def norm(value: str, name: str) -> str:
        return graph.op("SimplifiedLayerNormalization", value, weights[f"{name}.weight"], epsilon=config.rms_norm_eps)

    def by_head(value: str, heads: int) -> str:
        """(shared, tokens * heads, size)"""
        value = graph.op("Transpose", graph.reshape(value, -1, shared, heads * size), perm=[1, 0, 2])
        return graph.reshape(value, shared, -1, size)

    def attend(value: str, layer: str, index: int) -> str:
        joined = graph.linear(value, weights.joined(f"{layer}.self_attn.{{}}_proj.weight", *"qkv"))
        turning, values = graph.split(joined, np.array([query_width + key_width, key_width]))
        turned = graph.op("RotaryEmbedding", turning, order, cosines, sines)
        queries, keys = graph.split(turned, np.array([query_width, key_width]))
        queries, keys, values = by_head(queries, group), by_head(keys, 1), by_head(values, 1)
        made.extend((keys, values))
        scores = [
            graph.op("FusedMatMul", queries, own, transB=1, alpha=size**-0.5)
            for own in (graph.input(f"past{2 * index}"), keys)
        ]
        odds = graph.op("Softmax", graph.op("Add", graph.op("Concat", *scores, axis=-1), mask))
        old, new = graph.split(odds, lengths)
        mixed = graph.op(
            "Add", graph.op("MatMul", old, graph.input(f"past{2 * index + 1}")), graph.op("MatMul", new, values)
        )
        mixed = graph.op("Transpose", graph.reshape(mixed, shared, -1, group * size), perm=[1, 0, 2])
        return graph.linear(graph.reshape(mixed, 1, -1, query_width), weights[f"{layer}.self_attn.o_proj.weight"])

    made: list[str] = []
    for index in range(config.num_hidden_layers):
        layer = f"{ROOT}.layers.{index}"
        states = graph.op("Add", states, attend(norm(states, f"{layer}.input_layernorm"), layer, index))
        if index == config.num_hidden_layers - 1:
            states = graph.op("Gather", states, wanted, axis=1)
        normed = norm(states, f"{layer}.post_attention_layernorm")
        wide = graph.linear(normed, weights.joined(f"{layer}.mlp.{{}}_proj.weight", "gate", "up"))
        gates, ups = graph.split(wide, np.array([config.intermediate_size] * 2))
        gated = graph.op("Mul", graph.op("QuickGelu", gates, alpha=1.0), ups)  # With that alpha, it is SiLU.
        states = graph.op("Add", states, graph.linear(gated, weights[f"{layer}.mlp.down_proj.weight"]))
    head = weights["lm_head.weight" if "lm_head.weight" in weights else f"{ROOT}.embed_tokens.weight"]
    for value in (graph.linear(norm(states, f"{ROOT}.norm"), head), *made):
        graph.output(value)
    return graph.serialise()


class Text:
    """A `PackedText`."""

    def __init__(self, session: Any, config: Any) -> None:
        self._session, self._config, self._length = session, config, 0
        self._newest: list[np.ndarray] = []
        self._rates = config.rope_parameters["rope_theta"] ** -(np.arange(0, config.head_dim, 2) / config.head_dim)
        self._cache = self._nothing = np.zeros(
            (2 * config.num_hidden_layers, config.num_key_value_heads, 1, config.head_dim), np.float32
        )

    def add_prompt(self, embeddings: torch.Tensor) -> torch.Tensor:
        count = len(embeddings)
        return self._feed(
            embeddings, self._nothing, np.zeros((count, 0), bool), np.tri(count, dtype=bool), np.array([count - 1])
        )

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor, wanted: list[int]) -> torch.Tensor:
        self._take_in_the_newest()
        old, new = np.hsplit(sees.numpy(), [self._length])
        return self._feed(embeddings, self._cache, old, new, np.array(wanted))

    def _take_in_the_newest(self) -> None:
        newest, self._newest = np.concatenate(self._newest, 2), []
        start = self._length - newest.shape[2]
        if self._length > self._cache.shape[2]:
            spare = np.zeros_like(self._nothing).repeat(_SPARE_PLACES, 2)
            self._cache = np.concatenate([self._cache[:, :, :start], newest, spare], 2)
        else:
            self._cache[:, :, start : self._length] = newest

    def _feed(
        self, embeddings: torch.Tensor, past: np.ndarray, old: np.ndarray, new: np.ndarray, wanted: np.ndarray
    ) -> torch.Tensor:
        count, places = len(new), past.shape[2]
        sees = np.hstack([old, np.zeros((count, places - old.shape[1]), bool), new])
        angles = (sees.sum(1) - 1)[:, None] * self._rates
        group = self._config.num_attention_heads // self._config.num_key_value_heads
        inputs = {
            "embeddings": embeddings.numpy()[None],
            "cosines": np.cos(angles).astype(np.float32),
            "sines": np.sin(angles).astype(np.float32),
            "mask": np.where(sees, np.float32(0), np.float32(-1e30)).repeat(group, 0),
            "order": np.arange(count)[None],
            "lengths": np.array([places, count]),
            "wanted": wanted,
        }
        logits, *made = self._session.run(None, inputs | {f"past{index}": part for index, part in enumerate(past)})
        self._length += count
        self._newest.append(np.stack(made))
        return torch.from_numpy(logits[0])
