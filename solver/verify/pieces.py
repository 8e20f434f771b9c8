"""A network as the affine map that it is while each ReLU keeps its side. Nothing here supports a proof."""

from collections.abc import Sequence

import numpy as np

from solver.verify.network import Affine, Network


def forward(
    network: Network, points: np.ndarray, pattern: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs of all the ReLUs [N, units] and the outputs [N, K], at flat `points` [N, inputs].

    With a `pattern` [1, units], the ReLUs that it marks pass their input and the others give 0, whatever its sign.
    """
    values, units = [points], [np.zeros((len(points), 0))]
    for layer, columns in zip(network.layers, network.layer_slices, strict=True):
        units.append(_apply(layer, values))
        values.append(units[-1] * (units[-1] > 0 if pattern is None else pattern[:, columns]))
    return np.hstack(units), _apply(network.output, values)


def gradients(
    network: Network, pattern: np.ndarray, on_outputs: np.ndarray, on_units: np.ndarray | None = None
) -> np.ndarray:
    """[N, inputs]: the gradient of `on_outputs` [N, K] @ outputs + `on_units` [N, units] @ units.

    `pattern` is [1 or N, units].
    """
    on_sources = [np.zeros((len(on_outputs), width)) for width in network.widths]
    _pass_back(network.output, on_outputs, on_sources)
    for depth, columns in reversed(list(enumerate(network.layer_slices))):
        on_layer = on_sources[depth + 1] * pattern[:, columns]
        on_layer = on_layer if on_units is None else on_layer + on_units[:, columns]
        _pass_back(network.layers[depth], on_layer, on_sources)
    return on_sources[0]


def _apply(affine: Affine, values: Sequence[np.ndarray]) -> np.ndarray:
    start = np.broadcast_to(affine.bias, (len(values[0]), len(affine)))
    return sum((product.forward(values[source]) for source, product in affine.products.items()), start)


def _pass_back(affine: Affine, coefficients: np.ndarray, on_sources: list[np.ndarray]) -> None:
    if coefficients.any():
        for source, product in affine.products.items():
            on_sources[source] += product.backward(coefficients)
