"""Writing an ONNX graph, with 8-bit matrices where they are wanted."""

from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

_RUNTIME_OPS = {
    "DynamicQuantizeMatMul",
    "FastGelu",
    "FusedMatMul",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
    "QuickGelu",
    "RotaryEmbedding",
}
OPSET = 20
_IR_VERSION = 9
BLOCK = 64  # Every matrix's input is a whole number of these.
_WEIGHT_RANGE = 63  # Without VNNI, AVX2 sums pairs of products in 16 bits, which the full range would overflow.
_ZERO_POINT = np.array(128, np.uint8)  # Activations from -1 to 1 are stored as bytes around this one.
_ACTIVATION_STEP = np.array(1 / 127, np.float32)
# A few activations are huge, and would leave no precision for the rest. This Hadamard matrix spreads each over its
# block. It is orthogonal, so applying it to the weights as well leaves the product as it was. ONNX Runtime's and
# PyTorch's own 8-bit conversions, which have no scale for each token, spoil SigLIP 2's vectors.
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * (BLOCK.bit_length() - 1))
_SPREAD = (_HADAMARD / BLOCK**0.5).astype(np.float32)

Value = str | np.ndarray


def patches_of(pixels: np.ndarray, size: int) -> np.ndarray:
    """From (height, width, 3) to (1, patches, 3 * size * size), in the order of a convolution's weights."""
    cells = pixels.reshape(len(pixels) // size, size, -1, size, 3).transpose(0, 2, 4, 1, 3)
    return np.ascontiguousarray(cells.reshape(1, -1, 3 * size * size), np.float32)


class Graph:
    def __init__(self) -> None:
        import onnx  # It takes a second, and a model that has been converted does without it.

        self._onnx = onnx
        self._helper = onnx.helper
        self._graph = self._helper.make_graph([], "int8", [], [])
        self._quantised: dict[str, tuple[str, str]] = {}

    def input(self, name: str, *, whole_numbers: bool = False, shape: list[int | str] | None = None) -> str:
        kind = self._onnx.TensorProto.INT64 if whole_numbers else self._onnx.TensorProto.FLOAT
        self._graph.input.append(self._helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, value: str) -> None:
        self._graph.output.append(self._helper.make_tensor_value_info(value, self._onnx.TensorProto.FLOAT, None))

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Value, **attributes: Any) -> list[str]:
        names = [f"{kind}{len(self._graph.node)}.{index}" for index in range(outputs)]
        domain = "com.microsoft" if kind in _RUNTIME_OPS else ""
        self._graph.node.append(
            self._helper.make_node(kind, list(map(self._name, inputs)), names, domain=domain, **attributes)
        )
        return names

    def split(self, value: str, sizes: Value) -> list[str]:
        return self.ops("Split", 2, value, sizes, axis=-1)

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape))

    def linear(self, value: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        """`value` is (1, tokens, in) and `weight` is (out, in). Each token and each output has its own scale."""
        if value not in self._quantised:
            self._quantised[value] = self._quantise(value, weight.shape[1])
        quantised, token_scales = self._quantised[value]
        weight = (weight.reshape(-1, BLOCK) @ _SPREAD).reshape(weight.shape)
        scales = np.abs(weight).max(1).clip(1e-12) / _WEIGHT_RANGE
        stored = np.rint(weight / scales[:, None]).astype(np.int8).T
        product = self.op("MatMulIntegerToFloat", quantised, stored, _ACTIVATION_STEP, scales, _ZERO_POINT)
        product = self.op("Mul", product, token_scales)
        return product if bias is None else self.op("Add", product, bias)

    def adopt(self, other: Any) -> None:
        """Takes in a graph that an exporter wrote, with 8 bits for each product by a matrix of weights."""
        weights = {own.name: own for own in other.initializer}
        self._graph.input.extend(other.input)
        self._graph.output.extend(other.output)
        for node in other.node:
            sizes = weights[node.input[1]].dims if node.op_type == "MatMul" and node.input[1] in weights else []
            if len(sizes) == 2 and sizes[0] % BLOCK == 0:
                product = self.linear(node.input[0], self._onnx.numpy_helper.to_array(weights[node.input[1]]).T)
                shape = self.op("Concat", self.op("Shape", node.input[0], end=-1), np.array([-1]), axis=0)
                node = self._helper.make_node("Reshape", [product, shape], node.output)
            elif node.op_type == "Gelu" and any(own.s == b"tanh" for own in node.attribute):
                node = self._helper.make_node("FastGelu", node.input, node.output, domain="com.microsoft")
            self._graph.node.append(node)
        used = {name for node in self._graph.node for name in node.input}
        self._graph.initializer.extend(own for name, own in weights.items() if name in used)

    def serialise(self) -> bytes:
        helper = self._helper
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString())

    def _quantise(self, value: str, width: int) -> tuple[str, str]:
        """The activations as bytes, and each token's scale."""
        spread = self.reshape(self.op("MatMul", self.reshape(value, -1, BLOCK), _SPREAD), 1, -1, width)
        largest = self.op("ReduceMax", self.op("Abs", spread), np.array([-1]))
        scales = self.op("Max", largest, np.array(1e-12, np.float32))
        quantised = self.op("QuantizeLinear", self.op("Div", spread, scales), _ACTIVATION_STEP, _ZERO_POINT)
        return quantised, scales

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"w{len(self._graph.initializer)}"
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(value, name))
        return name


def with_8_bit_matrices(exported: Path) -> bytes:
    """ONNX Runtime's own quantiser has one scale for all tokens, which leaves little of a vision transformer."""
    import onnx

    graph = Graph()
    graph.adopt(onnx.load(exported).graph)
    return graph.serialise()
