"""SmolVLM's vision tower, with its connector."""

from typing import Any

import numpy as np

from commentary_studio.models.int8.conversion import Weights
from commentary_studio.models.int8.graph import BLOCK, Graph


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

    for layer in (f"{root}.encoder.layers.{index}" for index in range(vision.num_hidden_layers)):
        normed = norm(states, f"{layer}.layer_norm1")
        parts = [linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        attended = graph.op("MultiHeadAttention", *parts, num_heads=vision.num_attention_heads)
        states = graph.op("Add", states, linear(attended, f"{layer}.self_attn.out_proj"))
        wide = graph.op("FastGelu", linear(norm(states, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1"))
        states = graph.op("Add", states, linear(wide, f"{layer}.mlp.fc2"))

    # The connector makes one token of each square of patches.
    scale = config.scale_factor
    side, width = vision.image_size // vision.patch_size // scale, scale * vision.hidden_size
    squares = graph.reshape(norm(states, f"{root}.post_layernorm"), side, scale, side, width)
    squares = graph.reshape(graph.op("Transpose", squares, perm=[0, 2, 1, 3]), 1, side * side, -1)
    graph.output(graph.linear(squares, weights["model.connector.modality_projection.proj.weight"]))
    return graph.serialise()
