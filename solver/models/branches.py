"""Removing each If whose condition is constant. PyTorch writes one where it squeezes an axis of unknown size."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import helper

from solver.models.protos import attributes_of, operator_of, parts


def take_branches(graph: onnx.GraphProto, constants: Mapping[str, np.ndarray]) -> None:
    taken = onnx.GraphProto()
    for node in graph.node:
        if operator_of(node) == "If" and node.input[0] in constants:
            branch = attributes_of(node)["then_branch" if constants[node.input[0]].item() else "else_branch"]
            _rename(branch, f"within {node.output[0]}: ")
            graph.initializer.extend(branch.initializer)
            taken.node.extend(branch.node)
            ends = zip(branch.output, node.output, strict=True)
            taken.node.extend(helper.make_node("Identity", [made.name], [name]) for made, name in ends)
        else:
            taken.node.append(node)
    graph.ClearField("node")
    graph.node.extend(taken.node)


def _rename(branch: onnx.GraphProto, prefix: str) -> None:
    """Two branches may use the same names for their own tensors."""
    own = {name for node in branch.node for name in node.output if name} | {
        each.name for each in branch.initializer
    }
    for node in parts(branch, onnx.NodeProto):
        for names in (node.input, node.output):
            names[:] = [prefix + name if name in own else name for name in names]
    for named in (*branch.initializer, *parts(branch, onnx.ValueInfoProto)):
        named.name = prefix + named.name if named.name in own else named.name
