"""ONNX operators as affine forms and ReLUs. A variant that is not covered raises NotImplementedError.

Certificates name units by their numbers, so the order in which ReLUs are made here is part of the format.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from solver.certificates.forms import Form, combine, constant, joined, values, weighted
from solver.certificates.network import Layer
from solver.models import geometry
from solver.models.graph import Graph, Node

RESHAPES = ("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
_NO_LIMIT = float(np.finfo(np.float32).max)  # how exporters write the missing side of a Clip


class Reader:
    """The tensors and the layers that have been read so far."""

    def __init__(self, graph: Graph, inputs: int, fed: Form) -> None:
        self.graph, self.inputs, self.units = graph, inputs, 0
        self.tensors = {graph.input: fed}
        self.layers: list[Layer] = []

    def read(self, node: Node) -> None:
        if node.operator not in RULES or self.graph.dtypes.get(node.outputs[0]) not in ("float32", "float64"):
            raise NotImplementedError("it is not piecewise linear in real numbers")
        form = RULES[node.operator](self, node)
        self.tensors[node.outputs[0]] = form.at(form.places.reshape(self.graph.shapes[node.outputs[0]]))

    def tensor(self, name: str) -> Form:
        return self.tensors[name] if name in self.tensors else constant(self.fixed(name))

    def fixed(self, name: str) -> np.ndarray:
        if name not in self.graph.constants:
            raise NotImplementedError("it needs a constant, but reads something that depends on the input")
        return self.graph.constants[name].astype(np.float64)

    def relu(self, form: Form) -> Form:
        self.layers.append(form.as_layer(self.units))
        self.units += len(form.drift)
        return values(self.inputs + self.layers[-1].units.start, form.shape)

    def maximum(self, left: Form, right: Form) -> Form:
        return weighted((1, right), (1, self.relu(weighted((1, left), (-1, right)))))

    def minimum(self, left: Form, right: Form) -> Form:
        return weighted((1, right), (-1, self.relu(weighted((1, right), (-1, left)))))


def _first(reader: Reader, node: Node) -> Form:
    return reader.tensor(node.inputs[0])


def _operands(reader: Reader, node: Node) -> list[Form]:
    shape = reader.graph.shapes[node.outputs[0]]
    return [form.at(np.broadcast_to(form.places, shape)) for form in map(reader.tensor, node.inputs)]


def _reshape(reader: Reader, node: Node) -> Form:
    reader.graph.setting(node, "shape", 1)  # refuses a shape that depends on the input
    return _first(reader, node)


def _dropout(reader: Reader, node: Node) -> Form:
    geometry.require_inference(reader.graph, node)
    return _first(reader, node)


def _rearrange(reader: Reader, node: Node) -> Form:
    form, fill = _first(reader, node), constant(geometry.padding_value(reader.graph, node))
    return joined(form, fill).at(geometry.rearrange(reader.graph, node, form.places))


def _concat(reader: Reader, node: Node) -> Form:
    parts = [reader.tensor(name) for name in node.inputs]
    starts = np.cumsum([0, *(len(part.drift) for part in parts[:-1])])
    places = [part.places + start for part, start in zip(parts, starts, strict=True)]
    return joined(*parts).at(np.concatenate(places, node.attributes["axis"]))


def _multiply(reader: Reader, node: Node) -> Form:
    fixed, varying = node.inputs if node.inputs[0] in reader.graph.constants else node.inputs[::-1]
    return weighted((reader.fixed(fixed), reader.tensor(varying)))


def _matrix_product(reader: Reader, node: Node) -> Form:
    varies = int(node.inputs[0] in reader.graph.constants)
    form, fixed = reader.tensor(node.inputs[varies]), reader.fixed(node.inputs[1 - varies])
    left, right = (fixed, form.places) if varies else (form.places, fixed)
    left = np.atleast_2d(left.T if node.attributes.get("transA") else left)
    right = np.atleast_2d(right if node.attributes.get("transB") or right.ndim == 1 else right.mT)
    factors = left[..., :, None, :], right[..., None, :, :]
    product = combine(form, factors[varies], factors[1 - varies])
    added = [(node.attributes.get("beta", 1), reader.tensor(name)) for name in node.inputs[2:] if name]
    return weighted((node.attributes.get("alpha", 1), product), *added)


def _windows(reader: Reader, node: Node) -> np.ndarray:
    """[batch, channels, positions, kernel entries]: the place under each entry, or -1 for padding."""
    given, made = reader.graph.shapes[node.inputs[0]], reader.graph.shapes[node.outputs[0]]
    taps = geometry.window_taps(geometry.read_window(reader.graph, node), given[2:], made[2:])
    return np.where(taps < 0, -1, _first(reader, node).places.reshape(*given[:2], -1)[..., taps])


def _conv(reader: Reader, node: Node) -> Form:
    kernel, windows = reader.fixed(node.inputs[1]), _windows(reader, node)
    (batch, _, positions, entries), groups = windows.shape, node.attributes.get("group", 1)
    # Both become [batch, group, filter, position, channel and kernel entry].
    places = windows.reshape(batch, groups, -1, positions, entries).swapaxes(2, 3)
    places = places.reshape(batch, groups, 1, positions, -1)
    sums = combine(_first(reader, node), places, kernel.reshape(groups, -1, 1, kernel[0].size))
    biases = [constant(reader.fixed(name).reshape(groups, -1, 1)) for name in node.inputs[2:] if name]
    return weighted((1, sums), *((1, bias) for bias in biases))


def _average_pool(reader: Reader, node: Node) -> Form:
    weights = 1 / geometry.average_divisors(reader.graph, node)[:, None]
    return combine(_first(reader, node), _windows(reader, node), weights)


def _reduce(reader: Reader, node: Node) -> Form:
    form, axes = _first(reader, node), geometry.reduced_axes(reader.graph, node)
    count = math.prod(form.shape[axis] for axis in axes)
    places = np.moveaxis(form.places, axes, range(-len(axes), 0)).reshape(-1, count)
    return combine(form, places, 1 / count if node.operator == "ReduceMean" else 1)


def _max_pool(reader: Reader, node: Node) -> Form:
    """In each round, the first half of a window's entries meet the second half, and an odd one waits."""
    windows = _windows(reader, node)
    windows = np.where(windows < 0, windows.max(axis=-1, keepdims=True), windows)  # padding never wins
    if (windows < 0).any():
        raise NotImplementedError("a window holds nothing but padding")
    players = _first(reader, node).at(windows.reshape(-1, windows.shape[-1]).T)
    while half := players.shape[0] // 2:
        left, right, waiting = map(players.at, np.split(players.places, [half, 2 * half]))
        winners = joined(reader.maximum(left, right), waiting)
        players = winners.at(winners.places.reshape(-1, players.shape[1]))
    return players


def _batch_norm(reader: Reader, node: Node) -> Form:
    geometry.require_inference(reader.graph, node)
    form, epsilon = _first(reader, node), node.attributes.get("epsilon", float(np.float32(1e-5)))
    by_channel = (-1, *[1] * (len(form.shape) - 2))
    scale, bias, mean, variance = (reader.fixed(name).reshape(by_channel) for name in node.inputs[1:])
    factor = scale / np.sqrt(variance + epsilon)
    return weighted((factor, form), (-factor, constant(mean)), (1, constant(bias)))


def _leaky_relu(reader: Reader, node: Node) -> Form:
    form, alpha = _first(reader, node), node.attributes.get("alpha", float(np.float32(0.01)))
    slope = reader.fixed(node.inputs[1]) if node.operator == "PRelu" else alpha
    return weighted((slope, form), (1 - slope, reader.relu(form)))


def _clip(reader: Reader, node: Node) -> Form:
    low = np.asarray(reader.graph.setting(node, "min", 1, -math.inf)).item()
    high = np.asarray(reader.graph.setting(node, "max", 2, math.inf)).item()
    form = _first(reader, node)
    form = form if low <= -_NO_LIMIT else reader.maximum(form, constant(low))
    return form if high >= _NO_LIMIT else reader.minimum(form, constant(high))


def _sum(reader: Reader, node: Node) -> Form:
    return weighted(*((1, form) for form in _operands(reader, node)))


RULES: dict[str, Callable[[Reader, Node], Form]] = {
    **dict.fromkeys(RESHAPES, _reshape),
    **dict.fromkeys(("Gather", "Pad", "Slice", "Transpose"), _rearrange),
    **dict.fromkeys(("Add", "Sum"), _sum),
    **dict.fromkeys(("Gemm", "MatMul"), _matrix_product),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool"), _average_pool),
    **dict.fromkeys(("GlobalMaxPool", "MaxPool"), _max_pool),
    **dict.fromkeys(("LeakyRelu", "PRelu"), _leaky_relu),
    **dict.fromkeys(("ReduceMean", "ReduceSum"), _reduce),
    "BatchNormalization": _batch_norm,
    "Cast": _first,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": _conv,
    "Div": lambda reader, node: weighted((1 / reader.fixed(node.inputs[1]), _first(reader, node))),
    "Dropout": _dropout,
    "Max": lambda reader, node: functools.reduce(reader.maximum, _operands(reader, node)),
    "Min": lambda reader, node: functools.reduce(reader.minimum, _operands(reader, node)),
    "Mul": _multiply,
    "Neg": lambda reader, node: weighted((-1, _first(reader, node))),
    "Relu": lambda reader, node: reader.relu(_first(reader, node)),
    "Sub": lambda reader, node: weighted(*zip((1, -1), _operands(reader, node), strict=True)),
}
