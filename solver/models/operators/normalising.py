"""Reductions, and the normalisations that are built on them."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from solver.models import geometry
from solver.models.graph import Graph, Node
from solver.models.operators.building import Builder, Operation
from solver.models.protos import ML

_TINY = 1e-30


def _reduce(reduction: Operation) -> Builder:
    def build(graph: Graph, node: Node) -> Operation:
        axes, shape = geometry.reduced_axes(graph, node), graph.shapes[node.outputs[0]]
        return lambda values, *_: reduction(values, axes).reshape(shape)

    return build


def _batch_norm(graph: Graph, node: Node) -> Operation:
    geometry.require_inference(graph, node)
    epsilon = node.attributes.get("epsilon", 1e-5)
    along_channels = (-1,) + (1,) * (len(graph.shapes[node.inputs[0]]) - 2)

    def batch_norm(values: Tensor, *statistics: Tensor) -> Tensor:
        scale, bias, mean, variance = (statistic.reshape(along_channels) for statistic in statistics)
        return (values - mean) * (scale / torch.sqrt(variance + epsilon)) + bias

    return batch_norm


def _layer_norm(graph: Graph, node: Node) -> Operation:
    shape = graph.shapes[node.inputs[0]][node.attributes.get("axis", -1) :]
    epsilon = node.attributes.get("epsilon", 1e-5)

    def layer_norm(values: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
        scaled = functional.layer_norm(values, shape, eps=epsilon) * scale
        return scaled if bias is None else scaled + bias

    return layer_norm


def _softmax(normalise: Operation) -> Builder:
    def build(graph: Graph, node: Node) -> Operation:
        if graph.opset >= 13:
            return lambda values: normalise(values, node.attributes.get("axis", -1))
        # Before opset 13, all axes from the given one onwards are normalised together.
        axis = node.attributes.get("axis", 1)
        return lambda values: normalise(values.flatten(axis), -1).reshape(values.shape)

    return build


def _rms_norm(graph: Graph, node: Node) -> Operation:
    shape = graph.shapes[node.inputs[0]][node.attributes.get("axis", -1) :]
    axes, epsilon = tuple(range(-len(shape), 0)), node.attributes.get("epsilon", 1e-5)
    return lambda values, scale: values * scale * (values.square().mean(axes, keepdim=True) + epsilon).rsqrt()


def _group_norm(graph: Graph, node: Node) -> Operation:
    """An instance norm has a group for each channel. Opset 18 has a scale for each group, not each channel."""
    shape, epsilon = graph.shapes[node.inputs[0]], node.attributes.get("epsilon", 1e-5)
    groups = node.attributes.get("num_groups", shape[1])

    def group_norm(values: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        grouped = values.reshape(shape[0], groups, -1)
        standard = functional.layer_norm(grouped, grouped.shape[-1:], eps=epsilon).reshape(
            shape[0], len(scale), -1
        )
        return (standard * scale[:, None] + bias[:, None]).reshape(shape)

    return group_norm


def _local_response(graph: Graph, node: Node) -> Operation:
    settings, size = node.attributes, node.attributes["size"]
    channels = np.arange(graph.shapes[node.inputs[0]][1])
    offsets = channels[:, None] - channels
    near = (
        torch.tensor((offsets >= -((size - 1) // 2)) & (offsets <= size // 2))
        * settings.get("alpha", 1e-4)
        / size
    )

    def local_response(values: Tensor) -> Tensor:
        sums = (values.square().movedim(1, -1) @ near.to(values.device)).movedim(-1, 1)
        return values / (settings.get("bias", 1.0) + sums) ** settings.get("beta", 0.75)

    return local_response


def _unit_length(values: Tensor, order: float, axis: int) -> Tensor:
    return values / torch.linalg.vector_norm(values, order, axis, keepdim=True).clamp(min=_TINY)


def _lp_normalization(graph: Graph, node: Node) -> Operation:
    return lambda values: _unit_length(values, node.attributes.get("p", 2), node.attributes.get("axis", -1))


def _normalizer(graph: Graph, node: Node) -> Operation:
    order = {"L1": 1, "L2": 2}.get(node.attributes.get("norm", "MAX"), math.inf)
    return lambda values: _unit_length(values, order, -1)


def _running_sum(graph: Graph, node: Node) -> Operation:
    if node.attributes.get("exclusive") or node.attributes.get("reverse"):
        raise NotImplementedError("an exclusive or reversed sum")
    axis = graph.setting(node, "axis", 1).item()
    return lambda values, _: values.cumsum(axis)


BUILDERS: dict[str, Builder] = {
    **dict.fromkeys(("GroupNormalization", "InstanceNormalization"), _group_norm),
    "BatchNormalization": _batch_norm,
    "CumSum": _running_sum,
    "LayerNormalization": _layer_norm,
    "LogSoftmax": _softmax(torch.log_softmax),
    "LpNormalization": _lp_normalization,
    "LRN": _local_response,
    "ReduceL1": _reduce(lambda values, axes: values.abs().sum(axes)),
    "ReduceL2": _reduce(lambda values, axes: torch.linalg.vector_norm(values, 2, axes)),
    "ReduceLogSumExp": _reduce(torch.logsumexp),
    "ReduceMax": _reduce(torch.amax),
    "ReduceMean": _reduce(torch.mean),
    "ReduceMin": _reduce(torch.amin),
    "ReduceSum": _reduce(torch.sum),
    "ReduceSumSquare": _reduce(lambda values, axes: values.square().sum(axes)),
    "RMSNormalization": _rms_norm,
    "Softmax": _softmax(torch.softmax),
    ML + "Normalizer": _normalizer,
}
