"""Running one of the studio's float graphs in PyTorch, since ONNX Runtime's usual package has no GPU support."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from commentary_studio.models.runtime.devices import upload


def _attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, num_heads: int) -> torch.Tensor:
    by_head = (own.unflatten(-1, (num_heads, -1)).transpose(1, 2) for own in (queries, keys, values))
    return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)


# Each takes a node's inputs and then its attributes.
_OPERATORS: dict[str, Callable[..., torch.Tensor]] = {
    "Add": torch.add,
    "Conv": lambda value, kernel, bias, strides=1, pads=(0, 0): torch.conv2d(value, kernel, bias, strides, pads[:2]),
    "Identity": lambda value: value,
    "LayerNormalization": lambda value, gain, shift: functional.layer_norm(value, gain.shape, gain, shift),
    "MatMul": torch.matmul,
    "MaxPool": lambda value, kernel_shape, strides, pads: functional.max_pool2d(value, kernel_shape, strides, pads[:2]),
    "MultiHeadAttention": _attend,
    "Relu": torch.relu,
    "Reshape": lambda value, shape: value.reshape(shape.tolist()),
    "Sigmoid": torch.sigmoid,
    "Transpose": lambda value, perm: value.permute(perm),
}


class TorchSession:
    """It is called as an `onnxruntime.InferenceSession` is."""

    def __init__(self, serialised: bytes, device: torch.device) -> None:
        import onnx

        graph = onnx.load_from_string(serialised).graph
        self._device = device
        self._constants = {
            own.name: torch.tensor(onnx.numpy_helper.to_array(own), device=device) for own in graph.initializer
        }
        self._nodes: list[tuple[str, list[str], dict[str, Any], str]] = []
        for node in graph.node:
            attributes = {own.name: onnx.helper.get_attribute_value(own) for own in node.attribute}
            self._nodes.append((node.op_type, list(node.input), attributes, node.output[0]))
        self._outputs = [own.name for own in graph.output]

    @torch.inference_mode()
    def run(self, outputs: None, given: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        values = self._constants | {name: upload(array, self._device) for name, array in given.items()}
        for kind, inputs, attributes, output in self._nodes:
            values[output] = _OPERATORS[kind](*(values[name] for name in inputs), **attributes)
        return [values[name].cpu().numpy() for name in self._outputs]
