"""An ONNX graph for one example, with every shape known and its constant subgraphs folded.

The twin and the verifier both start from this, so neither has to infer shapes or evaluate constants.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from solver.models.errors import UnsupportedOperator, first_line
from solver.models.runtime import open_session
from solver.models.signature import Signature

_STANDARD_DOMAINS = ("", "ai.onnx")
_SHAPE_READERS = {"Shape", "Size"}
# These can vary although their listed inputs do not: they draw at random, or reach into the outer graph.
_NEVER_CONSTANT = {
    *("Bernoulli", "Dropout", "Multinomial", "If", "Loop", "Scan", "SequenceMap"),
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
}


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[str, ...]  # an omitted optional input is ""
    outputs: tuple[str, ...]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]  # those that depend on the input's values, in running order
    constants: dict[str, np.ndarray]
    shapes: dict[str, tuple[int, ...]]
    dtypes: dict[str, np.dtype]
    input: str
    output: str
    opset: int

    def setting(self, node: Node, attribute: str, position: int, default: Any = None) -> Any:
        """A parameter that older opsets give as an attribute and newer ones as a constant input."""
        name = node.inputs[position] if position < len(node.inputs) else ""
        if not name:
            return node.attributes.get(attribute, default)
        if name not in self.constants:
            raise NotImplementedError(f"its {attribute} depends on the input")
        return self.constants[name]


def read_graph(content: bytes, signature: Signature) -> Graph:
    """Nodes that feed only a `Shape` are kept, so a data-dependent shape is refused rather than frozen."""
    proto = onnx.load_model_from_string(content)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in proto.graph.initializer}
    values = stored | _trace(proto, signature)
    fixed, nodes = set(stored), []
    for node in map(_read_node, proto.graph.node):
        if _is_constant(node, fixed):
            fixed.update(node.outputs)
        else:
            nodes.append(node)
    return Graph(
        nodes=tuple(nodes),
        constants={name: value for name, value in values.items() if name in fixed},
        shapes={name: value.shape for name, value in values.items()},
        dtypes={name: value.dtype for name, value in values.items()},
        input=signature.input_name,
        output=signature.output_name,
        opset=max(
            (entry.version for entry in proto.opset_import if entry.domain in _STANDARD_DOMAINS), default=0
        ),
    )


def _trace(proto: onnx.ModelProto, signature: Signature) -> dict[str, np.ndarray]:
    """Every intermediate tensor on a blank example, so that constants are onnxruntime's own values."""
    names = [name for node in proto.graph.node for name in node.output if name]
    exposed = {output.name for output in proto.graph.output}
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in exposed)
    feed = {signature.input_name: np.zeros(signature.feed_shape, signature.dtype)}
    try:
        results = open_session(proto.SerializeToString(), optimise=False).run(names, feed) if names else []
    except Exception as error:  # onnxruntime's errors share no base class
        raise UnsupportedOperator(f"The model's graph cannot be traced: {first_line(error)}.") from error
    traced = zip(names, results, strict=True)
    return feed | {name: value for name, value in traced if isinstance(value, np.ndarray)}


def _is_constant(node: Node, fixed: set[str]) -> bool:
    if node.operator in _NEVER_CONSTANT or "." in node.operator:
        return False
    return node.operator in _SHAPE_READERS or all(name in fixed for name in node.inputs if name)


def _read_node(node: onnx.NodeProto) -> Node:
    operator = node.op_type if node.domain in _STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"
    attributes = {attribute.name: _read_attribute(attribute) for attribute in node.attribute}
    return Node(operator, tuple(node.input), tuple(node.output), attributes)


def _read_attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value
