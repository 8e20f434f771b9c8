"""Convolution and pooling."""

import functools
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from solver.models import geometry
from solver.models.graph import Graph, Node
from solver.models.operators.building import Builder, Operation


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


def _conv_transpose(graph: Graph, node: Node) -> Operation:
    """The whole result is made, and then cut or padded to onnxruntime's shape."""
    settings, sizes = node.attributes, graph.shapes[node.outputs[0]][2:]
    if not 1 <= len(sizes) <= 3:
        raise NotImplementedError(f"{len(sizes)} spatial axes")
    convolve = functools.partial(
        getattr(functional, f"conv_transpose{len(sizes)}d"),
        stride=settings.get("strides") or 1,
        dilation=settings.get("dilations") or 1,
        groups=settings.get("group", 1),
    )

    def apply(values: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
        whole = convolve(values, kernel)
        excess = np.subtract(whole.shape[2:], sizes)
        before = _cut_before(settings, excess)
        cut = functional.pad(whole, np.stack([-before, before - excess], axis=1)[::-1].ravel().tolist())
        return cut if bias is None else cut + bias.reshape(-1, *[1] * len(sizes))

    return apply


def _cut_before(settings: dict[str, Any], excess: np.ndarray) -> np.ndarray:
    mode = settings.get("auto_pad", "NOTSET")
    if not (mode.startswith("SAME") or settings.get("output_shape")):
        return np.array((settings.get("pads") or [0] * len(excess))[: len(excess)])
    total = np.maximum(excess + (settings.get("output_padding") or 0), 0)
    return total // 2 if mode == "SAME_UPPER" else total - total // 2


BUILDERS: dict[str, Builder] = {
    **dict.fromkeys(("AveragePool", "GlobalAveragePool"), _average_pool),
    **dict.fromkeys(("GlobalMaxPool", "MaxPool"), _max_pool),
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
}
