"""Operators that work on each entry by itself."""

import functools
import math

import numpy as np
import torch
from torch.nn import functional

from solver.models import geometry
from solver.models.graph import Graph, Node
from solver.models.operators.building import Builder, Operation, plain


def _variadic(operation: Operation) -> Builder:
    return plain(lambda *terms: functools.reduce(operation, terms))


def _dropout(graph: Graph, node: Node) -> Operation:
    geometry.require_inference(graph, node)
    return lambda values, *_: values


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


def _cast(graph: Graph, node: Node) -> Operation:
    dtype = graph.dtypes[node.outputs[0]]
    if dtype.kind not in "fb":
        raise NotImplementedError(f"a cast to {dtype}")
    return lambda values, *_: values.float() if dtype.kind == "f" else values != 0


def _selu(graph: Graph, node: Node) -> Operation:
    alpha, gamma = node.attributes.get("alpha", 1.6732632), node.attributes.get("gamma", 1.050701)
    return lambda values: gamma * functional.elu(values, alpha)


BUILDERS: dict[str, Builder] = {
    **dict.fromkeys(("Cast", "CastLike"), _cast),
    "Abs": plain(torch.abs),
    "Add": plain(torch.add),
    "And": plain(torch.logical_and),
    "Div": plain(torch.div),
    "Equal": plain(torch.eq),
    "Erf": plain(torch.erf),
    "Exp": plain(torch.exp),
    "Greater": plain(torch.gt),
    "GreaterOrEqual": plain(torch.ge),
    "HardSwish": plain(functional.hardswish),
    "IsNaN": plain(torch.isnan),
    "Less": plain(torch.lt),
    "LessOrEqual": plain(torch.le),
    "Log": plain(torch.log),
    "Mean": plain(lambda *terms: sum(terms) / len(terms)),
    "Mish": plain(functional.mish),
    "Mul": plain(torch.mul),
    "Neg": plain(torch.neg),
    "Not": plain(torch.logical_not),
    "Or": plain(torch.logical_or),
    "Pow": plain(torch.pow),
    "PRelu": plain(lambda values, slope: torch.where(values >= 0, values, slope * values)),
    "Reciprocal": plain(torch.reciprocal),
    "Relu": plain(torch.relu),
    "Sigmoid": plain(torch.sigmoid),
    "Softplus": plain(functional.softplus),
    "Softsign": plain(functional.softsign),
    "Sqrt": plain(torch.sqrt),
    "Sub": plain(torch.sub),
    "Tanh": plain(torch.tanh),
    "Where": plain(torch.where),
    "Celu": _with_alpha(functional.celu, 1.0),
    "Clip": _clip,
    "Dropout": _dropout,
    "Elu": _with_alpha(functional.elu, 1.0),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "LeakyRelu": _with_alpha(functional.leaky_relu, 0.01),
    "Max": _variadic(torch.maximum),
    "Min": _variadic(torch.minimum),
    "Selu": _selu,
    "Sum": _variadic(torch.add),
    "Swish": _with_alpha(lambda values, alpha: values * torch.sigmoid(alpha * values), 1.0),
    "ThresholdedRelu": _with_alpha(lambda values, alpha: values * (values > alpha), 1.0),
}
