from dataclasses import replace

import numpy as np
import pytest

from solver.models import load_model
from solver.verify import Ball, Bounds, translate
from solver.verify.ascent import climb
from solver.verify.ball import flatten_set
from solver.verify.branches import prove, roots
from solver.verify.pieces import forward
from solver.verify.propagation import propagate
from solver.verify.reduction import reduce
from solver.verify.relaxation import adaptive
from solver.verify.sketch import sketch_of
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, network_with

BRANCHES = 12


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(LAYER_KINDS)))
def test_no_sampled_point_escapes_the_bound_of_its_branch(seed, kind):
    """Each branch is split, at random units, on the sides of its own point. Any duals must give a true bound."""
    rng, network = np.random.default_rng(seed), translate(load_model(network_with(kind, seed)), LAYER_SHAPE)
    centre, (norm, radius) = rng.random((1, *LAYER_SHAPE)), [(1, 0.3), (2, 0.1), (2, 1.0)][seed % 3]
    inputs, ball = flatten_set(Ball(centre - 0.05, centre + 0.05, centre, norm, radius), LAYER_SHAPE)
    bounds = propagate(network, Bounds(inputs, ball=ball), adaptive)
    reduced = reduce(network, bounds, np.eye(3), lambda: None)
    points = ball.lowest_points(rng.standard_normal((1, BRANCHES, 32)))[0]
    whole, (units, _) = roots(np.ones((BRANCHES, 3), bool), reduced.bounds), forward(reduced.network, points)
    sides = np.where(rng.random(units.shape) < 0.7, np.sign(units), whole.sides).astype(np.int8)
    wild = replace(whole, sides=sides, duals=rng.normal(0.3, 0.5, units.shape))
    climbed = climb(sketch_of(reduced.network, reduced.bounds), wild, 40, lambda: None, enough=np.inf)
    for branches in (wild, climbed.branches):
        lower = prove(reduced.network, reduced.bounds, branches).lower
        assert np.isfinite(lower).all()
        assert (lower <= network.evaluate(points).max(axis=1)).all()
