"""DINOv2 small as an 8-bit graph for the CPU. Its vectors are near enough to tell one view from another."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.models.runtime.conversion import Weights, session_for
from commentary_studio.models.runtime.onnx_graph import Graph, patches_of

PATCH = 14
_LAYERS = 12
_HEADS = 6
_EPSILON = 1e-6


class RoughDinov2:
    def __init__(self, folder: Path) -> None:
        weights = Weights(folder)
        self._positions = weights.stored("embeddings.position_embeddings")[0, 1:].float()
        self._places = lru_cache(maxsize=4)(self._interpolate)
        self._session = session_for(f"{weights_key(folder)}-dinov2", lambda: _convert(weights), lambda event: None)

    def embed(self, pixels: np.ndarray) -> np.ndarray:
        """`pixels` is normalised, (height, width, 3)."""
        places = self._places(pixels.shape[0] // PATCH, pixels.shape[1] // PATCH)
        vector = self._session.run(None, {"patches": patches_of(pixels, PATCH), "places": places})[0][0, 0]
        return np.asarray(vector / np.linalg.norm(vector))

    def _interpolate(self, rows: int, columns: int) -> np.ndarray:
        side = round(len(self._positions) ** 0.5)
        square = self._positions.T.reshape(1, -1, side, side)
        fitted = torch.nn.functional.interpolate(square, (rows, columns), mode="bicubic")
        return np.ascontiguousarray(fitted[0].flatten(1).T.numpy())


def _convert(weights: Weights) -> bytes:
    graph = Graph()

    def norm(value: str, name: str) -> str:
        return graph.op(
            "LayerNormalization", value, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=_EPSILON
        )

    def linear(value: str, name: str, gain: np.ndarray | None = None) -> str:
        weight = weights[f"{name}.weight"]
        bias = weights[f"{name}.bias"]
        if gain is None:
            return graph.linear(value, weight, bias)
        return graph.linear(value, weight * gain[:, None], bias * gain)

    kernel = weights["embeddings.patch_embeddings.projection.weight"]
    states = graph.op("MatMul", graph.input("patches"), kernel.reshape(len(kernel), -1).T)
    states = graph.op("Add", states, weights["embeddings.patch_embeddings.projection.bias"])
    summary = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
    states = graph.op("Concat", summary, graph.op("Add", states, graph.input("places")), axis=1)
    for index in range(_LAYERS):
        layer = f"encoder.layer.{index}"
        normed = norm(states, f"{layer}.norm1")
        parts = [linear(normed, f"{layer}.attention.attention.{part}") for part in ("query", "key", "value")]
        attended = graph.op("MultiHeadAttention", *parts, num_heads=_HEADS)
        change = linear(attended, f"{layer}.attention.output.dense", weights[f"{layer}.layer_scale1.lambda1"])
        states = graph.op("Add", states, change)
        wide = graph.op("FastGelu", linear(norm(states, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        states = graph.op("Add", states, linear(wide, f"{layer}.mlp.fc2", weights[f"{layer}.layer_scale2.lambda1"]))
    graph.output(norm(graph.op("Gather", states, np.array([0]), axis=1), "layernorm"))
    return graph.serialise()
