"""The layers of a BERT or RoBERTa encoder as an ONNX graph with int8 weights.

Activations are quantised with one scale for each token, where ONNX Runtime's own dynamic quantisation takes one for
the whole batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

# Processors without VNNI add pairs of products in 16 bits, which weights up to 127 would overflow.
_WEIGHT_LIMIT = 63
_CONTRIB = "com.microsoft"

Weights = Callable[[str], tuple[np.ndarray, np.ndarray]]
"""From a layer's name to its weight and bias."""


class _Graph:
    """Collects ONNX nodes. An input is the name of an earlier output, or an array to keep as a constant."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        outputs = [f"{operator}_{len(self.nodes)}_{index}" for index in range(count)]
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def linear(self, states: str, weight: np.ndarray, bias: np.ndarray) -> str:
        tiny = np.float32(1e-12)
        unit = np.float32(1 / 127)
        zero = np.uint8(128)
        scales = np.maximum(np.abs(weight).max(axis=1), tiny) / _WEIGHT_LIMIT
        integers = np.rint(weight / scales[:, None]).astype(np.int8).T
        peaks = self.add("Max", self.add("ReduceMax", self.add("Abs", states), np.array([-1])), tiny)
        quantised = self.add("QuantizeLinear", self.add("Div", states, peaks), unit, zero)
        product = self.add("MatMulIntegerToFloat", quantised, integers, unit, scales, zero, domain=_CONTRIB)
        return self.add("Add", self.add("Mul", product, peaks), bias)

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def bert_graph(config: dict[str, Any], weights: Weights) -> bytes:
    """The model from `embedded` tokens to the last layer, both [sequences, tokens, width]."""
    graph = _Graph()

    def normalised(states: str, name: str) -> str:
        return graph.add("LayerNormalization", states, *weights(f"{name}.LayerNorm"), epsilon=config["layer_norm_eps"])

    def residual(states: str, update: str, name: str) -> str:
        return normalised(graph.add("Add", graph.linear(update, *weights(f"{name}.dense")), states), name)

    states = normalised("embedded", "embeddings")
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        projections = [weights(f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        joined = graph.linear(states, *map(np.concatenate, zip(*projections, strict=True)))
        parts = graph.add_with_outputs(3, "Split", joined, axis=2, num_outputs=3)
        attended = graph.add("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain=_CONTRIB)
        states = residual(states, attended, f"{layer}.attention.output")
        widened = graph.add("Gelu", graph.linear(states, *weights(f"{layer}.intermediate.dense")), domain=_CONTRIB)
        states = residual(states, widened, f"{layer}.output")

    shape = ["sequences", "tokens", config["hidden_size"]]
    given, returned = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in ("embedded", states))
    return helper.make_model(
        helper.make_graph(graph.nodes, "bert", given, returned, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=10,
    ).SerializeToString()
