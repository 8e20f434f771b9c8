from fractions import Fraction

import numpy as np
import pytest

from solver.models import load_model
from solver.verify import Box, Unverifiable, bound_margins, propagation, translate
from solver.verify.relaxation import adaptive, parallel
from tests.support.networks import (
    LAYER_KINDS,
    LAYER_SHAPE,
    GraphBuilder,
    dense_network,
    network_with,
    random_layers,
)

exact = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])


def boxes(radii, shape=LAYER_SHAPE, seed=0):
    centres = np.random.default_rng(seed).random((len(radii), *shape))
    radii = np.reshape(radii, (-1, *[1] * len(shape)))
    return Box(centres - radii, centres + radii)


def samples(box, count=300):
    """Corners and inner points of a single box."""
    shares = np.random.default_rng(0).random((count, *box.lower.shape[1:]))
    shares[::2] = shares[::2].round()
    return box.lower + shares * (box.upper - box.lower)


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_no_sampled_point_escapes_a_margin(kind):
    model = load_model(network_with(kind))
    box, labels = boxes([0, 0.003, 0.02, 0.1, 0.5]), np.array([0, 1, 2, 0, 1])
    margins = bound_margins(translate(model, LAYER_SHAPE), box, labels)
    for case, label in enumerate(labels):
        outputs = model.outputs(np.float32(samples(box[case : case + 1])))
        least = (outputs[:, [label]] - outputs).min(axis=0)
        least[label] = np.inf
        assert (margins[case] <= least + 1e-5).all()
        if case == 0:
            np.testing.assert_allclose(margins[case], least, atol=1e-4)


@pytest.mark.parametrize("relax", [parallel, adaptive])
@pytest.mark.parametrize("kind", ["strided conv", "residual", "max pool", "clip"])
def test_small_cones_and_blocks_give_the_same_sound_ranges(kind, relax, monkeypatch):
    network = translate(load_model(network_with(kind)), LAYER_SHAPE)
    inputs = boxes([0.01, 0.05, 0.3], (32,))
    whole = propagation.propagate(network, propagation.Bounds(inputs), relax)
    monkeypatch.setattr(propagation, "_CONE_COST", 1)
    monkeypatch.setattr(propagation, "_MEMORY_ENTRIES", 100)
    pieces = propagation.propagate(network, propagation.Bounds(inputs), relax)
    for case in range(3):
        values = [samples(inputs[case : case + 1])]
        for layer, *ranges in zip(network.layers, whole.layers, pieces.layers, strict=True):
            units = layer.evaluate(values)
            assert all(
                ((found.lower[case] <= units) & (units <= found.upper[case])).all() for found in ranges
            )
            values.append(np.maximum(units, 0))
    for first, second in zip(whole.layers, pieces.layers, strict=True):
        np.testing.assert_array_equal(first.unstable, second.unstable)


def test_a_bound_does_not_depend_on_the_rest_of_the_batch():
    network = translate(load_model(network_with("residual")), LAYER_SHAPE)
    box, labels = boxes([0.01, 0.05, 0.3, 0.02]), np.array([0, 1, 2, 1])
    alone = [bound_margins(network, box[case : case + 1], labels[case : case + 1])[0] for case in range(4)]
    np.testing.assert_allclose(bound_margins(network, box, labels), alone, atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_bounds_on_a_point_lie_below_its_exact_margin(seed):
    """With no width to the box, only the allowance for rounding separates the two."""
    rng = np.random.default_rng(seed)
    weights, biases = random_layers([6, 8, 8, 3], seed)
    weights = [np.float32(matrix * 10.0 ** rng.integers(-4, 5, matrix.shape)) for matrix in weights]
    scale, shift, point = rng.standard_normal((3, 6))
    network = translate(load_model(dense_network(weights, biases)), (6,), scale, shift)
    values = exact(point) * exact(scale) + exact(shift)
    for depth, (matrix, bias) in enumerate(zip(weights, biases, strict=True)):
        values = exact(matrix) @ (np.maximum(values, 0) if depth else values) + exact(bias)
    margins = bound_margins(network, Box(point[None], point[None]), np.array([0]))[0]
    assert (exact(margins[1:]) <= values[0] - values[1:]).all()


def test_cancellation_while_folding_cannot_fake_a_proof():
    """The margin is (1 - 2**60 + 2**60) * x + 1/2, which is -1/2 at x = -1; float64 folds it to 1/2."""
    graph = GraphBuilder((1,))
    spread = graph.node("MatMul", graph.input, [[1.0, -(2.0**60), 2.0**60]])
    for order in ([0, 1, 2], [2, 1, 0]):
        scores = graph.node("Gemm", graph.node("Gather", spread, order, axis=1), [[1.0, 0]] * 3, [0.5, 0])
        try:
            network = translate(load_model(graph.content(scores)), (1,))
        except Unverifiable:
            continue  # onnxruntime lost the term in another order
        assert bound_margins(network, Box(-np.ones((1, 1)), np.ones((1, 1))), np.array([0]))[0, 1] <= -0.5


def test_the_upper_line_clears_both_ends_exactly():
    rng = np.random.default_rng(0)
    lower, upper = 10.0 ** rng.uniform(-12, 12, (2, 1, 500)) * np.reshape([-1, 1], (2, 1, 1))
    chord = parallel(Box(lower, upper))
    assert (exact(chord.slope) * exact(lower) + exact(chord.gap) >= 0).all()
    assert (exact(chord.slope) * exact(upper) + exact(chord.gap) >= exact(upper)).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e308])
def test_a_box_that_overflows_proves_nothing_and_spares_the_rest(value):
    network = translate(load_model(network_with("dense")), LAYER_SHAPE)
    box, labels = boxes([0.01, 0.01]), np.array([0, 0])
    expected = bound_margins(network, box, labels)[1]
    box.upper[0, 0, 0, 0] = value
    margins = bound_margins(network, box, labels)
    assert (margins[0, 1:] < 0).all()
    np.testing.assert_allclose(margins[1], expected)


def test_a_single_output_is_never_certified_for_want_of_rivals():
    network = translate(load_model(dense_network([[[1.0]]], [[0.0]])).raw(), (1,))
    with pytest.raises(Unverifiable, match="single output"):
        bound_margins(network, boxes([0.1], (1,)), np.array([0]))


@pytest.mark.parametrize(("radius", "label"), [(-0.1, 0), (0.1, 3), (0.1, -1)])
def test_an_empty_box_or_an_unknown_label_is_refused(radius, label):
    network = translate(load_model(network_with("dense")), LAYER_SHAPE)
    with pytest.raises(ValueError):
        bound_margins(network, boxes([radius]), np.array([label]))
