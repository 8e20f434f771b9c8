"""The set that a proof by steps must cover, from the threat and the case's original."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from solver.certificates.network import UNDERFLOW, Layer, Network, Uncheckable
from solver.certificates.regions import Ball, Box
from solver.threats import Threat
from solver.threats.ball import Ball as BallThreat
from solver.threats.blur import Blur
from solver.threats.norms import Norm


def covered(network: Network, threat: Threat, original: np.ndarray) -> tuple[Network, Box]:
    """A network and a region of its inputs that together give every output that the threat can cause."""
    if isinstance(threat, Blur):
        return _blurs(network, original.astype(np.float64), threat.size)
    if not isinstance(threat, BallThreat):
        raise Uncheckable("it is about a norm ball or a blur, and the threat is neither")
    lower, upper = (edge.ravel().astype(np.float64) for edge in threat.box(original))
    if threat.ball_norm is Norm.LINF:
        return network, Box(lower, upper)
    centre, radius = original.ravel().astype(np.float64), threat.covering_radius(original.size)
    return network, Ball(lower, upper, centre, int(threat.ball_norm.order), radius)


def _blurs(network: Network, image: np.ndarray, size: tuple[int, ...]) -> tuple[Network, Ball]:
    """The inputs are a kernel's weights, with the unshifted one left out: it is 1 less the sum of the others."""
    (height, width), (rows, columns) = size, image.shape[-2:]
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [((side - 1) // 2, side // 2) for side in size])
    seen = [padded[..., top : top + rows, left : left + columns] for top, left in np.ndindex(height, width)]
    changes = np.array([(shifted - image).ravel() for shifted in seen]).T
    upper = (np.arange(len(seen)) != (height - 1) // 2 * width + (width - 1) // 2) * 1.0
    *layers, output = (
        _behind(network, layer, image.ravel(), changes) for layer in (*network.layers, network.output)
    )
    behind = replace(network, inputs=len(seen), layers=tuple(layers), output=output)
    return behind, Ball(np.zeros(len(seen)), upper, np.zeros(len(seen)), 1, 1.0)


def _behind(network: Network, layer: Layer, image: np.ndarray, changes: np.ndarray) -> Layer:
    """The layer, with image + changes @ inputs in place of the pixels."""
    start, stop, moved = layer.reads.start, layer.reads.stop, changes.shape[1] - network.inputs
    # No blur makes a pixel larger than the original's largest, and the inputs sum to at most 1.
    largest = np.abs(image).max(initial=1.0)
    if start >= network.inputs:
        return replace(layer, reads=slice(start + moved, stop + moved), drift=layer.drift * largest)
    pixels, weights = slice(start, min(stop, network.inputs)), sparse.csr_array(layer.weights)
    on_pixels, on_relus = weights[:, : pixels.stop - start], weights[:, pixels.stop - start :]
    weights = sparse.hstack([sparse.csr_array(on_pixels @ changes[pixels]), on_relus], format="csr")
    drift = (layer.drift + network.rounding * layer.mass + UNDERFLOW) * largest
    return Layer(
        layer.units, slice(0, weights.shape[1]), weights, layer.bias + on_pixels @ image[pixels], drift
    )
