import numpy as np
import pytest

from solver.models import load_model
from solver.verify import Box, Verdict, decide, overtaking, reduction, translate
from solver.verify.propagation import Bounds, propagate
from solver.verify.relaxation import adaptive
from solver.verify.sparse_reduction import reduce_sparsely
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, dense_network, network_with


@pytest.mark.parametrize("kind", LAYER_KINDS)
@pytest.mark.parametrize("radius", [0.0, 0.1])
def test_the_reduced_network_is_the_same_function_inside_the_box(kind, radius):
    network, rng = translate(load_model(network_with(kind)), LAYER_SHAPE), np.random.default_rng(0)
    centre = rng.random((1, network.widths[0]))
    bounds = propagate(network, Bounds(Box(centre - radius, centre + radius)), adaptive)
    reduced = reduce_sparsely(network, bounds, lambda: None).network
    points = centre + rng.uniform(-radius, radius, (100, centre.size))
    assert reduced.widths[1:] == [ranges.unstable.sum() for ranges in bounds.layers]
    np.testing.assert_allclose(reduced.evaluate(points), network.evaluate(points), atol=1e-10)


@pytest.mark.parametrize(("height", "verdict"), [(0.01, Verdict.PROVED), (-0.01, Verdict.WITNESS)])
def test_a_case_too_large_to_reduce_densely_goes_to_highs(monkeypatch, height, verdict):
    """Class 0 leads by `height` + the sum of |x|, over a box whose centre is not 0."""
    monkeypatch.setattr(reduction, "_MAX_ENTRIES", 0)
    weights = [np.vstack([np.eye(40), np.eye(40)]), [[2.0] * 40 + [-1.0] * 40, [0.0] * 80]]
    model = load_model(dense_network(weights, [[0] * 40 + [5] * 40, [200 + height, 0]]))
    decision = decide(
        translate(model, (40,)),
        Box(np.full((1, 40), -1.0), np.full((1, 40), 2.0)),
        overtaking(0, [1], 2),
        time_limit=60,
        accept=lambda point: model.outputs(np.float32(point[None])).argmax() == 1,
    )
    assert (decision.verdict, decision.method) == (verdict, "mip")
