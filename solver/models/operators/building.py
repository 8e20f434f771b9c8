"""What the builders share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper

from solver.models.graph import Graph, Node
from solver.models.runtime import open_alone

Operation = Callable[..., Any]
Builder = Callable[[Graph, Node], Operation]


def plain(operation: Operation) -> Builder:
    return lambda graph, node: operation


def alone(graph: Graph, node: Node, varying: tuple[int, ...] = (0,)) -> Callable[..., np.ndarray]:
    """The node as onnxruntime runs it, on float32 arrays in place of the inputs at these positions."""
    names = [f"input {position}" if name else "" for position, name in enumerate(node.inputs)]
    given = {names[at]: np.zeros(graph.shapes[node.inputs[at]], np.float32) for at in varying}
    for position, name in enumerate(names):
        if name and position not in varying:
            given[name] = graph.setting(node, f"input {position + 1}", position)
    settings = {key: value for key, value in node.attributes.items() if value != []}
    session = open_alone(
        helper.make_node(node.operator, names, ["output"], **settings), given, {"": graph.opset}
    )
    return lambda *arrays: session.run(
        None, given | dict(zip((names[at] for at in varying), arrays, strict=True))
    )[0]
