"""DETR (Carion et al. 2020) as an ONNX graph.

transformers needs timm, and so torchvision, to load it, and ONNX Runtime's convolutions are quicker on a CPU.
"""

import numpy as np

from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.onnx_graph import Graph

STRIDE = 32
_WIDTH = 256
_HEADS = 8
_LAYERS = 6
_BLOCKS = 3, 4, 6, 3  # In each stage of ResNet-50.
_BACKBONE = "model.backbone.conv_encoder.model"


def convert(weights: Weights) -> bytes:
    """From `pixels` and their `places` to each query's class logits and box."""
    graph = Graph()
    states = _Backbone(graph, weights).run(graph.input("pixels", shape=[1, 3, "height", "width"]))
    for output in _Transformer(graph, weights).run(states, graph.input("places")):
        graph.output(output)
    return graph.serialise()


def places_for(width: int, height: int) -> np.ndarray:
    """The sine code of each cell of the backbone's last map, (1, cells, 256)."""
    rows = height // STRIDE
    columns = width // STRIDE
    periods = 10_000 ** (np.arange(_WIDTH // 4) / (_WIDTH // 4))

    def code(count: int) -> np.ndarray:
        angles = (np.arange(1, count + 1) / count * 2 * np.pi)[:, None] / periods
        return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(count, -1)

    cells = np.hstack([code(rows).repeat(columns, 0), np.tile(code(columns), (rows, 1))])
    return cells[None].astype(np.float32)


class _Backbone:
    def __init__(self, graph: Graph, weights: Weights) -> None:
        self._graph = graph
        self._weights = weights

    def run(self, pixels: str) -> str:
        graph = self._graph
        states = graph.op("Relu", self._convolve(pixels, "conv1", "bn1", stride=2))
        states = graph.op("MaxPool", states, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, count in enumerate(_BLOCKS, 1):
            for index in range(count):
                states = self._block(states, f"layer{stage}.{index}", stride=2 if stage > 1 and index == 0 else 1)
        projection = self._weights["model.input_projection.weight"], self._weights["model.input_projection.bias"]
        cells = graph.reshape(graph.op("Conv", states, *projection), 1, _WIDTH, -1)
        return graph.op("Transpose", cells, perm=[0, 2, 1])

    def _block(self, states: str, name: str, stride: int) -> str:
        graph = self._graph
        inner = graph.op("Relu", self._convolve(states, f"{name}.conv1", f"{name}.bn1"))
        inner = graph.op("Relu", self._convolve(inner, f"{name}.conv2", f"{name}.bn2", stride))
        inner = self._convolve(inner, f"{name}.conv3", f"{name}.bn3")
        if name.endswith(".0"):
            states = self._convolve(states, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return graph.op("Relu", graph.op("Add", inner, states))

    def _convolve(self, states: str, name: str, norm: str, stride: int = 1) -> str:
        """With its batch norm folded in."""
        kernel = self._weights[f"{_BACKBONE}.{name}.weight"]
        gain, shift, mean, variance = (
            self._weights[f"{_BACKBONE}.{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + 1e-5)
        folded = kernel * scale[:, None, None, None]
        pads = [kernel.shape[-1] // 2] * 4
        return self._graph.op("Conv", states, folded, shift - mean * scale, strides=[stride] * 2, pads=pads)


class _Transformer:
    def __init__(self, graph: Graph, weights: Weights) -> None:
        self._graph = graph
        self._weights = weights

    def run(self, cells: str, places: str) -> tuple[str, str]:
        graph = self._graph
        for layer in (f"model.encoder.layers.{index}" for index in range(_LAYERS)):
            placed = graph.op("Add", cells, places)
            cells = self._feed_forward(self._attend(cells, placed, placed, cells, f"{layer}.self_attn"), layer)
        placed = graph.op("Add", cells, places)
        queries = self._weights["model.query_position_embeddings.weight"][None]
        states = graph.op("Identity", np.zeros_like(queries))
        for layer in (f"model.decoder.layers.{index}" for index in range(_LAYERS)):
            asking = graph.op("Add", states, queries)
            states = self._attend(states, asking, asking, states, f"{layer}.self_attn")
            states = self._attend(states, graph.op("Add", states, queries), placed, cells, f"{layer}.encoder_attn")
            states = self._feed_forward(states, layer)
        states = self._norm(states, "model.decoder.layernorm")
        boxes = states
        for index in range(3):
            boxes = graph.op("Relu" if index < 2 else "Sigmoid", self._linear(boxes, f"bbox_predictor.layers.{index}"))
        return self._linear(states, "class_labels_classifier"), boxes

    def _attend(self, states: str, queries: str, keys: str, values: str, name: str) -> str:
        given = {"q": queries, "k": keys, "v": values}
        parts = [self._linear(value, f"{name}.{part}_proj") for part, value in given.items()]
        attended = self._linear(self._graph.op("MultiHeadAttention", *parts, num_heads=_HEADS), f"{name}.out_proj")
        return self._norm(self._graph.op("Add", states, attended), f"{name}_layer_norm")

    def _feed_forward(self, states: str, layer: str) -> str:
        wide = self._graph.op("Relu", self._linear(states, f"{layer}.fc1"))
        summed = self._graph.op("Add", states, self._linear(wide, f"{layer}.fc2"))
        return self._norm(summed, f"{layer}.final_layer_norm")

    def _linear(self, value: str, name: str) -> str:
        product = self._graph.op("MatMul", value, self._weights[f"{name}.weight"].T)
        return self._graph.op("Add", product, self._weights[f"{name}.bias"])

    def _norm(self, value: str, name: str) -> str:
        return self._graph.op(
            "LayerNormalization", value, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        )
