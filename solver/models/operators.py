"""The ONNX operators that have a torch counterpart.

A builder reads a node's settings once and returns a function of the node's inputs, for one example.
An omitted input arrives as None. An unsupported variant raises NotImplementedError.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from solver.models import geometry
from solver.models.graph import Graph, Node

Operation = Callable[..., Any]
Builder = Callable[[Graph, Node], Operation]


def _plain(operation: Operation) -> Builder:
    return lambda graph, node: operation


def _variadic(operation: Operation) -> Builder:
    return _plain(lambda *terms: functools.reduce(operation, terms))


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


def _cast(graph: Graph, node: Node) -> Operation:
    if graph.dtypes[node.outputs[0]] not in (np.float32, np.float64):
        raise NotImplementedError(f"a cast to {graph.dtypes[node.outputs[0]]}")
    return lambda values, *_: values


def _dropout(graph: Graph, node: Node) -> Operation:
    geometry.require_inference(graph, node)
    return lambda values, *_: values


def _gemm(graph: Graph, node: Node) -> Operation:
    settings = node.attributes
    alpha, beta = settings.get("alpha", 1.0), settings.get("beta", 1.0)

    def gemm(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        product = (left.T if settings.get("transA") else left) @ (
            right.T if settings.get("transB") else right
        )
        product = product if alpha == 1 else alpha * product
        return product if bias is None else product + beta * bias

    return gemm


def _padded(window: geometry.Window, fill: float) -> Operation:
    sides = zip(window.before, window.after, window.overhang, strict=True)
    widths = [width for before, after, extra in reversed(list(sides)) for width in (before, after + extra)]
    return lambda values: functional.pad(values, widths, value=fill) if any(widths) else values


def _spatial(prefix: str, window: geometry.Window) -> Operation:
    if not 1 <= len(window.kernel) <= 3:
        raise NotImplementedError(f"{len(window.kernel)} spatial axes")
    return getattr(functional, f"{prefix}{len(window.kernel)}d")


def _conv(graph: Graph, node: Node) -> Operation:
    window = geometry.read_window(graph, node)
    convolve = functools.partial(
        _spatial("conv", window),
        stride=window.strides,
        dilation=window.dilations,
        groups=node.attributes.get("group", 1),
    )
    if window.before == window.after:
        return functools.partial(convolve, padding=window.before)
    pad = _padded(window, 0.0)
    return lambda values, *weights: convolve(pad(values), *weights)


def _max_pool(graph: Graph, node: Node) -> Operation:
    window = geometry.read_window(graph, node)
    pool, pad = _spatial("max_pool", window), _padded(window, -math.inf)
    return lambda values: pool(pad(values), window.kernel, window.strides, dilation=window.dilations)


def _average_pool(graph: Graph, node: Node) -> Operation:
    window = geometry.read_window(graph, node)
    if max(window.dilations) > 1:
        raise NotImplementedError("dilation")
    pool, pad = _spatial("avg_pool", window), _padded(window, 0.0)
    divisors = geometry.average_divisors(graph, node).reshape(graph.shapes[node.outputs[0]][2:])
    correction = torch.tensor(math.prod(window.kernel) / divisors, dtype=torch.float32)
    return lambda values: pool(pad(values), window.kernel, window.strides) * correction.to(values.device)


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


def _clip(graph: Graph, node: Node) -> Operation:
    low = np.asarray(graph.setting(node, "min", 1, -math.inf)).item()
    high = np.asarray(graph.setting(node, "max", 2, math.inf)).item()
    return lambda values, *_: values.clamp(low, high)


def _with_alpha(activation: Operation, default: float) -> Builder:
    return lambda graph, node: lambda values: activation(values, node.attributes.get("alpha", default))


def _hard_sigmoid(graph: Graph, node: Node) -> Operation:
    alpha, beta = node.attributes.get("alpha", 0.2), node.attributes.get("beta", 0.5)
    return lambda values: (alpha * values + beta).clamp(0, 1)


def _gelu(graph: Graph, node: Node) -> Operation:
    return functools.partial(functional.gelu, approximate=node.attributes.get("approximate", "none"))


BUILDERS: dict[str, Builder] = {
    **dict.fromkeys(("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"), _reshape),
    **dict.fromkeys(("Gather", "Pad", "Slice"), _rearrange),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool"), _average_pool),
    **dict.fromkeys(("GlobalMaxPool", "MaxPool"), _max_pool),
    **dict.fromkeys(("Cast", "CastLike"), _cast),
    "Abs": _plain(torch.abs),
    "Add": _plain(torch.add),
    "BatchNormalization": _batch_norm,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": _conv,
    "Div": _plain(torch.div),
    "Dropout": _dropout,
    "Elu": _with_alpha(functional.elu, 1.0),
    "Erf": _plain(torch.erf),
    "Exp": _plain(torch.exp),
    "Expand": _expand,
    "Gelu": _gelu,
    "Gemm": _gemm,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": _plain(functional.hardswish),
    "LayerNormalization": _layer_norm,
    "LeakyRelu": _with_alpha(functional.leaky_relu, 0.01),
    "Log": _plain(torch.log),
    "LogSoftmax": _softmax(torch.log_softmax),
    "MatMul": _plain(torch.matmul),
    "Max": _variadic(torch.maximum),
    "Min": _variadic(torch.minimum),
    "Mul": _plain(torch.mul),
    "Neg": _plain(torch.neg),
    "Pow": _plain(torch.pow),
    "PRelu": _plain(lambda values, slope: torch.where(values >= 0, values, slope * values)),
    "Reciprocal": _plain(torch.reciprocal),
    "ReduceMax": _reduce(torch.amax),
    "ReduceMean": _reduce(torch.mean),
    "ReduceSum": _reduce(torch.sum),
    "Relu": _plain(torch.relu),
    "Sigmoid": _plain(torch.sigmoid),
    "Softmax": _softmax(torch.softmax),
    "Softplus": _plain(functional.softplus),
    "Split": _split,
    "Sqrt": _plain(torch.sqrt),
    "Sub": _plain(torch.sub),
    "Sum": _variadic(torch.add),
    "Tanh": _plain(torch.tanh),
    "Transpose": _transpose,
}
