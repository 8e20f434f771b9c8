"""Operators that move entries about."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from solver.models import geometry
from solver.models.graph import Graph, Node
from solver.models.operators.building import Builder, Operation, alone
from solver.models.protos import RESHAPES

_EXACT_COUNT = 2**24  # the whole numbers that float32 can tell apart


def _reshape(graph: Graph, node: Node) -> Operation:
    graph.setting(node, "shape", 1)  # refuses a shape that depends on the input
    shape = graph.shapes[node.outputs[0]]
    return lambda values, *_: values.reshape(shape)


def _expand(graph: Graph, node: Node) -> Operation:
    graph.setting(node, "shape", 1)  # refuses a shape that depends on the input
    shape = graph.shapes[node.outputs[0]]
    return lambda values, _: values.expand(shape)


def _transpose(graph: Graph, node: Node) -> Operation:
    axes = node.attributes.get("perm") or list(reversed(range(len(graph.shapes[node.inputs[0]]))))
    return lambda values: values.permute(axes)


def _rearrange(graph: Graph, node: Node) -> Operation:
    shape = graph.shapes[node.inputs[0]]
    indexes = torch.tensor(geometry.rearrange(graph, node, np.arange(math.prod(shape)).reshape(shape)).copy())
    fill = geometry.padding_value(graph, node)
    # The fill goes last, where the padding's index of -1 finds it.
    return lambda values, *_: functional.pad(values.reshape(-1), (0, 1), value=fill)[
        indexes.to(values.device)
    ]


def _concat(graph: Graph, node: Node) -> Operation:
    return lambda *parts: torch.cat(parts, node.attributes["axis"])


def _split(graph: Graph, node: Node) -> Operation:
    axis = node.attributes.get("axis", 0)
    sizes = [graph.shapes[name][axis] for name in node.outputs]
    return lambda values, *_: values.split(sizes, axis)


def _moving(*varying: int) -> Builder:
    """onnxruntime is run on numbered entries, which shows where each goes. One from nowhere is 0."""

    def build(graph: Graph, node: Node) -> Operation:
        shapes = [graph.shapes[node.inputs[position]] for position in varying]
        starts = np.cumsum([1, *map(math.prod, shapes)])
        if starts[-1] > _EXACT_COUNT or node.attributes.get("reduction", "none") != "none":
            raise NotImplementedError("it is too large, or adds entries up")
        numbered = np.split(np.arange(starts[-1], dtype=np.float32), starts[:-1])[1:]
        sources = torch.tensor(alone(graph, node, varying)(*map(np.reshape, numbered, shapes))).long()

        def move(*inputs: Tensor) -> Tensor:
            entries = torch.cat([inputs[position].reshape(-1) for position in varying])
            return functional.pad(entries, (1, 0))[sources.to(entries.device)]

        return move

    return build


def _resize(graph: Graph, node: Node) -> Operation:
    """Every mode is a matrix for each axis, whose columns are onnxruntime's results for single lines."""
    if node.attributes.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise NotImplementedError("tf_crop_and_resize")
    before, after, resize = graph.shapes[node.inputs[0]], graph.shapes[node.outputs[0]], alone(graph, node)
    changed = [axis for axis, size in enumerate(before) if size != after[axis]]
    matrices = {axis: _resizing_matrix(resize, before, axis) for axis in changed}

    def apply(values: Tensor, *_: Any) -> Tensor:
        for axis, matrix in matrices.items():
            values = (values.movedim(axis, -1) @ matrix.to(values.device)).movedim(-1, axis)
        return values

    return apply


def _resizing_matrix(resize: Callable[..., np.ndarray], shape: tuple[int, ...], axis: int) -> Tensor:
    """[before, after]"""
    positions = np.indices(shape, sparse=True)[axis]
    line = tuple(slice(None) if each == axis else 0 for each in range(len(shape)))
    lit = (np.broadcast_to(positions == at, shape).astype(np.float32, order="C") for at in range(shape[axis]))
    return torch.tensor(np.stack([resize(values)[line].copy() for values in lit]))


BUILDERS: dict[str, Builder] = {
    **dict.fromkeys(RESHAPES, _reshape),
    **dict.fromkeys(("Gather", "Pad", "Slice"), _rearrange),
    **dict.fromkeys(
        ("DepthToSpace", "GatherElements", "GatherND", "SpaceToDepth", "Tile", "Trilu"), _moving(0)
    ),
    **dict.fromkeys(("ScatterElements", "ScatterND"), _moving(0, 2)),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    "Concat": _concat,
    "Expand": _expand,
    "Split": _split,
    "Transpose": _transpose,
}
