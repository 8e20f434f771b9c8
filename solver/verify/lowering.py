"""Each verifiable ONNX operator as affine maps and ReLUs. An unsupported variant raises NotImplementedError."""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from solver.models import geometry
from solver.models.graph import Graph, Node
from solver.verify import folding
from solver.verify.network import Affine
from solver.verify.products import Matrix

_NO_LIMIT = float(np.finfo(np.float32).max)  # how exporters write the missing side of a Clip


class Lowering:
    """The layers made so far, and each of the graph's tensors as a flat affine map of their sources."""

    def __init__(self, graph: Graph, fed: Affine) -> None:
        self.graph = graph
        self.tensors = {graph.input: fed}
        self.layers: list[Affine] = []

    def tensor(self, name: str, shape: tuple[int, ...] | None = None) -> Affine:
        """The named tensor, broadcast to `shape` if one is given."""
        if name not in self.tensors and name not in self.graph.constants:
            raise NotImplementedError("it reads a secondary output of another operator")
        affine = self.tensors[name] if name in self.tensors else folding.constant(self.graph.constants[name])
        return affine if shape is None else affine.rows(np.broadcast_to(self.indexes(name), shape).ravel())

    def indexes(self, name: str) -> np.ndarray:
        shape = self.graph.shapes[name]
        return np.arange(math.prod(shape)).reshape(shape)

    def constant(self, name: str) -> np.ndarray:
        if name not in self.graph.constants:
            raise NotImplementedError("it is not linear, because a factor depends on the input")
        return self.graph.constants[name].astype(np.float64)

    def shape(self, node: Node) -> tuple[int, ...]:
        return self.graph.shapes[node.outputs[0]]

    def relu(self, affine: Affine) -> Affine:
        self.layers.append(affine)
        folding.require_room(sum(matrix.nnz for layer in self.layers for matrix in layer.weights.values()))
        return folding.source(len(self.layers), len(affine))

    def maximum(self, left: Affine, right: Affine) -> Affine:
        return folding.add(right, self.relu(folding.subtract(left, right)))

    def minimum(self, left: Affine, right: Affine) -> Affine:
        return folding.subtract(right, self.relu(folding.subtract(right, left)))


Rule = Callable[[Lowering, Node], Affine]


def _reshape(lowering: Lowering, node: Node) -> Affine:
    lowering.graph.setting(node, "shape", 1)  # refuses a shape that depends on the input
    return lowering.tensor(node.inputs[0])


def _cast(lowering: Lowering, node: Node) -> Affine:
    return lowering.tensor(node.inputs[0])


def _dropout(lowering: Lowering, node: Node) -> Affine:
    geometry.require_inference(lowering.graph, node)
    return lowering.tensor(node.inputs[0])


def _rearrange(lowering: Lowering, node: Node) -> Affine:
    indexes = geometry.rearrange(lowering.graph, node, lowering.indexes(node.inputs[0]))
    values = lowering.tensor(node.inputs[0])
    fill = folding.constant(np.array(geometry.padding_value(lowering.graph, node)))
    return folding.stack([values, fill]).rows(
        np.where(indexes == geometry.PADDING, len(values), indexes).ravel()
    )


def _concat(lowering: Lowering, node: Node) -> Affine:
    parts = [lowering.tensor(name) for name in node.inputs]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    indexes = [lowering.indexes(name) + start for name, start in zip(node.inputs, starts, strict=True)]
    return folding.stack(parts).rows(np.concatenate(indexes, node.attributes["axis"]).ravel())


def _operands(lowering: Lowering, node: Node) -> list[Affine]:
    return [lowering.tensor(name, lowering.shape(node)) for name in node.inputs]


def _factors(lowering: Lowering, node: Node) -> tuple[str, str]:
    """The two inputs of a product, with the varying one first."""
    first, second = node.inputs[:2]
    return (second, first) if first in lowering.graph.constants else (first, second)


def _multiply(lowering: Lowering, node: Node) -> Affine:
    varying, fixed = _factors(lowering, node)
    shape = lowering.shape(node)
    return folding.scale(np.broadcast_to(lowering.constant(fixed), shape), lowering.tensor(varying, shape))


def _divide(lowering: Lowering, node: Node) -> Affine:
    shape = lowering.shape(node)
    factors = np.broadcast_to(1 / lowering.constant(node.inputs[1]), shape)
    return folding.scale(factors, lowering.tensor(node.inputs[0], shape))


def _taps_matrix(taps: np.ndarray, weights: np.ndarray, width: int) -> Matrix:
    """The matrix whose row r has `weights[r, t]` in column `taps[r, t]`; padding is left out."""
    present = taps != geometry.PADDING
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    entries = np.broadcast_to(weights, taps.shape)[present]
    return sparse.csr_array((entries, taps[present], starts), shape=(len(taps), width))


def _matrix_product(lowering: Lowering, node: Node) -> Affine:
    varying, fixed = _factors(lowering, node)
    indexes, weights = lowering.indexes(varying), lowering.constant(fixed)
    left, right = (indexes, weights) if varying == node.inputs[0] else (weights, indexes)
    left = left.T if node.attributes.get("transA") else np.atleast_2d(left)
    right = right[:, None] if right.ndim == 1 else right
    right = right.T if node.attributes.get("transB") else right
    # Both become [..., rows, columns, inner], so that each output has its terms along the last axis.
    left, right = np.broadcast_arrays(left[..., :, None, :], right.swapaxes(-1, -2)[..., None, :, :])
    folding.require_room(left.size)
    taps, weights = (left, right) if varying == node.inputs[0] else (right, left)
    flat = (-1, taps.shape[-1])
    matrix = _taps_matrix(taps.reshape(flat), weights.reshape(flat), indexes.size)
    return folding.transform(matrix, lowering.tensor(varying))


def _gemm(lowering: Lowering, node: Node) -> Affine:
    product = folding.scale(node.attributes.get("alpha", 1.0), _matrix_product(lowering, node))
    if not any(node.inputs[2:]):
        return product
    bias = lowering.tensor(node.inputs[2], lowering.shape(node))
    return folding.add(product, folding.scale(node.attributes.get("beta", 1.0), bias))


def _channel_taps(lowering: Lowering, node: Node) -> np.ndarray:
    """[batch, channels, positions, kernel entries]: the flat input index under each tap, or PADDING."""
    shape = lowering.graph.shapes[node.inputs[0]]
    window = geometry.read_window(lowering.graph, node)
    folding.require_room(shape[0] * shape[1] * math.prod(lowering.shape(node)[2:]) * math.prod(window.kernel))
    taps = geometry.window_taps(window, shape[2:], lowering.shape(node)[2:])
    starts = np.arange(shape[0] * shape[1]).reshape(*shape[:2], 1, 1) * math.prod(shape[2:])
    return np.where(taps == geometry.PADDING, geometry.PADDING, starts + taps)


def _along_channels(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.shape != shape[1:2]:
        raise NotImplementedError("its parameters are not one for each channel")
    return np.broadcast_to(values.reshape(-1, *[1] * (len(shape) - 2)), shape)


def _conv(lowering: Lowering, node: Node) -> Affine:
    kernel, groups = lowering.constant(node.inputs[1]), node.attributes.get("group", 1)
    folding.require_room(math.prod(lowering.shape(node)) * kernel[0].size)
    taps = _channel_taps(lowering, node)
    batch, _, positions, entries = taps.shape
    # Both become [batch, group, filter, position, channel, kernel entry].
    taps, weights = np.broadcast_arrays(
        taps.reshape(batch, groups, 1, -1, positions, entries).swapaxes(3, 4),
        kernel.reshape(1, groups, len(kernel) // groups, 1, -1, entries),
    )
    values, flat = lowering.tensor(node.inputs[0]), (-1, kernel[0].size)
    result = folding.transform(_taps_matrix(taps.reshape(flat), weights.reshape(flat), len(values)), values)
    if not any(node.inputs[2:]):
        return result
    bias = _along_channels(lowering.constant(node.inputs[2]), lowering.shape(node))
    return folding.add(result, folding.constant(bias))


def _average_pool(lowering: Lowering, node: Node) -> Affine:
    taps, values = _channel_taps(lowering, node), lowering.tensor(node.inputs[0])
    weights = np.broadcast_to(1 / geometry.average_divisors(lowering.graph, node)[:, None], taps.shape)
    flat = (-1, taps.shape[-1])
    return folding.transform(_taps_matrix(taps.reshape(flat), weights.reshape(flat), len(values)), values)


def _reduce(lowering: Lowering, node: Node) -> Affine:
    axes, values = geometry.reduced_axes(lowering.graph, node), lowering.tensor(node.inputs[0])
    taps = np.moveaxis(lowering.indexes(node.inputs[0]), axes, range(-len(axes), 0))
    taps = taps.reshape(math.prod(lowering.shape(node)), -1)
    weight = 1 / taps.shape[1] if node.operator == "ReduceMean" else 1.0
    return folding.transform(_taps_matrix(taps, np.array(weight), len(values)), values)


def _max_pool(lowering: Lowering, node: Node) -> Affine:
    """A knock-out tournament in each window, with one ReLU layer for each round."""
    taps = _channel_taps(lowering, node)
    taps = taps.reshape(-1, taps.shape[-1])
    # Padding never wins, so an entry of the same window can stand in for it.
    taps = np.where(taps == geometry.PADDING, taps.max(axis=1, keepdims=True), taps)
    if (taps == geometry.PADDING).any():
        raise NotImplementedError("a window holds nothing but padding")
    players, windows = lowering.tensor(node.inputs[0]).rows(taps.T.ravel()), len(taps)
    while len(players) > windows:
        half = len(players) // windows // 2 * windows
        left, right, byes = map(players.rows, np.split(np.arange(len(players)), [half, 2 * half]))
        players = folding.stack([lowering.maximum(left, right), byes])
    return players


def _batch_norm(lowering: Lowering, node: Node) -> Affine:
    geometry.require_inference(lowering.graph, node)
    scale, bias, mean, variance = (
        _along_channels(lowering.constant(name), lowering.shape(node)) for name in node.inputs[1:]
    )
    epsilon = node.attributes.get("epsilon", float(np.float32(1e-5)))
    centred = folding.subtract(lowering.tensor(node.inputs[0]), folding.constant(mean))
    return folding.add(folding.scale(scale / np.sqrt(variance + epsilon), centred), folding.constant(bias))


def _leaky_relu(lowering: Lowering, node: Node) -> Affine:
    if node.operator == "PRelu":
        slope = np.broadcast_to(lowering.constant(node.inputs[1]), lowering.shape(node))
    else:
        slope = node.attributes.get("alpha", float(np.float32(0.01)))
    values = lowering.tensor(node.inputs[0])
    return folding.add(folding.scale(slope, values), folding.scale(1 - slope, lowering.relu(values)))


def _clip(lowering: Lowering, node: Node) -> Affine:
    low = np.asarray(lowering.graph.setting(node, "min", 1, -math.inf)).item()
    high = np.asarray(lowering.graph.setting(node, "max", 2, math.inf)).item()
    values = lowering.tensor(node.inputs[0])
    if not low <= -_NO_LIMIT:
        values = lowering.maximum(values, folding.constant(np.full(len(values), low)))
    if not high >= _NO_LIMIT:
        values = lowering.minimum(values, folding.constant(np.full(len(values), high)))
    return values


RULES: dict[str, Rule] = {
    **dict.fromkeys(("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"), _reshape),
    **dict.fromkeys(("Gather", "Pad", "Slice", "Transpose"), _rearrange),
    **dict.fromkeys(
        ("Add", "Sum"), lambda lowering, node: functools.reduce(folding.add, _operands(lowering, node))
    ),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool"), _average_pool),
    **dict.fromkeys(("GlobalMaxPool", "MaxPool"), _max_pool),
    **dict.fromkeys(("LeakyRelu", "PRelu"), _leaky_relu),
    **dict.fromkeys(("ReduceMean", "ReduceSum"), _reduce),
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": _conv,
    "Div": _divide,
    "Dropout": _dropout,
    "Gemm": _gemm,
    "MatMul": _matrix_product,
    "Max": lambda lowering, node: functools.reduce(lowering.maximum, _operands(lowering, node)),
    "Min": lambda lowering, node: functools.reduce(lowering.minimum, _operands(lowering, node)),
    "Mul": _multiply,
    "Neg": lambda lowering, node: folding.negate(lowering.tensor(node.inputs[0])),
    "Relu": lambda lowering, node: lowering.relu(lowering.tensor(node.inputs[0])),
    "Sub": lambda lowering, node: folding.subtract(*_operands(lowering, node)),
}
