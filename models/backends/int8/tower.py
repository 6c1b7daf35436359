"""SmolVLM's vision tower, with its connector."""

from typing import Any

import numpy as np

from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.onnx_graph import BLOCK, Graph

LAYERS_BEFORE_MERGING, SHARE_KEPT = 2, 0.625


def patches_of(pixels: np.ndarray, size: int) -> np.ndarray:
    """From (height, width, 3) to (1, patches, 3 * size * size), in the order of a convolution's weights."""
    cells = pixels.reshape(len(pixels) // size, size, -1, size, 3).transpose(0, 2, 4, 1, 3)
    return np.ascontiguousarray(cells.reshape(1, -1, 3 * size * size), np.float32)


def fits(config: Any) -> bool:
    vision = config.vision_config
    is_whole = not (
        vision.hidden_size % BLOCK or vision.intermediate_size % BLOCK or vision.image_size % vision.patch_size
    )
    return is_whole and vision.hidden_act == "gelu_pytorch_tanh"


def convert(weights: Weights, config: Any) -> bytes:
    """From `patches` to the frame's tokens."""
    graph, vision, root = Graph(), config.vision_config, "model.vision_model"
    kernel = weights[f"{root}.embeddings.patch_embedding.weight"]
    offsets = (
        weights[f"{root}.embeddings.position_embedding.weight"] + weights[f"{root}.embeddings.patch_embedding.bias"]
    )
    states = graph.op("Add", graph.op("MatMul", graph.input("patches"), kernel.reshape(len(kernel), -1).T), offsets)

    def norm(value: str, name: str) -> str:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return graph.op("LayerNormalization", value, scale, shift, epsilon=vision.layer_norm_eps)

    def linear(value: str, name: str) -> str:
        return graph.linear(value, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def through(states: str, indices: range, *attention_bias: str) -> str:
        for layer in (f"{root}.encoder.layers.{index}" for index in indices):
            normed = norm(states, f"{layer}.layer_norm1")
            parts = [linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            attended = graph.op(
                "MultiHeadAttention", *parts, "", "", *attention_bias, num_heads=vision.num_attention_heads
            )
            states = graph.op("Add", states, linear(attended, f"{layer}.self_attn.out_proj"))
            wide = graph.op("FastGelu", linear(norm(states, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1"))
            states = graph.op("Add", states, linear(wide, f"{layer}.mlp.fc2"))
        return states

    # Much of a frame is sky, wall or floor. Patches that are alike go through the later layers as one, and each then
    # takes the change that its group underwent.
    states = through(states, range(LAYERS_BEFORE_MERGING))
    groups, means, attention_bias = _merge_alike(graph, states, vision.image_size // vision.patch_size)
    changed = through(means, range(LAYERS_BEFORE_MERGING, vision.num_hidden_layers), attention_bias)
    states = graph.op("Add", states, graph.op("Gather", graph.op("Sub", changed, means), groups, axis=1))

    # The connector makes one token of each square of patches.
    scale = config.scale_factor
    side, width = vision.image_size // vision.patch_size // scale, scale * vision.hidden_size
    squares = graph.reshape(norm(states, f"{root}.post_layernorm"), side, scale, side, width)
    squares = graph.reshape(graph.op("Transpose", squares, perm=[0, 2, 1, 3]), 1, side * side, -1)
    graph.output(graph.linear(squares, weights["model.connector.modality_projection.proj.weight"]))
    return graph.serialise()


def _merge_alike(graph: Graph, states: str, side: int) -> tuple[str, str, str]:
    """Each patch's group, the groups' means, and what makes attention count a group as its number of patches.

    One patch in four is an anchor, and those most like an anchor join it: bipartite matching, as in Token Merging
    (Bolya et al. 2023).
    """
    places, kept, zero = np.arange(side * side), round(side * side * SHARE_KEPT), np.array([0])
    is_anchor = (places // side % 2 == 0) & (places % side % 2 == 0)
    anchors, others = places[is_anchor], places[~is_anchor]
    flat = graph.reshape(states, len(places), -1)
    unit = graph.op("LpNormalization", graph.op("Sub", flat, graph.op("ReduceMean", flat, zero)))
    likeness = graph.op("FusedMatMul", graph.op("Gather", unit, others), graph.op("Gather", unit, anchors), transB=1)
    best = graph.op("ReduceMax", likeness, np.array([1]), keepdims=0)
    loners = graph.ops("TopK", 2, best, np.array([kept - len(anchors)]), largest=0)[1]
    of_others = graph.op(
        "ScatterElements", graph.op("ArgMax", likeness, axis=1, keepdims=0), loners, places[len(anchors) : kept]
    )
    in_order = np.argsort(np.concatenate([anchors, others]))
    groups = graph.op("Gather", graph.op("Concat", places[: len(anchors)], of_others, axis=0), in_order)
    members = graph.op("CastLike", graph.op("Equal", places[:kept, None], groups), flat)
    sizes = graph.op("ReduceSum", members, np.array([1]))
    means = graph.reshape(graph.op("Div", graph.op("MatMul", members, flat), sizes), 1, kept, -1)
    return groups, means, graph.op("Expand", graph.reshape(graph.op("Log", sizes), kept), np.array([1, 1, kept, kept]))
