"""The float32 first pass, against answers in float64."""

import numpy as np
import pytest

from solver.models import load_model
from solver.verify import Bounds, Box, bound_margins, translate
from solver.verify.pieces import forward, gradients
from solver.verify.relaxation import parallel
from solver.verify.screening import can_screen, screen
from tests.support.networks import GraphBuilder, dense_network, random_layers

SHAPE = (1, 20, 20)
BOTH_SIDES = np.vstack([np.eye(3), -np.eye(3)])


def two_convolutions(seed):
    graph = GraphBuilder(SHAPE, seed)
    first = graph.relu(graph.conv(graph.input, 1, 3, 2, strides=[2, 2]))
    second = graph.relu(graph.conv(first, 3, 4, 2, strides=[2, 2]))
    scores = graph.dense(graph.relu(graph.dense(second, 100, 8)), 8, 3)
    return translate(load_model(graph.content(scores)), SHAPE)


@pytest.mark.parametrize("seed", range(10))
def test_rounding_never_lifts_a_bound_that_would_be_exact(seed):
    """Every ReLU stays on, so the network is linear and its least output is known."""
    weights, biases = random_layers([40, 30, 30, 3], seed)
    biases = [np.full(30, 1e2), np.full(30, 1e5), biases[2]]
    network = translate(load_model(dense_network(weights, biases)), (40,))
    slopes = BOTH_SIDES @ np.linalg.multi_dot([np.float64(matrix) for matrix in weights[::-1]])
    least = np.vecdot(network.evaluate(-np.sign(slopes)), BOTH_SIDES)
    bounds, lower = screen(network, Box(-np.ones((1, 40)), np.ones((1, 40))), BOTH_SIDES[None])
    assert all((layer.lower > 0).all() for layer in bounds.layers)
    assert (lower[0] <= least).all()
    np.testing.assert_allclose(lower[0], least, atol=1)


@pytest.mark.parametrize("seed", range(4))
def test_the_second_convolution_gets_the_ranges_of_a_dense_product(seed):
    network, centre = two_convolutions(seed), np.random.default_rng(seed).random(400)
    inputs, (first, second, _) = Box(centre[None] - 0.1, centre[None] + 0.1), network.layers
    assert network.footprints and can_screen(network, Bounds(inputs))
    bounds, _ = screen(network, inputs, BOTH_SIDES[None])
    lines = parallel(bounds.layers[0][0])
    through = second.weights[1].toarray() * lines.slope
    middle = through @ first.evaluate([centre[None]])[0] + second.weights[1] @ lines.gap / 2 + second.bias
    radius = 0.1 * np.abs(through @ first.weights[0]).sum(axis=1) + abs(second.weights[1]) @ lines.gap / 2
    spare = np.r_[middle - radius - bounds.layers[1].lower[0], bounds.layers[1].upper[0] - middle - radius]
    assert 0 <= spare.min() <= spare.max() < 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_no_corner_escapes_a_margin_whichever_pass_gave_it(seed):
    network, centre = two_convolutions(seed), np.random.default_rng(seed).random((1, *SHAPE))
    label, radii = network.evaluate(centre).argmax(), np.geomspace(1e-4, 0.3, 12).reshape(-1, 1, 1, 1)
    margins = bound_margins(network, Box(centre - radii, centre + radii), np.full(12, label))
    assert (margins[0] > 0).all() and (margins[-1] < 0).any()
    for rival in {0, 1, 2} - {label}:
        row = np.eye(3)[[label]] - np.eye(3)[rival]
        slope = gradients(network, forward(network, centre.reshape(1, -1))[0] > 0, row).reshape(SHAPE)
        assert (margins[:, rival] <= network.evaluate(centre - radii * np.sign(slope)) @ row[0]).all()
