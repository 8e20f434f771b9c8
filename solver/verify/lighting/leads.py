"""Linear bounds on a network over a batch of cells."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from scipy import sparse

from solver.verify.ball import Ball
from solver.verify.box import Box
from solver.verify.lighting.forms import Form
from solver.verify.lighting.zonotope import Zonotope
from solver.verify.network import Affine, Network
from solver.verify.propagation import Bounds, bound_rows, interval, refine
from solver.verify.relaxation import adaptive, parallel

_FORWARD_LAYERS = 2  # deeper than this, the slack grows too fast to do without back-substitution


def bound_leads(
    network: Network,
    pixels: Box,
    images: Zonotope,
    known: tuple[Box, ...],
    rows: np.ndarray,
    checkpoint: Callable[[], None],
) -> tuple[np.ndarray, tuple[Box, ...]]:
    """Lower bounds [N, rows] on `rows` [rows, outputs] over the images that lie in both sets, and the layers' ranges.

    Those are no looser than the ranges `known` for the same images.
    """
    # Propagation asks a ball only for `least`, `along` and its cases.
    bounds, forms = Bounds(pixels, ball=cast(Ball, images)), [images.form[:, images.tones]]
    for depth, layer in enumerate(network.layers):
        checkpoint()
        units = _through(layer, forms)
        ranges = interval(layer, bounds).intersect(units.range)
        bounds = bounds.then(ranges.intersect(known[depth]) if known else ranges)
        if depth >= _FORWARD_LAYERS or not all(map(sparse.issparse, layer.weights.values())):
            bounds = refine(network, bounds, parallel, depth, checkpoint)
        forms.append(units.rectified(bounds.layers[depth]))
    each = np.broadcast_to(rows, (len(pixels), *rows.shape))
    lower = np.maximum(*(bound_rows(network, bounds, each, relax) for relax in (parallel, adaptive)))
    return lower, bounds.layers


def _through(layer: Affine, sources: Sequence[Form]) -> Form:
    """The drift pays for rounding, as no source's parts add up to more than the reach."""
    reach = np.max([source.size.max(axis=1, initial=1.0) for source in sources], axis=0)
    cells, _, axes = sources[0].slopes.shape
    centre, slopes = np.tile(layer.bias, (cells, 1)), np.zeros((cells, len(layer), axes))
    slack = layer.drift * reach[:, None]
    for index, product in layer.products.items():
        centre += product.forward(sources[index].centre)
        slack += layer.absolute_products[index].forward(sources[index].slack)
        for axis in range(axes):
            slopes[..., axis] += product.forward(sources[index].slopes[..., axis])
    return Form(centre, slopes, slack)
