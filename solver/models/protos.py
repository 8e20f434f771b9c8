"""Looking things up in an ONNX file's own structures."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

STANDARD_DOMAINS = ("", "ai.onnx")
RESHAPES = ("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
ML = "ai.onnx.ml."


def operator_of(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    values = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {
        name: value.decode(errors="replace") if isinstance(value, bytes) else value
        for name, value in values.items()
    }


def opset_of(proto: onnx.ModelProto) -> int:
    return max((entry.version for entry in proto.opset_import if entry.domain in STANDARD_DOMAINS), default=0)


def parts(message: Any, kind: type) -> Iterator[Any]:
    """Every part of this kind at any depth: attributes, subgraphs and functions hold tensors and nodes too."""
    if isinstance(message, kind):
        yield message
    if isinstance(message, onnx.TensorProto):
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from parts(child, kind)


def byte_count(shape: Collection[int], element_type: int) -> int:
    return math.prod(map(abs, shape)) * helper.tensor_dtype_to_np_dtype(element_type).itemsize


class Wiring:
    """Which node makes each tensor, and which tensors are stored."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.makers = {name: node for node in graph.node for name in node.output if name}
        self.stored = {tensor.name: tensor for tensor in graph.initializer} | {
            node.output[0]: attribute.t
            for node in graph.node
            for attribute in node.attribute
            if operator_of(node) == "Constant" and attribute.name == "value"
        }

    def constant(self, name: str) -> np.ndarray | None:
        return numpy_helper.to_array(self.stored[name]) if name in self.stored else None

    def origin(self, name: str, through: Collection[str] = RESHAPES) -> onnx.NodeProto:
        """The node behind a tensor, looking past those that are `through`. An empty node if there is none."""
        for _ in self.makers:  # a damaged graph can have a cycle
            if name not in self.makers or operator_of(self.makers[name]) not in through:
                break
            name = self.makers[name].input[0]
        return self.makers.get(name, onnx.NodeProto())

    def behind(self, name: str) -> set[str]:
        """The tensor and all that it is computed from."""
        found, waiting = set(), [name]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                if name in self.makers:
                    waiting += [
                        each for node in parts(self.makers[name], onnx.NodeProto) for each in node.input
                    ]
        return found - {""}
