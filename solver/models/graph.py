"""An ONNX graph for one example, with every shape known and its constant subgraphs folded.

The twin and the verifier both start from this, so neither has to infer shapes or evaluate constants.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from solver.models.branches import take_branches
from solver.models.protos import attributes_of, operator_of, opset_of
from solver.models.runtime import open_session
from solver.models.signature import Feed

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
    copies: int = 1
    """The size of a fixed batch. The example fills all of it, and the first row of the output is its answer."""

    @property
    def obstacle_to_proof(self) -> str:
        """What happens to an example before the first node, if that is more than a change of layout."""
        if self.dtypes[self.input] not in (np.float32, np.float64):
            return f"its input is rounded to {self.dtypes[self.input]}"
        return f"it takes a fixed batch of {self.copies}" if self.copies > 1 else ""

    def setting(self, node: Node, attribute: str, position: int, default: Any = None) -> Any:
        """A parameter that older opsets give as an attribute and newer ones as a constant input."""
        name = node.inputs[position] if position < len(node.inputs) else ""
        if not name:
            return node.attributes.get(attribute, default)
        if name not in self.constants:
            raise NotImplementedError(f"its {attribute} depends on the input")
        return self.constants[name]


def read_graph(proto: onnx.ModelProto, feed: Feed, copies: int) -> Graph:
    """Nodes that feed only a `Shape` are kept, so a data-dependent shape is refused rather than frozen."""
    graph = _read(proto, feed, copies)
    while any(node.operator == "If" and node.inputs[0] in graph.constants for node in graph.nodes):
        take_branches(proto.graph, graph.constants)
        graph = _read(proto, feed, copies)
    return graph


def _read(proto: onnx.ModelProto, feed: Feed, copies: int) -> Graph:
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in proto.graph.initializer}
    values = stored | _trace(proto, feed)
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
        input=feed.name,
        output=proto.graph.output[0].name,
        opset=opset_of(proto),
        copies=copies,
    )


def _trace(proto: onnx.ModelProto, feed: Feed) -> dict[str, np.ndarray]:
    """Every intermediate tensor on a blank example, so that constants are onnxruntime's own values."""
    names = [name for node in proto.graph.node for name in node.output if name]
    exposed = {output.name for output in proto.graph.output}
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in exposed)
    blank = {feed.name: np.zeros(feed.shape, feed.dtype)}
    results = open_session(proto.SerializeToString(), optimise=False).run(names, blank) if names else []
    traced = zip(names, results, strict=True)
    return blank | {name: value for name, value in traced if isinstance(value, np.ndarray)}


def _is_constant(node: Node, fixed: set[str]) -> bool:
    if node.operator in _NEVER_CONSTANT or "." in node.operator:
        return False
    return node.operator in _SHAPE_READERS or all(name in fixed for name in node.inputs if name)


def _read_node(node: onnx.NodeProto) -> Node:
    return Node(operator_of(node), tuple(node.input), tuple(node.output), attributes_of(node))
