"""SmolVLM's Llama decoder. Its cache stays outside the graph, so that no step copies it."""

from typing import Any

import numpy as np
import torch

from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.onnx_graph import BLOCK, Graph

ROOT = "model.text_model"
_MOST_WEIGHTS = 1.9e9  # A graph is one file of at most 2 GB, and a weight takes a byte.
_SPARE_PLACES = 96  # The cache grows by this much at a time; attention pays for the empty places too.


def fits(config: Any) -> bool:
    """Whether this decoder can be converted."""
    per_layer = 4 * config.hidden_size + 3 * config.intermediate_size
    size = config.hidden_size * (config.vocab_size + config.num_hidden_layers * per_layer)
    is_plain = (
        config.model_type == "llama" and config.rope_parameters["rope_type"] == "default" and not config.attention_bias
    )
    is_whole_blocks = config.hidden_size % BLOCK == 0 and config.intermediate_size % BLOCK == 0
    return bool(is_plain and size < _MOST_WEIGHTS and is_whole_blocks)


def convert(weights: Weights, config: Any) -> bytes:
    """The graph gives the `wanted` tokens' logits, then each layer's new keys and values. `Text` makes its inputs."""
    return _DecoderBuilder(weights, config).build()


class _DecoderBuilder:
    def __init__(self, weights: Weights, config: Any) -> None:
        self._weights = weights
        self._config = config
        self._head_size = config.head_dim
        self._key_heads = config.num_key_value_heads
        self._group = config.num_attention_heads // config.num_key_value_heads  # The query heads that share a key.
        self._query_width = config.num_attention_heads * config.head_dim
        self._keys_and_values: list[str] = []
        self._graph = Graph()
        self._embeddings = self._graph.input("embeddings")
        self._cosines = self._graph.input("cosines")
        self._sines = self._graph.input("sines")
        self._mask = self._graph.input("mask")
        self._order = self._graph.input("order", whole_numbers=True)
        self._lengths = self._graph.input("lengths", whole_numbers=True)
        self._wanted = self._graph.input("wanted", whole_numbers=True)

    def build(self) -> bytes:
        graph = self._graph
        states = self._embeddings
        for index in range(self._config.num_hidden_layers):
            layer = f"{ROOT}.layers.{index}"
            states = graph.op("Add", states, self._attend(states, layer, index))
            if index == self._config.num_hidden_layers - 1:
                states = graph.op("Gather", states, self._wanted, axis=1)
            states = graph.op("Add", states, self._feed_forward(states, layer))
        head = "lm_head.weight" if "lm_head.weight" in self._weights else f"{ROOT}.embed_tokens.weight"
        logits = graph.linear(self._norm(states, f"{ROOT}.norm"), self._weights[head])
        for value in (logits, *self._keys_and_values):
            graph.output(value)
        return graph.serialise()

    def _attend(self, states: str, layer: str, index: int) -> str:
        """The cached keys and values are attended to apart from the new ones, since joining them would copy them."""
        graph = self._graph
        queries, keys, values = self._project(self._norm(states, f"{layer}.input_layernorm"), layer)
        self._keys_and_values += [keys, values]
        past_keys = graph.input(f"past{2 * index}")
        past_values = graph.input(f"past{2 * index + 1}")
        scale = self._head_size**-0.5
        scores = [graph.op("FusedMatMul", queries, part, transB=1, alpha=scale) for part in (past_keys, keys)]
        odds = graph.op("Softmax", graph.op("Add", graph.op("Concat", *scores, axis=-1), self._mask))
        past_odds, new_odds = graph.split(odds, self._lengths)
        mixed = graph.op("Add", graph.op("MatMul", past_odds, past_values), graph.op("MatMul", new_odds, values))
        return graph.linear(self._by_token(mixed), self._weights[f"{layer}.self_attn.o_proj.weight"])

    def _project(self, normed: str, layer: str) -> tuple[str, str, str]:
        """Queries, keys and values, by head."""
        graph = self._graph
        key_width = self._key_heads * self._head_size
        joined = graph.linear(normed, self._weights.joined(f"{layer}.self_attn.{{}}_proj.weight", "q", "k", "v"))
        queries_and_keys, values = graph.split(joined, np.array([self._query_width + key_width, key_width]))
        rotated = graph.op("RotaryEmbedding", queries_and_keys, self._order, self._cosines, self._sines)
        queries, keys = graph.split(rotated, np.array([self._query_width, key_width]))
        return self._by_head(queries, self._group), self._by_head(keys, 1), self._by_head(values, 1)

    def _by_head(self, value: str, heads: int) -> str:
        """To (key heads, tokens * heads, head size)."""
        value = self._graph.reshape(value, -1, self._key_heads, heads * self._head_size)
        value = self._graph.op("Transpose", value, perm=[1, 0, 2])
        return self._graph.reshape(value, self._key_heads, -1, self._head_size)

    def _by_token(self, value: str) -> str:
        """Back to (1, tokens, query width)."""
        value = self._graph.reshape(value, self._key_heads, -1, self._group * self._head_size)
        value = self._graph.op("Transpose", value, perm=[1, 0, 2])
        return self._graph.reshape(value, 1, -1, self._query_width)

    def _feed_forward(self, states: str, layer: str) -> str:
        graph = self._graph
        width = self._config.intermediate_size
        normed = self._norm(states, f"{layer}.post_attention_layernorm")
        wide = graph.linear(normed, self._weights.joined(f"{layer}.mlp.{{}}_proj.weight", "gate", "up"))
        gates, ups = graph.split(wide, np.array([width, width]))
        gated = graph.op("Mul", graph.op("QuickGelu", gates, alpha=1.0), ups)  # With that alpha, it is SiLU.
        return graph.linear(gated, self._weights[f"{layer}.mlp.down_proj.weight"])

    def _norm(self, value: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"]
        return self._graph.op("SimplifiedLayerNormalization", value, scale, epsilon=self._config.rms_norm_eps)


class Text:
    """The `PackedText` that runs the converted graph and keeps its cache."""

    def __init__(self, session: Any, config: Any) -> None:
        self._session = session
        self._config = config
        self._length = 0
        self._newest: np.ndarray | None = None  # It joins the cache only if another pass comes.
        self._rates = config.rope_parameters["rope_theta"] ** -(np.arange(0, config.head_dim, 2) / config.head_dim)
        cache_shape = 2 * config.num_hidden_layers, config.num_key_value_heads, 1, config.head_dim
        self._empty_cache = np.zeros(cache_shape, np.float32)
        self._cache = self._empty_cache

    def advance(self, embeddings: torch.Tensor, sees: torch.Tensor, wanted: list[int]) -> torch.Tensor:
        if self._newest is not None:
            self._cache_the_newest(self._newest)
        sees_old, sees_new = np.hsplit(sees.numpy(), [self._length])
        return self._feed(embeddings, self._cache, sees_old, sees_new, np.array(wanted))

    def _cache_the_newest(self, newest: np.ndarray) -> None:
        start = self._length - newest.shape[2]
        if self._length > self._cache.shape[2]:
            spare = np.zeros_like(self._empty_cache).repeat(_SPARE_PLACES, 2)
            self._cache = np.concatenate([self._cache[:, :, :start], newest, spare], 2)
        else:
            self._cache[:, :, start : self._length] = newest

    def _feed(
        self, embeddings: torch.Tensor, past: np.ndarray, sees_old: np.ndarray, sees_new: np.ndarray, wanted: np.ndarray
    ) -> torch.Tensor:
        count = len(sees_new)
        places = past.shape[2]
        sees = np.hstack([sees_old, np.zeros((count, places - sees_old.shape[1]), bool), sees_new])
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
        inputs |= {f"past{index}": part for index, part in enumerate(past)}
        logits, *keys_and_values = self._session.run(None, inputs)
        self._length += count
        self._newest = np.stack(keys_and_values)
        return torch.from_numpy(logits[0])
