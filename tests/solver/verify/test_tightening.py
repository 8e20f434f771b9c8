import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from solver.budget import Budget
from solver.models import load_model
from solver.verify import Bounds, Box, highs, tightening, translate
from solver.verify.norms import with_ball
from solver.verify.program import over, proved_bound
from solver.verify.propagation import propagate
from solver.verify.relaxation import adaptive
from tests.support.networks import dense_network, random_layers

SQUARE = Bounds(Box(-np.ones((1, 2)), np.ones((1, 2))))


def last_units(weights, biases):
    """The inputs of the last ReLUs, on a fine grid over SQUARE."""
    values = np.stack(np.meshgrid(*[np.linspace(-1, 1, 401)] * 2), axis=-1).reshape(-1, 2)
    for matrix, bias in zip(weights[:-1], biases[:-1], strict=True):
        units = values @ np.float64(matrix).T + bias
        values = np.maximum(units, 0)
    return units


@pytest.mark.parametrize("seed", range(3))
def test_each_method_is_sound_and_tighter_than_the_last(seed):
    weights, biases = random_layers([2, 6, 6, 6, 2], seed)
    network, run = translate(load_model(dense_network(weights, biases)), (2,)), highs.Runner(Budget(math.inf))
    by_lp, by_mip = (
        tightening.by_programs(network, SQUARE, run, lambda: None, integral=flag) for flag in (False, True)
    )
    methods = [
        tightening.by_intervals(network, SQUARE).bounds,
        propagate(network, SQUARE, adaptive),
        by_lp.bounds,
        by_mip.bounds,
    ]
    units, ranges = last_units(weights, biases), [bounds.layers[-1][0] for bounds in methods]
    assert all((found.lower <= units).all() and (units <= found.upper).all() for found in ranges)
    assert (np.diff([found.radius.sum() for found in ranges]) < 0).all()
    unstable = ranges[-1].unstable
    np.testing.assert_allclose(ranges[-1].upper[unstable], units.max(axis=0)[unstable], atol=0.05)
    assert (by_lp.solver_attested, by_mip.solver_attested) == (False, True)


@pytest.mark.parametrize("seed", range(3))
def test_any_duals_give_a_true_bound_and_the_solvers_give_the_optimum(seed):
    rng = np.random.default_rng(seed)
    matrix, cost = rng.standard_normal((8, 5)), rng.standard_normal(5)
    program = replace(over(Box(-np.ones(5), np.ones(5))).with_rows(matrix, -np.inf, 0.3), cost=cost)
    optimum = optimize.linprog(cost, matrix, np.full(8, 0.3), bounds=(-1, 1)).fun
    duals = highs.solve(program, 60).duals
    assert optimum - 1e-9 < proved_bound(program, duals) <= optimum
    assert all(
        proved_bound(program, duals + noise) <= optimum for noise in 0.1 * rng.standard_normal((50, 8))
    )
    assert proved_bound(program, np.full(8, np.nan)) <= optimum


@pytest.mark.parametrize(("norm", "dual"), [(1, np.inf), (2, 2)])
def test_the_least_point_of_a_ball_is_given_by_the_dual_norm(norm, dual):
    cost, centre = np.random.default_rng(0).standard_normal((2, 60))
    program = replace(over(Box(centre - 5, centre + 5)), cost=cost)
    point = highs.solve(with_ball(program, np.arange(60), centre, norm, 2.0), 60).point[:60]
    assert cost @ (point - centre) == pytest.approx(-2 * np.linalg.norm(cost, dual), rel=1e-6)
