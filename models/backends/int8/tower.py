"""SmolVLM's vision tower, with its connector."""

from typing import Any

import numpy as np

from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.onnx_graph import BLOCK, Graph

_ROOT = "model.vision_model"
LAYERS_BEFORE_MERGING = 2
SHARE_KEPT = 0.625  # Of the patches. Merging more saves little time, and changes the model's answers much more.


def fits(config: Any) -> bool:
    vision = config.vision_config
    is_whole_blocks = vision.hidden_size % BLOCK == 0 and vision.intermediate_size % BLOCK == 0
    is_whole_patches = vision.image_size % vision.patch_size == 0
    return bool(is_whole_blocks and is_whole_patches and vision.hidden_act == "gelu_pytorch_tanh")


def convert(weights: Weights, config: Any) -> bytes:
    """The graph takes `patches` and gives the frame's tokens."""
    return _TowerBuilder(weights, config).build()


class _TowerBuilder:
    def __init__(self, weights: Weights, config: Any) -> None:
        self._weights = weights
        self._vision = config.vision_config
        self._scale = config.scale_factor
        self._side = self._vision.image_size // self._vision.patch_size  # In patches.
        self._graph = Graph()

    def build(self) -> bytes:
        graph = self._graph
        states = self._embed_patches()
        for index in range(LAYERS_BEFORE_MERGING):
            states = self._layer(states, index)
        # Much of a frame is sky, wall or floor. Patches that are alike go through the later layers as one, and each
        # then takes the change that its group underwent.
        groups, means, attention_bias = _merge_alike(graph, states, self._side)
        changed = means
        for index in range(LAYERS_BEFORE_MERGING, self._vision.num_hidden_layers):
            changed = self._layer(changed, index, attention_bias)
        states = graph.op("Add", states, graph.op("Gather", graph.op("Sub", changed, means), groups, axis=1))
        graph.output(self._connect(states))
        return graph.serialise()

    def _embed_patches(self) -> str:
        graph = self._graph
        kernel = self._weights[f"{_ROOT}.embeddings.patch_embedding.weight"]
        positions = self._weights[f"{_ROOT}.embeddings.position_embedding.weight"]
        bias = self._weights[f"{_ROOT}.embeddings.patch_embedding.bias"]
        projected = graph.op("MatMul", graph.input("patches"), kernel.reshape(len(kernel), -1).T)
        return graph.op("Add", projected, positions + bias)

    def _layer(self, states: str, index: int, *attention_bias: str) -> str:
        graph = self._graph
        layer = f"{_ROOT}.encoder.layers.{index}"
        normed = self._norm(states, f"{layer}.layer_norm1")
        parts = [self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        heads = self._vision.num_attention_heads
        attended = graph.op("MultiHeadAttention", *parts, "", "", *attention_bias, num_heads=heads)
        states = graph.op("Add", states, self._linear(attended, f"{layer}.self_attn.out_proj"))
        wide = graph.op("FastGelu", self._linear(self._norm(states, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1"))
        return graph.op("Add", states, self._linear(wide, f"{layer}.mlp.fc2"))

    def _connect(self, states: str) -> str:
        """The connector makes one token of each square of patches."""
        graph = self._graph
        side = self._side // self._scale
        width = self._scale * self._vision.hidden_size
        squares = graph.reshape(self._norm(states, f"{_ROOT}.post_layernorm"), side, self._scale, side, width)
        squares = graph.reshape(graph.op("Transpose", squares, perm=[0, 2, 1, 3]), 1, side * side, -1)
        return graph.linear(squares, self._weights["model.connector.modality_projection.proj.weight"])

    def _norm(self, value: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"]
        shift = self._weights[f"{name}.bias"]
        return self._graph.op("LayerNormalization", value, scale, shift, epsilon=self._vision.layer_norm_eps)

    def _linear(self, value: str, name: str) -> str:
        return self._graph.linear(value, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])


def _merge_alike(graph: Graph, states: str, side: int) -> tuple[str, str, str]:
    """Each patch's group, the groups' means, and what makes attention count a group as its number of patches.

    One patch in four is an anchor, and those most like an anchor join it: bipartite matching, as in Token Merging
    (Bolya et al. 2023).
    """
    places = np.arange(side * side)
    kept = round(side * side * SHARE_KEPT)
    is_anchor = (places // side % 2 == 0) & (places % side % 2 == 0)
    anchors = places[is_anchor]
    others = places[~is_anchor]
    flat = graph.reshape(states, len(places), -1)
    unit = graph.op("LpNormalization", graph.op("Sub", flat, graph.op("ReduceMean", flat, np.array([0]))))
    likeness = graph.op("FusedMatMul", graph.op("Gather", unit, others), graph.op("Gather", unit, anchors), transB=1)
    best = graph.op("ReduceMax", likeness, np.array([1]), keepdims=0)
    _, unmerged = graph.ops("TopK", 2, best, np.array([kept - len(anchors)]), largest=0)
    nearest_anchors = graph.op("ArgMax", likeness, axis=1, keepdims=0)
    groups_of_others = graph.op("ScatterElements", nearest_anchors, unmerged, places[len(anchors) : kept])
    in_order = np.argsort(np.concatenate([anchors, others]))
    groups = graph.op("Gather", graph.op("Concat", places[: len(anchors)], groups_of_others, axis=0), in_order)
    members = graph.op("CastLike", graph.op("Equal", places[:kept, None], groups), flat)
    sizes = graph.op("ReduceSum", members, np.array([1]))
    means = graph.reshape(graph.op("Div", graph.op("MatMul", members, flat), sizes), 1, kept, -1)
    return groups, means, graph.op("Expand", graph.reshape(graph.op("Log", sizes), kept), np.array([1, 1, kept, kept]))
